//! From a path of renamed states to a run that the model really has.

use std::collections::{BTreeMap, BTreeSet};

use rpoo_ir::{ClassId, ObjectId, State};
use rpoo_reduce::rename_state;

use super::Canon;
use crate::compiled::Compiled;

/// The real name of each object that has been renamed.
type Names = BTreeMap<ObjectId, ObjectId>;

/// `path` starts with the initial state, which is never renamed.
pub fn real_path(compiled: &Compiled, path: impl Iterator<Item = State>) -> impl Iterator<Item = State> {
    let model = compiled.model;
    let mut canon = Canon::new(compiled);
    let mut names = Names::new();
    let mut before: Option<State> = None;
    path.map(move |to| {
        let Some(canon) = &mut canon else { return to };
        let Some(from) = before.replace(to.clone()) else { return to };
        let target = compiled.pack(&to);
        let firings = rpoo_interp::firings(model, &from).unwrap_or_default();
        let leads_on = |firing: rpoo_interp::Firing| {
            let mut packed = compiled.pack(&firing.next);
            let old_names = canon.apply_and_tell(&mut packed);
            (packed == target).then_some((firing.next, old_names))
        };
        let (next, old_names) = firings.into_iter().find_map(leads_on).expect("the search came this way");
        name_new_objects(&mut names, &from, &next);
        let real = rename_state(model, &next, &|object| name(&names, object));
        names = old_names.into_iter().map(|(new, old)| (new, name(&names, old))).collect();
        real
    })
}

/// A new object takes the least name that is free, and which that is depends on the names of the others.
fn name_new_objects(names: &mut Names, before: &State, after: &State) {
    let used = before.mentioned();
    let really_used: BTreeSet<ObjectId> = used.iter().map(|object| name(names, *object)).collect();
    for &object in after.mentioned().difference(&used) {
        if let ObjectId::Made { class, .. } = object {
            let mut pairs = free_names(class, &used).zip(free_names(class, &really_used));
            names.extend(pairs.find(|(free, _)| *free == object));
        }
    }
}

fn free_names(class: ClassId, used: &BTreeSet<ObjectId>) -> impl Iterator<Item = ObjectId> {
    (1..).map(move |number| ObjectId::Made { class, number }).filter(|name| !used.contains(name))
}

fn name(names: &Names, object: ObjectId) -> ObjectId {
    names.get(&object).copied().unwrap_or(object)
}
