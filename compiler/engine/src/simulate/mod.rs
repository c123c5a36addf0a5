//! Seeded random runs, for a state space that does not fit. They store no states, and so prove nothing.
//!
//! The choices of a run follow from the seed and its number, and a round of runs is always finished. So no result
//! depends on the threads or the engine.

mod shrink;
mod walker;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use rpoo_ir::{Model, PropertyKind, State};
use rpoo_jit::Features;
use rpoo_lts::Limit;
use rustc_hash::FxHashSet;

use crate::compiled::Compiled;
use crate::{Finding, Options, Report, explain};
use walker::{Pause, Round, Tally, Trouble, Walker};

/// A round has as many runs as all before it, within these bounds.
const ROUND: Range<u64> = 16..1 << 14;

#[derive(Clone, Copy, Debug)]
pub struct RandomRuns {
    pub runs: u64,
    /// The most firings in one run.
    pub steps: u64,
    pub seed: u64,
    pub allow_deadlock: bool,
}

/// Looks for what [`crate::Goal::Check`] stops at. The report counts a state at each visit, and is never complete.
pub fn simulate(model: &Model, plan: RandomRuns, options: &Options) -> Report {
    let started = Instant::now();
    let initial = match explain::initial_state(model) {
        Ok(initial) => initial,
        Err(finding) => return Report { findings: vec![*finding], ..Report::default() },
    };
    match Compiled::new(model, &initial, Features { properties: true, ..Features::default() }, options) {
        Ok(compiled) => {
            let walkers = (0..options.threads.max(1)).map(|_| Walker::new(&compiled)).collect();
            let (tally, notable) = Default::default();
            let mut simulation = Simulation { plan, options, initial, compiled, walkers, tally, notable };
            let outcome = simulation.run();
            simulation.into_report(outcome, started)
        }
        Err(limit) => Report { limit: Some(limit), compile_time: started.elapsed(), ..Report::default() },
    }
}

struct Simulation<'a, 'm> {
    plan: RandomRuns,
    options: &'a Options,
    initial: State,
    compiled: Compiled<'m>,
    walkers: Vec<Walker<'m>>,
    tally: Tally,
    /// The goals that were reached and the constraints that were left.
    notable: FxHashSet<usize>,
}

impl Simulation<'_, '_> {
    /// Ends after the first round with trouble, with its shortest such run.
    fn run(&mut self) -> Result<Trouble, Limit> {
        while self.tally.runs < self.plan.runs {
            let size = self.tally.runs.clamp(ROUND.start, ROUND.end).min(self.plan.runs - self.tally.runs);
            let outcome = self.finish(&Round::new(self.plan, self.tally.runs..self.tally.runs + size));
            let troubles = self.walkers.iter_mut().filter_map(|walker| walker.trouble.take());
            if let Some(trouble) = troubles.min_by_key(|trouble| (trouble.length, trouble.run)) {
                // How far the other runs of this round got is a matter of timing.
                self.tally.add(Tally::of_run(trouble.length));
                return Ok(trouble);
            }
            self.walkers.iter_mut().for_each(|walker| self.tally.add(std::mem::take(&mut walker.tally)));
            outcome?;
        }
        Err(Limit::RandomRuns)
    }

    fn finish(&mut self, round: &Round) -> Result<(), Limit> {
        loop {
            let (initial, budget) = (&self.compiled.pack(&self.initial), &self.options.budget);
            let (first, others) = self.walkers.split_first_mut().expect("there is a thread");
            std::thread::scope(|scope| {
                for walker in &mut *others {
                    // The interpreter recurses as deep as the model nests.
                    let thread = std::thread::Builder::new().stack_size(256 << 20);
                    _ = thread.spawn_scoped(scope, || walker.work(round, initial, budget));
                }
                first.work(round, initial, budget);
            });
            // One that got no thread may still hold a run from before a pause.
            others.iter_mut().for_each(|walker| walker.work(round, initial, budget));
            if !round.paused.swap(false, Relaxed) {
                return Ok(());
            }
            let mut narrow = None;
            for pause in self.walkers.iter_mut().filter_map(|walker| walker.pause.take()) {
                match pause {
                    Pause::Limit(limit) => return Err(limit),
                    Pause::Narrow(state, shortage) => narrow = Some((state, shortage)),
                }
            }
            if let Some((state, shortage)) = narrow {
                self.collect_notable();
                self.compiled.widen(&state, &state, shortage)?;
                self.walkers.iter_mut().for_each(|walker| walker.adopt(&self.compiled));
            }
        }
    }

    fn collect_notable(&mut self) {
        let properties = 0..self.compiled.model.properties.len();
        self.notable.extend(properties.filter(|&it| self.walkers.iter().any(|walker| walker.stepper.was_notable(it))));
    }

    fn into_report(mut self, outcome: Result<Trouble, Limit>, started: Instant) -> Report {
        self.collect_notable();
        let (model, Tally { runs, firings, longest, pruned }) = (self.compiled.model, self.tally);
        let notable = |kind| {
            let is_wanted = |&index: &usize| model.properties[index].kind == kind && self.notable.contains(&index);
            (0..model.properties.len()).filter(is_wanted).collect()
        };
        let mut report = Report {
            states: runs + firings,
            transitions: firings,
            depth: longest,
            compile_time: self.compiled.time,
            ..Report::default()
        };
        match outcome {
            Ok(Trouble { kind, path, .. }) => {
                let trace = Some(explain::steps(model, &shrink::shrink(model, &kind, path)));
                report.findings.push(Finding { kind, trace });
            }
            // After trouble, what the other runs of its round have noted is a matter of timing.
            Err(limit) => {
                (report.limit, report.reached) = (Some(limit), notable(PropertyKind::Reachable));
                (report.pruned, report.pruning) = (pruned, notable(PropertyKind::Constraint));
            }
        }
        report.search_time = started.elapsed().saturating_sub(report.compile_time);
        report
    }
}
