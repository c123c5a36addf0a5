//! Holds the reduced search against the exact one.

use rpoo_engine::{Engine, FindingKind, Goal, Options, Reduce, Report, search};
use rpoo_ir::Model;
use rpoo_lts::Budget;

use crate::{GOALS, answer, chosen_seeds, crowd, for_each_model, generator, swarm};

const MOST_STATES: u64 = 20_000;

#[derive(Debug, Default)]
struct Tally {
    verdicts: u32,
    findings: u32,
    by_order: u32,
    by_symmetry: u32,
}

#[test]
fn reductions_change_no_verdict_on_crowds() {
    let tally = compare_all(56..96, crowd::model);
    assert!(tally.by_order >= 10 && tally.by_symmetry >= 10 && tally.findings >= 10, "{tally:?}");
}

#[test]
fn reductions_change_no_verdict_on_other_models() {
    let rich = generator::FIRST_RICH_SEED;
    for write in [generator::model, swarm::model] {
        let tally = compare_all((0..6).chain(rich..rich + 4), write);
        assert!(tally.verdicts >= 5, "{tally:?}");
    }
}

fn compare_all(seeds: impl Iterator<Item = u64>, write: fn(u64) -> String) -> Tally {
    let mut tally = Tally::default();
    for_each_model(chosen_seeds().unwrap_or(seeds.collect()), write, |model| {
        for goal in &GOALS[1..] {
            let budget = Budget { max_states: Some(MOST_STATES), ..Budget::default() };
            let exact = search(model, *goal, &Options { budget, ..Options::default() });
            if exact.limit.is_none() {
                let reduced = reduced(model, *goal);
                compare(&exact, &reduced);
                tally.verdicts += 1;
                tally.findings += u32::from(!exact.complete);
                let is_smaller = exact.complete && reduced.states < exact.states;
                tally.by_order += u32::from(is_smaller && reduced.is_partial_order);
                tally.by_symmetry += u32::from(is_smaller && !reduced.symmetry.is_empty());
            }
        }
    });
    println!("{tally:?}");
    tally
}

/// The same on both engines, for any number of threads and in any layout.
fn reduced(model: &Model, goal: Goal) -> Report {
    let options = Options { reduce: Reduce::Always, ..Options::default() };
    let report = search(model, goal, &Options { start_narrow: goal == GOALS[2], ..options.clone() });
    if report.is_partial_order || !report.symmetry.is_empty() {
        let interpreted = search(model, goal, &Options { engine: Engine::Interpreter, threads: 2, ..options });
        assert_eq!(answer(report.clone()), answer(interpreted));
    }
    report
}

fn compare(exact: &Report, reduced: &Report) {
    assert_eq!(exact.complete, reduced.complete, "{:?} against {:?}", exact.findings, reduced.findings);
    if exact.complete {
        let claims = |it: &Report| (it.reached.clone(), it.unfired.clone(), it.pruning.clone(), it.deadlocks > 0);
        assert_eq!(claims(exact), claims(reduced));
        assert!(reduced.states <= exact.states);
        assert!(!reduced.symmetry.is_empty() || exact.deadlocks == reduced.deadlocks);
        return;
    }
    // The engine replays each trace on the interpreter, and judges the state at its end again.
    let [shortest, length] = [exact, reduced].map(|report| report.findings[0].trace.as_ref().map(Vec::len));
    assert!(if reduced.is_partial_order { length >= shortest } else { length == shortest }, "{length:?}, {shortest:?}");
    assert!(!matches!(reduced.findings[0].kind, FindingKind::Unreachable(_)));
}
