//! Whether a check goes on with its reductions.
//!
//! A reduced firing costs several exact ones, so reductions that leave little out would slow a search down. The
//! reduced search goes first, and a small model ends there. Then an exact one is held against it at the same depth.
//! If that is cheaper it takes the lead, and the reduced one follows with a small share in case it gains further on.
//! Cost is counted and not timed, so the choice is the same in every run.

use std::sync::Arc;
use std::time::Instant;

use rpoo_ir::{Model, State};
use rpoo_jit::Features;
use rpoo_lts::Limit;
use rpoo_reduce::Reductions;
use rustc_hash::FxHashSet;

use crate::compiled::Compiled;
use crate::search::{Going, Search, features};
use crate::{Goal, Options, Reduce, Report};

/// Effort is counted in exact transitions. This much takes about as long as compiling.
const HEAD_START: u64 = 1 << 19;
/// The follower gets the leader's effort divided by this.
const FOLLOWERS_SHARE: u64 = 32;
/// What an exact search gets in the hope of a shorter trace, or of a finding that was put off.
const SECOND_LOOK: u64 = 1 << 22;
/// For unpacking a value of an object that was not met before.
const EFFORT_OF_A_VALUE: u64 = 128;

struct Racer<'a, 'm> {
    search: Search<'a, 'm>,
    going: Going,
    /// How many exact transitions one of its own costs.
    weight: u64,
    /// What its transitions had cost at each depth.
    costs: Vec<u64>,
    values: FxHashSet<u64>,
}

pub fn search(
    model: &Model,
    initial: &State,
    goal: Goal,
    options: &Options,
    started: Instant,
) -> Result<Report, Limit> {
    let Some(reductions) = Reductions::of(model, initial) else {
        return Ok(Search::new(model, initial, goal, options, usize::MAX)?.finish(Ok(true), started));
    };
    let exact_features = features(model, goal);
    let labels = reductions.independence.is_some();
    let mut compiled = Compiled::new(model, initial, Features { labels, ..exact_features }, options)?;
    let spare = compiled.clone();
    compiled.reductions = Some(Arc::new(reductions));
    let reduced = Racer::new(Search::with(compiled, initial, goal, options, usize::MAX)?);
    let start_exact = || {
        let compiled = spare.clone().with_features(exact_features)?;
        Search::with(compiled, initial, goal, options, usize::MAX).map(Racer::new)
    };
    if options.reduce == Reduce::Always {
        return Ok(reduced.finish(started));
    }
    let winner = race(reduced, start_exact);
    let is_exact = winner.search.compiled.reductions.is_none();
    let report = winner.finish(started);
    if is_exact || report.complete || report.limit == Some(Limit::Interrupted) {
        return Ok(report);
    }
    let Ok(mut exact) = start_exact() else { return Ok(report) };
    exact.run_while(|exact| exact.cost() < SECOND_LOOK);
    let second = (exact.going == Ok(false)).then(|| exact.finish(started));
    Ok(second.filter(|second| second.findings.iter().any(|finding| finding.trace.is_some())).unwrap_or(report))
}

/// An exact search is fastest where no object calls or makes another, which makes a reduced one dearer beside it.
fn weight(reductions: &Reductions) -> u64 {
    match (reductions.symmetry.cells().is_empty(), reductions.objects_reach_out) {
        (true, true) => 2,
        (true, false) | (false, true) => 4,
        (false, false) => 16,
    }
}

/// Gives the search that has ended, or that is to go on alone.
fn race<'a, 'm>(mut reduced: Racer<'a, 'm>, start_exact: impl Fn() -> Result<Racer<'a, 'm>, Limit>) -> Racer<'a, 'm> {
    reduced.run_while(|reduced| reduced.effort() < HEAD_START);
    let Some(mut exact) = (reduced.going == Ok(true)).then(start_exact).and_then(Result::ok) else { return reduced };
    while exact.going == Ok(true) && reduced.going == Ok(true) {
        let level_with_it = exact.costs.get(reduced.costs.len() - 1).copied();
        if level_with_it.unwrap_or(exact.cost()) > reduced.cost() {
            return reduced;
        }
        if level_with_it.is_some() && FOLLOWERS_SHARE * reduced.effort() < exact.effort() {
            reduced.step();
            exact.search.show_progress();
        } else {
            exact.step();
        }
    }
    match (&exact.going, &reduced.going) {
        (Ok(false) | Err(Limit::Interrupted), _) | (Ok(true), Err(_)) => exact,
        _ => reduced,
    }
}

impl<'a, 'm> Racer<'a, 'm> {
    fn new(search: Search<'a, 'm>) -> Self {
        let weight = search.compiled.reductions.as_deref().map_or(1, weight);
        Racer { search, going: Ok(true), weight, costs: vec![0], values: FxHashSet::default() }
    }

    fn cost(&self) -> u64 {
        self.weight * self.search.counts_so_far.1
    }

    /// New values get rarer as a search goes on, so they do not count towards the choice.
    fn effort(&self) -> u64 {
        self.cost() + EFFORT_OF_A_VALUE * self.values.len() as u64
    }

    fn step(&mut self) {
        self.going = self.search.step();
        self.search.reducers().for_each(|reducer| self.values.extend(reducer.take_learnt()));
        self.costs.push(self.cost());
    }

    fn run_while(&mut self, may_go_on: impl Fn(&Self) -> bool) {
        while self.going == Ok(true) && may_go_on(self) {
            self.step();
        }
    }

    fn finish(self, started: Instant) -> Report {
        self.search.finish(self.going, started)
    }
}
