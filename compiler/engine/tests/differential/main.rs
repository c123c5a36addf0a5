//! Holds the JIT against the interpreter on generated models, faults included.
//!
//! `RPOO_SEEDS=1000..5000` picks other seeds, and `RPOO_SEEDS=17` one seed. A failure prints its model.

mod generator;
mod reference;

use std::collections::HashSet;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use rpoo_engine::{Engine, FindingKind, Goal, Halt, Options, Report, Space, search};
use rpoo_ir::{Fault, FaultKind, Label, Model, Span};
use rpoo_lts::{Budget, StateId, TransitionSystem};

use crate::reference::Reference;

const SEEDS: Range<u64> = 0..220;

#[test]
fn the_models_reach_many_states_and_every_kind_of_fault() {
    let (mut states, mut firings, mut large, mut complete, mut faults) = (0, 0, 0, 0, Vec::new());
    for_each_model(SEEDS, |_, reference| {
        states += reference.states.len();
        firings += reference.firings();
        large += usize::from(reference.states.len() >= 30);
        complete += usize::from(reference.is_complete());
        faults.extend(reference.fault.as_ref().map(|(fault, _)| fault.kind));
    });
    let (models, kinds) = (SEEDS.count(), faults.iter().collect::<HashSet<_>>());
    println!("{states} states, {firings} firings; {large} large, {complete} complete; {faults:?}");
    assert_eq!(generator::FAULT_KINDS.iter().find(|kind| !kinds.contains(kind)), None, "a kind of fault is never seen");
    assert!(states >= 100 * models && firings >= 200 * models, "{states} states, {firings} firings");
    assert!(large >= models / 2 && complete >= models / 5 && faults.len() <= models / 3);
}

#[test]
fn the_jit_fires_as_the_interpreter_does() {
    for_each_model(chosen_seeds(), |model, reference| {
        for start_narrow in [false, true] {
            compare_firings(model, reference, &Options { start_narrow, ..Options::default() });
        }
    });
}

#[test]
fn every_search_gives_the_same_report() {
    for_each_model(chosen_seeds(), |model, reference| {
        // How far a search gets before a limit stops it may depend on the engine.
        if !reference.is_complete() && reference.fault.is_none() {
            return;
        }
        for goal in [Goal::Explore, Goal::Check { allow_deadlock: false }, Goal::Check { allow_deadlock: true }] {
            let run = |engine, threads, start_narrow| {
                search(model, goal, &Options { engine, threads, start_narrow, budget: Budget::default() })
            };
            let expected = run(Engine::Interpreter, 1, false);
            if goal == Goal::Explore {
                compare_counts(&expected, reference);
            }
            for (engine, threads, narrow) in
                [(Engine::Interpreter, 2, false), (Engine::Jit, 1, true), (Engine::Jit, 2, false)]
            {
                let mode = format!("{goal:?}, {engine:?}, {threads} threads, narrow: {narrow}");
                assert_eq!(answer(run(engine, threads, narrow)), answer(expected.clone()), "{mode}");
            }
        }
    });
}

fn compare_firings(model: &Model, reference: &Reference, options: &Options) {
    let expected_fault = reference.fault.as_ref().map(|(fault, label)| essence(fault, label));
    let mut space = match Space::new(model, options) {
        Ok(space) => space,
        Err(halt) => return assert!(reference.states.is_empty() && Some(fault_of(halt)) == expected_fault),
    };
    assert_eq!(Some(&space.state(0)), reference.states.first(), "the initial state");
    for (source, expected) in reference.edges.iter().enumerate() {
        let context = || format!("from state {source}: {:?}", reference.states[source]);
        let edges = space.edges(source as StateId).unwrap_or_else(|halt| panic!("{halt:?} {}", context())).to_vec();
        let show = |label: &Label| model.show_label(label).to_string();
        let labels: Vec<_> = edges.iter().map(|edge| show(space.label(edge.label))).collect();
        assert_eq!(labels, expected.iter().map(|(label, _)| show(label)).collect::<Vec<_>>(), "{}", context());
        for (edge, (label, target)) in edges.iter().zip(expected) {
            assert_eq!(space.label(edge.label), label, "{}", context());
            assert_eq!(space.state(edge.target), reference.states[*target], "after {} {}", show(label), context());
            assert_eq!(edge.target as usize, *target, "one state has two ids after {} {}", show(label), context());
        }
    }
    if expected_fault.is_some() {
        assert_eq!(space.edges(reference.edges.len() as StateId).err().map(fault_of), expected_fault);
    }
}

/// A fault in a property also stops the search, and the reference knows nothing of properties.
fn compare_counts(report: &Report, reference: &Reference) {
    match report.findings.first().map(|finding| &finding.kind) {
        Some(FindingKind::Fault { firing: None, .. }) => {}
        Some(_) => assert!(reference.fault.is_some(), "{:?}", report.findings),
        None => {
            assert!(reference.is_complete() && report.complete);
            assert_eq!(
                (report.states, report.transitions),
                (reference.states.len() as u64, reference.firings() as u64)
            );
        }
    }
}

/// A report without its timings.
fn answer(report: Report) -> String {
    format!("{:#?}", Report { compile_time: Default::default(), search_time: Default::default(), ..report })
}

fn essence(fault: &Fault, firing: &Option<Label>) -> (FaultKind, Span, Option<Label>) {
    (fault.kind, fault.span, firing.clone())
}

fn fault_of(halt: Halt) -> (FaultKind, Span, Option<Label>) {
    match &halt {
        Halt::Fault(finding) if let FindingKind::Fault { fault, firing } = &finding.kind => essence(fault, firing),
        _ => panic!("{halt:?} is no fault"),
    }
}

fn chosen_seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("RPOO_SEEDS") else { return SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("RPOO_SEEDS is N or FIRST..END");
    seeds.split_once("..").map_or_else(|| number(&seeds)..number(&seeds) + 1, |(first, end)| number(first)..number(end))
}

/// Runs `test` on every seed, and then fails with all failing seeds and the shortest of their models.
fn for_each_model(seeds: Range<u64>, mut test: impl FnMut(&Model, &Reference)) {
    let mut fails = |source: &str| {
        let attempt = AssertUnwindSafe(|| {
            let model = compile(source);
            test(&model, &Reference::of(&model));
        });
        panic::catch_unwind(attempt).is_err()
    };
    let failing: Vec<u64> = seeds.filter(|&seed| fails(&generator::model(seed))).collect();
    if let Some(shortest) = failing.iter().map(|&seed| generator::model(seed)).min_by_key(String::len) {
        panic!("{shortest}\nThese seeds fail: {failing:?}");
    }
}

fn compile(source: &str) -> Model {
    let compilation = rpoo_front::compile_text(source, &[]);
    compilation.model.unwrap_or_else(|| {
        let errors =
            compilation.diagnostics.iter().filter(|diagnostic| diagnostic.severity == rpoo_front::Severity::Error);
        let excerpt = |span: Span| &source[span.start as usize..span.end as usize];
        let errors: Vec<_> =
            errors.map(|error| (&error.message, error.labels.first().map(|label| excerpt(label.0)))).collect();
        panic!("{} does not compile: {errors:?}", source.lines().next().unwrap_or_default())
    })
}
