//! The state space, breadth first and without reductions, with the atoms and the fairness of its states and firings.

use indexmap::IndexSet;
use rpoo_engine::{Finding, FindingKind, Halt, Options, Space};
use rpoo_ir::{Atom, Fairness, Fault, Label, Model, ObjectId};
use rpoo_lts::{Budget, Edge, LabelId, StateId, TransitionSystem};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::instrument::{Instrumented, Report};

/// The label of no firing: of the initial moment, and of each after a run has stopped.
pub const NO_FIRING: LabelId = LabelId::MAX;

/// The valuation of a state outside a constraint, which is not judged.
const PRUNED: u32 = u32::MAX;

/// A fair transition of one object.
pub type PromiseId = u32;

pub struct Runs<'m> {
    instrumented: &'m Instrumented,
    pub model: &'m Model,
    pub budget: &'m Budget,
    pub space: Space<'m>,
    /// For the states that have been unfolded, which come first.
    valuation_of_state: Vec<u32>,
    /// Which conditions hold, as bits.
    valuations: IndexSet<Box<[u64]>, FxBuildHasher>,
    /// By label.
    firings: Vec<Firing>,
    promises: IndexSet<(ObjectId, usize), FxBuildHasher>,
}

#[derive(Default)]
struct Firing {
    /// The action patterns that it matches, by property and atom, ascending.
    matches: Vec<(usize, usize)>,
    /// The promises whose transitions take part.
    serves: Vec<PromiseId>,
    /// Those too of an object that ends, since the next one with its name is another.
    settles: Vec<PromiseId>,
}

/// Tells moments apart only as far as some atoms of one property do.
pub struct Alphabet {
    class_of_valuation: Vec<u32>,
    class_of_label: Vec<u32>,
}

