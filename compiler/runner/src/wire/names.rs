//! What the program calls the objects that are made during a run.
//!
//! The model gives the number of an object that is gone to the next one, and a program may or may not do the like.
//! So a name holds only for as long as the model surely still knows the object.

use std::collections::{BTreeMap, BTreeSet};

use rpoo_ir::{Model, ObjectId, State};
use rpoo_testing::{Belief, Suspension};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

/// One to one within each class, so that a program may number each class from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Names(BTreeMap<ObjectId, Name>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Name {
    json: Json,
    /// Whether the object may have gone since it was last named.
    is_loose: bool,
}

impl Names {
    /// An object that has no name yet gets the model's, or the next that is free.
    pub fn name(&mut self, model: &Model, object: ObjectId) -> Json {
        let own = |object| Json::from(model.show_object(object).to_string());
        let ObjectId::Made { class, number } = object else { return own(object) };
        let json = self.0.get(&object).map(|name| name.json.clone()).unwrap_or_else(|| {
            let mut names = (number..).map(|number| own(ObjectId::Made { class, number }));
            names.find(|json| self.0.values().all(|name| name.json != *json)).expect("few names are taken")
        });
        self.0.insert(object, Name { json: json.clone(), is_loose: false });
        json
    }

    /// Whether `json` can name the object. From now on it does.
    pub fn learn(&mut self, model: &Model, object: ObjectId, json: &Json) -> bool {
        let class = match object {
            ObjectId::Declared(index) => return *json == model.objects[index as usize].name,
            ObjectId::Made { class, .. } => class,
        };
        if let Some(name) = self.0.get(&object).filter(|name| !name.is_loose) {
            return name.json == *json;
        }
        let is_reserved = json == "env" || model.objects.iter().any(|declared| *json == declared.name);
        let is_rival = |other: &ObjectId, name: &Name| model.class_of(*other) == class && name.json == *json;
        let is_taken = self.0.iter().any(|(other, name)| is_rival(other, name) && !name.is_loose);
        if is_reserved || is_taken || !(json.is_string() || json.is_number()) {
            return false;
        }
        self.0.retain(|other, name| !is_rival(other, name));
        self.0.insert(object, Name { json: json.clone(), is_loose: false });
        true
    }

    /// Lets the objects that may be gone take other names.
    pub fn loosen(&mut self, may_be_gone: impl Fn(ObjectId) -> bool) {
        self.0.iter_mut().for_each(|(&object, name)| name.is_loose |= may_be_gone(object));
    }

    /// The known objects that `json` names, at most one of each class.
    pub fn objects<'a>(&'a self, model: &'a Model, json: &'a Json) -> impl Iterator<Item = ObjectId> + 'a {
        let declared = (0..).zip(&model.objects).filter(move |(_, object)| *json == object.name);
        let made = self.0.iter().filter(move |(_, name)| name.json == *json);
        declared.map(|(index, _)| ObjectId::Declared(index)).chain(made.map(|(&object, _)| object))
    }

    /// The objects that the program names otherwise than the model, as `Form#1 is "f7"`.
    pub fn differences(&self, model: &Model) -> Vec<String> {
        let names = self.0.iter().map(|(&object, name)| (model.show_object(object).to_string(), &name.json));
        names.filter(|(own, json)| *json != own).map(|(own, json)| format!("{own} is {json}")).collect()
    }
}

/// For each belief that was asked about, the made objects that its states know, and whether all of them do.
#[derive(Default)]
pub struct Lifetimes(FxHashMap<Belief, BTreeMap<ObjectId, bool>>);

impl Lifetimes {
    /// The names for a step from `belief`. Those of objects that are surely gone are dropped only if `may_forget`.
    pub fn refresh(&mut self, automaton: &Suspension, belief: Belief, names: &Names, may_forget: bool) -> Names {
        let mut names = names.clone();
        if !names.0.is_empty() {
            let known = self.0.entry(belief).or_insert_with(|| known_objects(automaton, belief));
            // The rest of a firing may speak of an object that is gone when the firing is over.
            let is_within_firing = |&point| automaton.observed().is_within_firing(point);
            let points = automaton.points(belief);
            if may_forget && !points.iter().any(is_within_firing) {
                names.0.retain(|object, _| known.contains_key(object));
            }
            if !points.iter().all(is_within_firing) {
                names.loosen(|object| known.get(&object) != Some(&true));
            }
        }
        names
    }
}

fn known_objects(automaton: &Suspension, belief: Belief) -> BTreeMap<ObjectId, bool> {
    let observed = automaton.observed();
    let points = automaton.points(belief).iter().filter(|&&point| !observed.is_within_firing(point));
    let (mut counts, mut states) = (BTreeMap::<ObjectId, usize>::new(), 0);
    for state in points.filter_map(|&point| observed.state(point)) {
        states += 1;
        mentioned(&state).into_iter().for_each(|object| *counts.entry(object).or_default() += 1);
    }
    counts.into_iter().map(|(object, count)| (object, count == states)).collect()
}

fn mentioned(state: &State) -> BTreeSet<ObjectId> {
    let mut objects: BTreeSet<_> = state.objects.keys().copied().collect();
    for object in state.objects.values() {
        objects.extend(object.links.iter().copied().chain(object.inbox.iter().filter_map(|pending| pending.sender)));
        let tokens = object.places.iter().flatten().map(|(token, _)| token);
        let arguments = object.inbox.iter().flat_map(|pending| &pending.arguments);
        for value in object.parameters.iter().chain(&object.variables).chain(tokens).chain(arguments) {
            value.visit_references(&mut |other| _ = objects.insert(other));
        }
    }
    objects
}
