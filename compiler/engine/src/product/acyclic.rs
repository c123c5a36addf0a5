//! Shows that a large product has no cycle, with only two of its levels in memory.
//!
//! In many protocols that come to an end, all ways to a state have the same length. There a level cannot meet an
//! earlier one, so none need be remembered. The search below just follows all runs in step. If they all end and the
//! observer rejects none, the claim holds. It gives up as soon as a level is larger than such a model would have it.

use rpoo_lts::{Limit, StateId, TransitionSystem};

use super::nodes::{NOWHERE, Node, Nodes};
use super::search::BATCH;
use super::{Observer, ObserverState, Rejection, Visit};
use crate::{Rows, Space, Status};

/// Goes on from the nodes at `depth`, in a space that knows its levels and that it leaves with just the initial state.
/// `start` is as for [`Observer::start_anywhere`].
pub fn all_runs_end(
    space: &mut Space,
    observer: &mut dyn Observer,
    level: Vec<Node>,
    depth: usize,
    start: Option<ObserverState>,
) -> Result<bool, Limit> {
    let outcome = follow_runs(space, observer, level, depth, start)?;
    space.keep_only_initial().map(|()| outcome)
}

fn follow_runs(
    space: &mut Space,
    observer: &mut dyn Observer,
    mut level: Vec<Node>,
    first_depth: usize,
    start: Option<ObserverState>,
) -> Result<bool, Limit> {
    let mut rows = Rows::default();
    let mut moves = Vec::new();
    for depth in first_depth..space.levels().unwrap_or(0) {
        let states = space.keep_only(level.iter().map(|node| node.state))?;
        let room = space.known_states() + space.level_size(depth + 1);
        let mut next = Nodes::default();
        for (nodes, states) in level.chunks(BATCH).zip(states.chunks(BATCH)) {
            rows.clear();
            space.expand_into(states, &mut rows)?;
            if space.known_states() > room {
                return Ok(false);
            }
            for (row, (node, &state)) in nodes.iter().zip(states).enumerate() {
                let visit = Visit { state, observer: node.observer, edges: rows.get(row) };
                moves.clear();
                match space.status(state) {
                    Status::Pruned => continue,
                    Status::Problem => return Ok(false),
                    _ => match observer.step(space, visit, &mut moves) {
                        Ok(_) => {}
                        Err(Rejection::Limit(limit)) => return Err(limit),
                        Err(Rejection::Finding { .. }) => return Ok(false),
                    },
                }
                for made in &moves {
                    next.number(root(visit.edges[made.edge as usize].target, made.target));
                }
            }
        }
        if let Some(start) = start {
            for state in space.states_at(depth + 1, |space, valuation| observer.starts_at(space, valuation))? {
                next.number(root(state, start));
            }
        }
        level = next.all;
    }
    Ok(level.is_empty())
}

fn root(state: StateId, observer: ObserverState) -> Node {
    Node { state, observer, parent: NOWHERE }
}
