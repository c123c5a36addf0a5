//! Models on the interpreter, and short ways to the synthesizer.

use indexmap::IndexSet;
use rpoo_ir::{Label, Model, Purpose, State};
use rpoo_lts::{Budget, Edge, LabelId, LabelRules, StateId, TransitionSystem};
use rpoo_testing::{ModelPurpose, ModelSpace, Observed, Planner, Stop, Suspension};

pub fn compile(source: &str, defines: &[(&str, &str)]) -> Model {
    let compilation = rpoo_front::compile_text(source, defines);
    compilation.model.unwrap_or_else(|| panic!("{source}\n{:#?}", compilation.diagnostics))
}

pub fn automaton(model: &Model) -> Suspension<'_> {
    let states = IndexSet::from([rpoo_interp::initial_state(model).unwrap()]);
    let space = Interpreted { model, states, labels: IndexSet::new(), edges: Vec::new() };
    Suspension::new(Observed::of_model(model, space, LabelRules::default(), &Budget::default()))
}

pub fn planner<'m>(automaton: &Suspension, model: &'m Model, purpose: &'m Purpose, seed: u64) -> Planner<'m> {
    Planner::new(automaton, Box::new(ModelPurpose::new(model, purpose)), seed)
}

struct Interpreted<'m> {
    model: &'m Model,
    states: IndexSet<State>,
    labels: IndexSet<Label>,
    edges: Vec<Edge>,
}

impl TransitionSystem for Interpreted<'_> {
    type Label = Label;
    type Error = Stop;

    fn edges(&mut self, state: StateId) -> Result<&[Edge], Stop> {
        let firings = rpoo_interp::firings(self.model, &self.states[state as usize]).unwrap();
        let edge = |firing: rpoo_interp::Firing| Edge {
            label: self.labels.insert_full(firing.label).0 as LabelId,
            target: self.states.insert_full(firing.next).0 as StateId,
        };
        self.edges = firings.into_iter().map(edge).collect();
        Ok(&self.edges)
    }

    fn label(&self, label: LabelId) -> &Label {
        &self.labels[label as usize]
    }

    fn known_states(&self) -> usize {
        self.states.len()
    }
}

impl ModelSpace for Interpreted<'_> {
    fn state(&self, state: StateId) -> State {
        self.states[state as usize].clone()
    }
}
