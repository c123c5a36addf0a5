//! When a check uses its reductions.
//!
//! A reduced firing costs several exact ones, and a reduced trace may be longer. So a check starts exact, and a small
//! model ends there. A larger one gets a reduced search to the same depth, and the cheaper of the two goes on.
//! Cost is counted and not timed, so the choice is the same in every run.

use std::sync::Arc;
use std::time::Instant;

use rpoo_ir::{Model, State};
use rpoo_lts::Limit;
use rpoo_reduce::Reductions;
use rustc_hash::FxHashSet;

use crate::search::{Going, Search};
use crate::{Goal, Options, Reduce, Report};

const EXACT_STATES: u64 = 1 << 17;
/// In exact transitions: a reduced one, and unpacking a value of an object that was not met before.
const COST_OF_A_TRANSITION: u64 = 3;
const COST_OF_A_VALUE: u64 = 32;

pub fn search(
    model: &Model,
    initial: &State,
    goal: Goal,
    options: &Options,
    started: Instant,
) -> Result<Report, Limit> {
    let prove = || Reductions::of(model, initial).map(Arc::new);
    if options.reduce == Reduce::Always {
        return Ok(Search::new(model, initial, goal, options, usize::MAX, prove())?.finish(Ok(true), started));
    }
    let (mut exact, mut going) = (Search::new(model, initial, goal, options, usize::MAX, None)?, Ok(true));
    while going == Ok(true) && exact.counts_so_far.0 < EXACT_STATES {
        going = exact.step();
    }
    let is_large = matches!(going, Ok(true) | Err(Limit::States(_) | Limit::Memory(_)));
    let Some(reductions) = is_large.then(prove).flatten() else { return Ok(exact.finish(going, started)) };
    let options = &Options { extents: vec![exact.compiled.extents()], ..options.clone() };
    let start = || Search::new(model, initial, goal, options, usize::MAX, Some(reductions));
    if going.is_err() {
        let stopped = exact.finish(going, started);
        let reduced = start().map(|reduced| reduced.finish(Ok(true), started));
        return Ok(reduced.ok().filter(|report| report.limit.is_none()).unwrap_or(stopped));
    }
    let Ok(mut reduced) = start() else { return Ok(exact.finish(going, started)) };
    let both_compiled = exact.compiled.time + reduced.compiled.time;
    (exact.compiled.time, reduced.compiled.time) = (both_compiled, both_compiled);
    Ok(match catch_up(&mut reduced, &exact) {
        Some(going) => {
            drop(exact);
            reduced.finish(going, started)
        }
        None => {
            drop(reduced);
            exact.finish(going, started)
        }
    })
}

/// `None` if that costs more than the exact search did.
fn catch_up(reduced: &mut Search, exact: &Search) -> Option<Going> {
    let mut values = FxHashSet::default();
    loop {
        let going = reduced.step();
        reduced.reducers().for_each(|reducer| values.extend(reducer.take_learnt()));
        let cost = COST_OF_A_TRANSITION * reduced.counts_so_far.1 + COST_OF_A_VALUE * values.len() as u64;
        if going == Ok(true) && cost > exact.counts_so_far.1 {
            return None;
        }
        if going != Ok(true) || reduced.depth >= exact.depth {
            return Some(going);
        }
    }
}