impl<'m> Runs<'m> {
    pub fn new(instrumented: &'m Instrumented, options: &'m Options) -> Result<Runs<'m>, Halt> {
        Ok(Runs {
            instrumented,
            model: &instrumented.model,
            budget: &options.budget,
            space: Space::with_conditions(&instrumented.model, options)?,
            valuation_of_state: Vec::new(),
            valuations: IndexSet::default(),
            firings: Vec::new(),
            promises: IndexSet::default(),
        })
    }

    pub fn unfolded(&self) -> usize {
        self.valuation_of_state.len()
    }

    /// Unfolds up to so many states in all, and says whether none is left.
    pub fn unfold(&mut self, states: usize) -> Result<bool, Halt> {
        let mut bits = Vec::new();
        while self.unfolded() < self.space.known_states().min(states) {
            let state = self.unfolded() as StateId;
            let last_label = self.space.edges(state)?.iter().map(|edge| edge.label).max();
            if self.space.is_pruned(state) {
                self.valuation_of_state.push(PRUNED);
                continue;
            }
            self.space.conditions(state, &mut bits)?;
            while last_label.is_some_and(|last| self.firings.len() <= last as usize) {
                let label = self.space.label(self.firings.len() as LabelId).clone();
                let firing = self.firing(&label).map_err(|fault| {
                    let kind = FindingKind::Fault { fault, firing: None };
                    Halt::Fault(Box::new(Finding { kind, trace: Some(self.space.steps_to(state)) }))
                })?;
                self.firings.push(firing);
            }
            let known = self.valuations.get_index_of(&bits[..]);
            self.valuation_of_state
                .push(known.unwrap_or_else(|| self.valuations.insert_full(bits[..].into()).0) as u32);
        }
        Ok(self.unfolded() == self.space.known_states())
    }

    /// Whether it is known how a run goes on from this state. Nothing is concluded from any other.
    #[inline]
    pub fn is_known(&self, state: StateId) -> bool {
        self.valuation_of_state.get(state as usize).is_some_and(|&valuation| valuation != PRUNED)
    }

    #[inline]
    pub fn edges(&self, state: StateId) -> &[Edge] {
        self.space.known_edges(state)
    }

    /// Whether an atom holds once `moment.label` has led to `moment.target`.
    pub fn holds(&self, property: usize, atom: usize, moment: Edge) -> bool {
        match self.instrumented.conditions[property][atom] {
            Some(condition) => {
                is_set(&self.valuations[self.valuation_of_state[moment.target as usize] as usize], condition)
            }
            None => self.firings.get(moment.label as usize).is_some_and(|firing| firing.has(property, atom)),
        }
    }

    pub fn alphabet(&self, property: usize, atoms: impl Iterator<Item = usize>) -> Alphabet {
        let conditions = &self.instrumented.conditions[property];
        let (on_states, on_actions): (Vec<_>, Vec<_>) = atoms.partition(|&atom| conditions[atom].is_some());
        let of_state =
            |bits: &[u64]| on_states.iter().flat_map(|&it| conditions[it]).map(|it| is_set(bits, it)).collect();
        let of_firing = |firing: &Firing| on_actions.iter().map(|&atom| firing.has(property, atom)).collect();
        Alphabet {
            class_of_valuation: classes(self.valuations.iter().map(|bits| of_state(bits))),
            class_of_label: classes(self.firings.iter().map(of_firing)),
        }
    }

    /// Equal for moments at which the alphabet's atoms agree.
    #[inline]
    pub fn letter(&self, alphabet: &Alphabet, moment: Edge) -> (u32, u32) {
        let of_state = alphabet.class_of_valuation[self.valuation_of_state[moment.target as usize] as usize];
        (of_state, alphabet.class_of_label.get(moment.label as usize).copied().unwrap_or(u32::MAX))
    }

    pub fn promises(&self) -> usize {
        self.promises.len()
    }

    pub fn is_strong(&self, promise: PromiseId) -> bool {
        let (object, transition) = self.promises[promise as usize];
        self.fairness(object, transition) == Some(Fairness::Strong)
    }

    /// The promises whose transitions are enabled, some perhaps more than once.
    pub fn enabled(&self, state: StateId) -> impl Iterator<Item = PromiseId> {
        self.edges(state).iter().flat_map(|edge| self.firings[edge.label as usize].serves.iter().copied())
    }

    pub fn settled(&self, label: LabelId) -> &[PromiseId] {
        self.firings.get(label as usize).map_or(&[], |firing| &firing.settles)
    }

    fn fairness(&self, object: ObjectId, transition: usize) -> Option<Fairness> {
        self.model.class(self.model.class_of(object)).transitions[transition].fairness
    }

    fn firing(&mut self, label: &Label) -> Result<Firing, Fault> {
        let (mut parts, mut ended) = (vec![(label.object, label.transition)], Vec::new());
        for report in label.actions.iter().filter_map(|action| self.instrumented.report(action)) {
            match report {
                Report::Answers(object, transition) => parts.push((object, transition)),
                Report::Ends(object) => {
                    let transitions = 0..self.model.class(self.model.class_of(object)).transitions.len();
                    ended.extend(transitions.map(|transition| (object, transition)));
                }
            }
        }
        let [serves, void] = [parts, ended].map(|mut parts| {
            parts.retain(|&(object, transition)| self.fairness(object, transition).is_some());
            parts.into_iter().map(|part| self.promises.insert_full(part).0 as PromiseId).collect::<Vec<_>>()
        });
        let mut matches = Vec::new();
        for (index, property) in self.model.temporal.iter().enumerate() {
            for (atom, meaning) in property.atoms.iter().enumerate() {
                matches.extend(shows(self.model, meaning, label)?.then_some((index, atom)));
            }
        }
        Ok(Firing { matches, settles: [&serves[..], &void].concat(), serves })
    }
}

impl Firing {
    fn has(&self, property: usize, atom: usize) -> bool {
        self.matches.binary_search(&(property, atom)).is_ok()
    }
}

/// Whether the atom is a pattern that one of a firing's actions matches.
pub fn shows(model: &Model, atom: &Atom, label: &Label) -> Result<bool, Fault> {
    let Atom::Action(pattern, locals) = atom else { return Ok(false) };
    for action in &label.actions {
        if rpoo_testing::bind(model, pattern, action, &vec![None; *locals])?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_set(bits: &[u64], index: usize) -> bool {
    bits[index / 64] >> (index % 64) & 1 == 1
}

/// A number for each row, equal for equal rows.
fn classes(rows: impl Iterator<Item = Vec<bool>>) -> Vec<u32> {
    let mut known = FxHashMap::default();
    let number = |row| {
        let fresh = known.len() as u32;
        *known.entry(row).or_insert(fresh)
    };
    rows.map(number).collect()
}
