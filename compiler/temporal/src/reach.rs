//! "Always reachable": looks for a state from which no way leads to a goal.

use rpoo_ir::Formula;
use rpoo_lts::{Components, Edge, Limit, StateId};
use rustc_hash::FxHashMap;

use crate::automaton::Automaton;
use crate::runs::{NO_FIRING, Runs};

/// What the search for components takes for each state.
const BYTES_TO_SEARCH: usize = 24;

/// The nearest such state. A way to a state that is not known may yet lead to the goal.
pub fn hopeless_state(runs: &Runs, property: usize, goal: &Formula) -> Result<Option<StateId>, Limit> {
    runs.budget.check(0)?;
    runs.budget.reserve(runs.unfolded() * BYTES_TO_SEARCH)?;
    if !runs.is_known(0) {
        return Ok(None);
    }
    let mut automaton = Automaton::new(goal, true);
    let (alphabet, mut verdicts) = (runs.alphabet(property, automaton.atoms()), FxHashMap::default());
    let mut is_goal = |moment: Edge| {
        *verdicts.entry(runs.letter(&alphabet, moment)).or_insert_with(|| {
            let moves = automaton.moves(Automaton::INITIAL, &|atom| runs.holds(property, atom, moment));
            moves.is_ok_and(|moves| !moves.is_empty())
        })
    };
    let (mut has_way, mut nearest) = (vec![false; runs.unfolded()], None);
    let successor = |state, nth| {
        runs.edges(state).get(nth).map(|edge: &Edge| if runs.is_known(edge.target) { edge.target } else { state })
    };
    // A component comes after all those that it leads to.
    Components::default().visit(0, successor, |members| {
        let mut leads_on = |edge: Edge| !runs.is_known(edge.target) || has_way[edge.target as usize] || is_goal(edge);
        let moments =
            |&state: &StateId| runs.edges(state).iter().copied().chain([Edge { label: NO_FIRING, target: state }]);
        if members.iter().flat_map(moments).any(&mut leads_on) {
            members.iter().for_each(|&state| has_way[state as usize] = true);
        } else {
            nearest = members.iter().copied().chain(nearest).min();
        }
    });
    Ok(nearest)
}
