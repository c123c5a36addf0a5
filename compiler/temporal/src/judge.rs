//! Judges the temporal properties of a model, after the engine's search.

use std::time::Instant;

use rpoo_engine::{Ending, Finding, FindingKind, Halt, Options, Report};
use rpoo_ir::{Model, TemporalKind};
use rpoo_lts::Limit;

use crate::claims::{claims, if_started, once_started};
use crate::instrument::Instrumented;
use crate::runs::Runs;
use crate::{lasso, reach};

/// A run that breaks a property is often near the start. So the properties are judged on the nearest states first,
/// and then on ever more, which adds little to the time for all.
const FIRST_STATES: usize = 1 << 12;
const GROWTH: usize = 16;

/// Adds to the report of a `check`, unless a finding has stopped that. A run that is found is real even if a limit
/// keeps the rest of the states unknown.
pub fn judge(model: &Model, options: &Options, report: &mut Report) {
    let is_stopped = report.findings.iter().any(|finding| !matches!(finding.kind, FindingKind::Unreachable(_)));
    if model.temporal.is_empty() || is_stopped || matches!(report.limit, Some(Limit::Interrupted | Limit::Capacity(_)))
    {
        return;
    }
    let (started, instrumented) = (Instant::now(), Instrumented::new(model));
    let outcome = Runs::new(&instrumented, options).and_then(|mut runs| search(&mut runs, report.states as usize));
    let mut findings = match outcome {
        Ok(findings) => findings,
        Err(Halt::Fault(finding)) => vec![*finding],
        Err(Halt::Limit(limit)) => {
            (report.complete, report.limit) = (false, Some(limit));
            Vec::new()
        }
    };
    for Finding { kind, trace } in &mut findings {
        trace.iter_mut().flatten().for_each(|step| instrumented.restore(&mut step.label));
        if let FindingKind::Fault { firing: Some(label), .. } = kind {
            instrumented.restore(label);
        }
        (report.limit, report.growing) = (None, Vec::new());
    }
    report.findings.splice(..0, findings);
    report.search_time += started.elapsed();
}

/// `expected` is about the number of states.
fn search(runs: &mut Runs, expected: usize) -> Result<Vec<Finding>, Halt> {
    let mut states = FIRST_STATES;
    loop {
        // A look at most of the states would cost as much as the look at all that follows it.
        if (states..4 * states).contains(&expected) {
            states *= 4;
        }
        let unfolded = runs.unfold(states);
        // After any other halt the states cannot be read any more.
        if !matches!(unfolded, Ok(_) | Err(Halt::Limit(Limit::States(_)))) {
            return unfolded.map(|_| Vec::new());
        }
        let mut findings = Vec::new();
        let judged =
            (0..runs.model.temporal.len()).try_for_each(|it| violation(runs, it).map(|it| findings.extend(it)));
        if !findings.is_empty() {
            return Ok(findings);
        }
        let is_whole = unfolded?;
        judged.map_err(Halt::Limit)?;
        if is_whole {
            return Ok(findings);
        }
        states *= GROWTH;
    }
}

/// For the first claim of the property that is broken.
fn violation(runs: &Runs, property: usize) -> Result<Option<Finding>, Limit> {
    let temporal = &runs.model.temporal[property];
    for claim in claims(temporal) {
        let run = match temporal.kind {
            TemporalKind::Ltl => lasso::counterexample(runs, property, &once_started(temporal, claim.formula))?
                .map(|(edges, ending)| (runs.space.steps_along(&edges), ending)),
            TemporalKind::AlwaysReachable => {
                reach::hopeless_state(runs, property, &if_started(temporal, claim.formula))?
                    .map(|state| (runs.space.steps_to(state), Ending::Open))
            }
        };
        if let Some((trace, ending)) = run {
            let kind = FindingKind::Temporal { property, instance: claim.instance, ending };
            return Ok(Some(Finding { kind, trace: Some(trace) }));
        }
    }
    Ok(None)
}
