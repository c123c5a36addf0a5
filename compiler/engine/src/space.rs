//! A model as a labelled transition system that is unfolded on demand.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use indexmap::IndexSet;
use rpoo_ir::{Label, Model, PropertyKind, State};
use rpoo_jit::Features;
use rpoo_lts::{Budget, Edge, LabelId, Limit, StateId, TransitionSystem};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::compiled::Compiled;
use crate::stepper::{Hitch, Stepper, enlarge};
use crate::store::{Families, Keys, Numbered, PADDING, Patcher, Recoding};
use crate::{Finding, Halt, Options, Step, explain};

const WORDS_BETWEEN_MEASUREMENTS: usize = 1 << 16;
const UNEXPANDED: Range<usize> = usize::MAX..usize::MAX;

/// Ids stay the same when the layout widens. After an error other than a fault, it must not be used again.
pub struct Space<'m> {
    compiled: Compiled<'m>,
    stepper: Stepper<'m>,
    budget: Budget,
    keys: Keys,
    states: Numbered,
    /// For each state, the one from which it was first reached, and where its edges are.
    discoverers: Vec<StateId>,
    spans: Vec<Range<usize>>,
    edges: Vec<Edge>,
    /// The expanded states that lie outside a constraint. `None` if constraints do not count.
    pruned: Option<FxHashSet<StateId>>,
    labels: IndexSet<Label, FxBuildHasher>,
    /// The labels of the records that the current code has logged.
    records: FxHashMap<Box<[u64]>, LabelId>,
    patcher: Patcher,
    parent: Vec<u64>,
    successors: Vec<u64>,
    successor_keys: Vec<u64>,
    successor_labels: Vec<LabelId>,
    unmeasured_words: usize,
}

impl From<Limit> for Halt {
    fn from(limit: Limit) -> Halt {
        Halt::Limit(limit)
    }
}

