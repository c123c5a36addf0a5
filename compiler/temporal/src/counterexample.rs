//! Makes a run that breaks a property as easy to read as it can be.

use std::collections::BTreeMap;

use rpoo_engine::{Ending, Finding, FindingKind, Neglected, Step};
use rpoo_ir::{Cause, Model, ObjectId, State};

/// Shortens a loop, and names what the run leaves undone.
pub fn tidy(model: &Model, finding: &mut Finding) {
    let Finding { kind: FindingKind::Temporal { ending, .. }, trace: Some(trace) } = finding else { return };
    let Ok(initial) = rpoo_interp::initial_state(model) else { return };
    match ending {
        Ending::Open => {}
        Ending::Stops { neglected } => {
            *neglected = enabled(model, [trace.last().map_or(&initial, |step| &step.state)].into_iter());
        }
        Ending::Loop { start, neglected } => {
            *start = tighten(&initial, trace, *start);
            let cycle = &trace[*start..];
            *neglected = enabled(model, cycle.iter().map(|step| &step.state));
            let fires = |it: &Neglected| {
                cycle.iter().any(|step| (step.label.object, step.label.transition) == (it.object, it.transition))
            };
            // Nobody wants to rely on a crash or a loss.
            neglected.retain(|it| it.cause != Cause::Failure && !fires(it));
        }
    }
}

/// Writes the same endless run with the shortest loop, entered as early as it can be. Gives the start of that loop.
fn tighten(initial: &State, trace: &mut Vec<Step>, mut start: usize) -> usize {
    let cycle = &trace[start..];
    let repeats =
        |&period: &usize| cycle.len().is_multiple_of(period) && cycle[period..] == cycle[..cycle.len() - period];
    let period = (1..cycle.len()).find(repeats).unwrap_or(cycle.len());
    let before = |position: usize| position.checked_sub(1).map_or(initial, |last| &trace[last].state);
    while start > 0 && trace[start - 1] == trace[start - 1 + period] && before(start - 1) == before(start - 1 + period)
    {
        start -= 1;
    }
    trace.truncate(start + period);
    start
}

/// The transitions that could start a firing in one of the states.
fn enabled<'s>(model: &Model, states: impl ExactSizeIterator<Item = &'s State>) -> Vec<Neglected> {
    let count = states.len();
    let mut enabling: BTreeMap<(ObjectId, usize), (Cause, Vec<usize>)> = BTreeMap::new();
    for (position, state) in states.enumerate() {
        for firing in rpoo_interp::firings(model, state).unwrap_or_default() {
            let label = &firing.label;
            let entry = enabling.entry((label.object, label.transition));
            entry.or_insert_with(|| (model.cause_of(label), Vec::new())).1.push(position);
        }
    }
    let each = enabling.into_iter().map(|((object, transition), (cause, mut visits))| {
        visits.dedup();
        Neglected { object, transition, cause, is_always_enabled: visits.len() == count }
    });
    each.collect()
}
