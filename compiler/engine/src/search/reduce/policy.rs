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

use super::Reducer;
use crate::compiled::Compiled;
use crate::hunt::Hunters;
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
    last_level: u64,
    values: FxHashSet<u64>,
    is_overgrown: bool,
}

pub fn search<'a, 'm>(
    model: &'m Model,
    initial: &State,
    goal: Goal,
    options: &'a Options,
    hunters: &'a Hunters<'a, 'm>,
    started: Instant,
) -> Result<Report, Limit> {
    let Some(reductions) = Reductions::of(model, initial) else {
        return Ok(Search::new(model, initial, goal, options, usize::MAX)?.beside(hunters).finish(Ok(true), started));
    };
    let exact_features = features(model, goal);
    let labels = reductions.independence.is_some();
    let mut compiled = Compiled::new(model, initial, Features { labels, ..exact_features }, options)?;
    let spare = compiled.clone();
    compiled.reductions = Some(Arc::new(reductions));
    let reduced = Racer::new(Search::with(compiled, initial, goal, options, usize::MAX)?.beside(hunters));
    let start_exact = || {
        let compiled = spare.clone().with_features(exact_features)?;
        Search::with(compiled, initial, goal, options, usize::MAX).map(|search| Racer::new(search.beside(hunters)))
    };
    let mut winner = if options.reduce == Reduce::Always { reduced } else { race(reduced, start_exact) };
    winner.run_to_the_end();
    if winner.is_overgrown {
        drop(winner);
        return Ok(start_exact()?.search.finish(Ok(true), started));
    }
    let is_final = winner.search.compiled.reductions.is_none() || options.reduce == Reduce::Always;
    let report = winner.into_report(started);
    if is_final || hunters.has_ended_search() || report.complete || report.limit == Some(Limit::Interrupted) {
        return Ok(report);
    }
    let Ok(mut exact) = start_exact() else { return Ok(report) };
    exact.run_while(|exact| exact.next_cost() < SECOND_LOOK);
    let second = (exact.going == Ok(false)).then(|| exact.into_report(started));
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
    let Some(mut exact) = reduced.is_going().then(start_exact).and_then(Result::ok) else { return reduced };
    while exact.is_going() && reduced.is_going() {
        let level_with_it = exact.costs.get(reduced.costs.len() - 1).copied();
        if level_with_it.unwrap_or_else(|| exact.next_cost()) > reduced.cost() {
            return reduced;
        }
        if level_with_it.is_some() && FOLLOWERS_SHARE * reduced.effort() < exact.effort() {
            reduced.step();
            exact.search.show_progress();
        } else {
            exact.step();
        }
    }
    match exact.going {
        Ok(true) if reduced.going == Ok(false) => reduced,
        Ok(_) | Err(Limit::Interrupted) => exact,
        Err(_) => reduced,
    }
}

impl<'a, 'm> Racer<'a, 'm> {
    fn new(search: Search<'a, 'm>) -> Self {
        let weight = search.compiled.reductions.as_deref().map_or(1, weight);
        Racer {
            search,
            going: Ok(true),
            weight,
            costs: vec![0],
            last_level: 1,
            values: FxHashSet::default(),
            is_overgrown: false,
        }
    }

    fn cost(&self) -> u64 {
        self.weight * self.search.counts_so_far.1
    }

    /// New values get rarer as a search goes on, so they do not count towards the choice.
    fn effort(&self) -> u64 {
        self.cost() + EFFORT_OF_A_VALUE * self.values.len() as u64
    }

    /// An estimate for the end of the next level, which may be far larger than all before it.
    fn next_cost(&self) -> u64 {
        let last = self.cost() - self.costs[self.costs.len().saturating_sub(2)];
        self.cost() + (last / self.last_level).saturating_mul(self.search.level_states() as u64)
    }

    fn is_going(&self) -> bool {
        self.going == Ok(true) && !self.is_overgrown
    }

    fn step(&mut self) {
        self.last_level = self.search.level_states() as u64;
        self.going = self.search.step();
        let may_give_up = self.going == Ok(true) && self.search.options.reduce != Reduce::Always;
        for lessons in self.search.reducers().map(Reducer::take_lessons) {
            self.values.extend(lessons.values);
            self.is_overgrown |= may_give_up && lessons.is_overgrown;
        }
        self.costs.push(self.cost());
    }

    fn run_while(&mut self, may_go_on: impl Fn(&Self) -> bool) {
        while self.is_going() && may_go_on(self) {
            self.step();
        }
    }

    /// Nothing is compared any more, so no accounts are kept.
    fn run_to_the_end(&mut self) {
        while self.is_going() {
            (self.costs, self.values) = Default::default();
            self.step();
        }
    }

    fn into_report(self, started: Instant) -> Report {
        self.search.into_report(self.going.err(), started)
    }
}