impl<'m> Space<'m> {
    /// All that the model can do, whatever its constraints say.
    pub fn new(model: &'m Model, options: &Options) -> Result<Space<'m>, Halt> {
        Space::with(model, options, false, false)
    }

    /// What a search sees: a state outside a constraint has no edges.
    pub fn constrained(model: &'m Model, options: &Options) -> Result<Space<'m>, Halt> {
        let prunes = model.constraints().next().is_some();
        Space::with(model, options, prunes, prunes)
    }

    /// A constrained one that can answer [`Space::conditions`].
    pub fn with_conditions(model: &'m Model, options: &Options) -> Result<Space<'m>, Halt> {
        Space::with(model, options, true, model.constraints().next().is_some())
    }

    fn with(model: &'m Model, options: &Options, properties: bool, prunes: bool) -> Result<Space<'m>, Halt> {
        let features = Features { labels: true, properties, ..Features::default() };
        let initial = explain::initial_state(model).map_err(Halt::Fault)?;
        let compiled = Compiled::new(model, &initial, features, options)?;
        let (initial, mut key) = (compiled.pack(&initial), Vec::new());
        let keys = Keys::new(&compiled.layout, &initial);
        keys.codec.encode(&initial, &mut key).expect("the codec has seen this state");
        let mut states = Numbered::new(key.len())?;
        states.insert(&key, &options.budget, |_| ())?;
        Ok(Space {
            stepper: Stepper::new(&compiled),
            compiled,
            budget: options.budget.clone(),
            keys,
            states,
            discoverers: vec![Self::INITIAL],
            spans: vec![UNEXPANDED],
            edges: Vec::new(),
            pruned: prunes.then(FxHashSet::default),
            labels: IndexSet::default(),
            records: FxHashMap::default(),
            patcher: Patcher::default(),
            parent: Vec::new(),
            successors: vec![0; 1024],
            successor_keys: Vec::new(),
            successor_labels: Vec::new(),
            unmeasured_words: 0,
        })
    }

    pub fn state(&self, state: StateId) -> State {
        let mut words = Vec::new();
        self.keys.codec.decode(self.states.key(state), &mut words);
        self.compiled.layout.unpack(&words)
    }

    /// Whether an expanded state has no edges because of a constraint. The model does not stop there.
    pub fn is_pruned(&self, state: StateId) -> bool {
        self.pruned.as_ref().is_some_and(|pruned| pruned.contains(&state))
    }

    /// Sets a bit for each `reachable` property that holds in the state, by its index among all properties.
    pub fn conditions(&mut self, state: StateId, bits: &mut Vec<u64>) -> Result<(), Halt> {
        let (model, kind) = (self.compiled.model, PropertyKind::Reachable);
        self.keys.codec.decode(self.states.key(state), &mut self.parent);
        self.stepper.forget_notable();
        if let Err(Hitch::Fault(fault, span)) =
            self.stepper.is_notable(kind, &self.parent[..self.parent.len() - PADDING])
        {
            let kind = explain::property_fault(model, &self.state(state), kind, (fault, span));
            return Err(self.fault_at(state, kind));
        }
        bits.clear();
        bits.resize(model.properties.len().div_ceil(64), 0);
        for index in 0..model.properties.len() {
            bits[index / 64] |= u64::from(self.stepper.was_notable(index)) << (index % 64);
        }
        Ok(())
    }

    /// The edges of a state that has been expanded.
    #[inline]
    pub fn known_edges(&self, state: StateId) -> &[Edge] {
        &self.edges[self.spans[state as usize].clone()]
    }

    /// The way by which the state was first reached.
    pub fn steps_to(&self, state: StateId) -> Vec<Step> {
        let mut path: Vec<State> = self.ancestry(state).map(|state| self.state(state)).collect();
        path.reverse();
        explain::steps(self.compiled.model, &path)
    }

    /// The trace of some edges that follow each other from the initial state.
    pub fn steps_along(&self, edges: &[Edge]) -> Vec<Step> {
        let mut before = self.state(Self::INITIAL);
        let each = edges.iter().map(|edge| {
            let (label, state) = (self.label(edge.label).clone(), self.state(edge.target));
            let firings = rpoo_interp::firings(self.compiled.model, &std::mem::replace(&mut before, state.clone()));
            let index = firings.iter().flatten().position(|firing| firing.label == label && firing.next == state);
            Step { index: index.expect("the interpreter can repeat every firing of the search"), label, state }
        });
        each.collect()
    }

    pub fn compile_time(&self) -> Duration {
        self.compiled.time
    }

    fn expand(&mut self, state: StateId) -> Result<(), Halt> {
        self.budget.check(self.spans.len() as u64)?;
        if self.prune(state)? {
            self.spans[state as usize] = 0..0;
            return Ok(());
        }
        while !self.encode_successors(state)? {}
        let (start, mut labels) = (self.edges.len(), self.successor_labels.iter());
        self.states.insert(&self.successor_keys, &self.budget, |target| {
            self.edges.extend(labels.next().map(|label| Edge { label: *label, target }));
        })?;
        self.discoverers.resize(self.states.len(), state);
        self.spans.resize(self.discoverers.len(), UNEXPANDED);
        self.spans[state as usize] = start..self.edges.len();
        self.budget.watch.states.store(self.spans.len() as u64, Relaxed);
        self.budget.watch.transitions.store(self.edges.len() as u64, Relaxed);
        self.unmeasured_words += 1 + self.successor_keys.len();
        if self.unmeasured_words >= WORDS_BETWEEN_MEASUREMENTS {
            self.unmeasured_words = 0;
            self.budget.reserve(64 * WORDS_BETWEEN_MEASUREMENTS)?;
        }
        Ok(self.budget.check(self.spans.len() as u64)?)
    }

    fn prune(&mut self, state: StateId) -> Result<bool, Halt> {
        let Some(pruned) = &mut self.pruned else { return Ok(false) };
        self.keys.codec.decode(self.states.key(state), &mut self.parent);
        match self.stepper.is_notable(PropertyKind::Constraint, &self.parent[..self.parent.len() - PADDING]) {
            Ok(is_outside) => Ok(is_outside && pruned.insert(state)),
            Err(Hitch::Fault(kind, span)) => {
                let found = explain::property_fault(
                    self.compiled.model,
                    &self.state(state),
                    PropertyKind::Constraint,
                    (kind, span),
                );
                Err(self.fault_at(state, found))
            }
            Err(hitch) => unreachable!("a property stores nothing, but met {hitch:?}"),
        }
    }

    fn fault_at(&self, state: StateId, kind: crate::FindingKind) -> Halt {
        Halt::Fault(Box::new(Finding { kind, trace: Some(self.steps_to(state)) }))
    }

    /// Gives the keys and labels of the successors, or else makes more room and returns false.
    fn encode_successors(&mut self, state: StateId) -> Result<bool, Halt> {
        let words = self.compiled.layout.words();
        self.keys.codec.decode(self.states.key(state), &mut self.parent);
        let recoding = match self.label_successors() {
            Ok(()) => {
                let (parent_keys, ends) = (self.states.key(state), &[self.successor_labels.len() * words]);
                let families = Families { parent_keys, parents: &self.parent, successors: &self.successors, ends };
                self.successor_keys.clear();
                if self.patcher.encode(&self.keys.codec, families, &mut self.successor_keys).is_ok() {
                    return Ok(true);
                }
                self.keys.make_room(self.spans.len() as u64, &self.budget)?
            }
            Err(Hitch::Full) => enlarge(&mut self.successors, &self.budget).map(|()| None)?,
            Err(Hitch::Narrow(shortage)) => self.widen(shortage)?,
            Err(Hitch::Fault(kind, span)) => {
                let found = explain::firing_fault(self.compiled.model, &self.state(state), (kind, span));
                return Err(self.fault_at(state, found));
            }
        };
        if let Some(mut recoding) = recoding {
            self.states = recoding.numbered(&self.keys.codec, &self.states, &self.budget)?;
        }
        Ok(false)
    }

    fn label_successors(&mut self) -> Result<(), Hitch> {
        let (parent, room) = (self.parent.len() - PADDING, self.successors.len() - PADDING);
        let (parent, room) = (&self.parent[..parent], &mut self.successors[..room]);
        self.successor_labels.clear();
        match (&mut self.stepper, &self.compiled.program) {
            (Stepper::Native(runner), Some(program)) => {
                runner.successors(parent, room)?;
                for record in runner.records() {
                    let label = self.records.get(record).copied().unwrap_or_else(|| {
                        let label = self.labels.insert_full(program.label(record)).0 as LabelId;
                        self.records.insert(record.into(), label);
                        label
                    });
                    self.successor_labels.push(label);
                }
            }
            (Stepper::Interpreted(interpreter), _) => {
                interpreter.successors(parent, room)?;
                let labels = interpreter.labels.drain(..).map(|label| self.labels.insert_full(label).0 as LabelId);
                self.successor_labels.extend(labels);
            }
            (Stepper::Native(_), None) => unreachable!("a runner has a program"),
        }
        Ok(())
    }

    fn widen(&mut self, shortage: Option<rpoo_jit::Shortage>) -> Result<Option<Recoding>, Limit> {
        let key_words = self.keys.codec.key_words();
        let all = |visit: &mut dyn FnMut(&[u64])| self.states.keys().chunks_exact(key_words).for_each(visit);
        let migration = self.compiled.widen(&self.parent, &self.keys.codec.seen_bits(all), shortage)?;
        self.stepper = Stepper::new(&self.compiled);
        self.records.clear();
        Ok(self.keys.migrate(&self.compiled.layout, migration, all))
    }

    /// The state, its discoverer, and so on to the initial state.
    fn ancestry(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |state| (*state != Self::INITIAL).then(|| self.discoverers[*state as usize]))
    }
}

impl TransitionSystem for Space<'_> {
    type Label = Label;
    type Error = Halt;

    fn edges(&mut self, state: StateId) -> Result<&[Edge], Halt> {
        if self.spans[state as usize] == UNEXPANDED {
            self.expand(state)?;
        }
        Ok(&self.edges[self.spans[state as usize].clone()])
    }

    fn label(&self, label: LabelId) -> &Label {
        &self.labels[label as usize]
    }

    fn known_states(&self) -> usize {
        self.spans.len()
    }
}
