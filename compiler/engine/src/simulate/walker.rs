//! One thread's random runs.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use rpoo_ir::{PropertyKind, State};
use rpoo_jit::{Layout, Shortage};
use rpoo_lts::{Budget, Limit};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::RandomRuns;
use crate::compiled::Compiled;
use crate::stepper::{Hitch, Stepper, enlarge};
use crate::{FindingKind, explain};

/// A thread claims runs for about this many firings at once.
const FIRINGS_IN_A_CLAIM: u64 = 1 << 12;

/// What the threads share while they work on some runs.
pub struct Round {
    plan: RandomRuns,
    next: AtomicU64,
    end: u64,
    /// No run need be longer than one that has met trouble.
    steps: AtomicU64,
    /// Asks every thread to return.
    pub paused: AtomicBool,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub runs: u64,
    pub firings: u64,
    pub longest: u64,
    /// The runs that end outside a constraint.
    pub pruned: u64,
}

/// A run that ends in a finding.
pub struct Trouble {
    pub run: u64,
    pub length: u64,
    pub kind: FindingKind,
    /// Its states, without the detours.
    pub path: Vec<State>,
}

pub enum Pause {
    /// The successors of this state do not fit the layout.
    Narrow(Vec<u64>, Option<Shortage>),
    Limit(Limit),
}

/// Why a run does not go on from a state.
enum End {
    Quietly,
    Pruned,
    Finding(Box<FindingKind>),
    Pause(Pause),
}

#[repr(align(128))]
pub struct Walker<'m> {
    pub stepper: Stepper<'m>,
    pub tally: Tally,
    /// The least by length and then by run.
    pub trouble: Option<Trouble>,
    pub pause: Option<Pause>,
    layout: Arc<Layout<'m>>,
    /// After a pause, the first of these starts again.
    claim: Range<u64>,
    state: Vec<u64>,
    successors: Vec<u64>,
}

/// Picks a firing. Those of one object are neighbours, so a run that stays with one position for a while lets that
/// object get ahead of the others, which an even choice seldom does.
struct Dice {
    random: Rng,
    position: u32,
    /// The position changes when these bits of a throw are all 0.
    stubbornness: u64,
}

impl Round {
    pub fn new(plan: RandomRuns, runs: Range<u64>) -> Round {
        Round { plan, next: runs.start.into(), end: runs.end, steps: plan.steps.into(), paused: false.into() }
    }

    fn claim(&self) -> Range<u64> {
        let end = |start: u64| self.end.min(start.saturating_add(1 + FIRINGS_IN_A_CLAIM / (self.plan.steps + 1)));
        let start = self.next.update(Relaxed, Relaxed, end);
        start..end(start)
    }
}

impl Tally {
    pub fn of_run(length: u64) -> Tally {
        Tally { runs: 1, firings: length, longest: length, pruned: 0 }
    }

    pub fn add(&mut self, other: Tally) {
        self.runs += other.runs;
        self.firings += other.firings;
        self.longest = self.longest.max(other.longest);
        self.pruned += other.pruned;
    }
}

impl Dice {
    /// Every second run chooses evenly.
    fn new(seed: u64, run: u64) -> Dice {
        let mut random = Rng::with_seed(FxBuildHasher.hash_one((Rng::with_seed(seed).u64(..), run)));
        let stubbornness = if run.is_multiple_of(2) { 0 } else { (1 << random.u32(1..=5)) - 1 };
        Dice { position: random.u32(..), random, stubbornness }
    }

    #[inline]
    fn pick(&mut self, choices: usize) -> usize {
        let throw = self.random.u64(..);
        if throw & self.stubbornness == 0 {
            self.position = (throw >> 32) as u32;
        }
        ((u64::from(self.position) * choices as u64) >> 32) as usize
    }
}

impl<'m> Walker<'m> {
    pub fn new(compiled: &Compiled<'m>) -> Self {
        Walker {
            stepper: Stepper::new(compiled),
            tally: Tally::default(),
            trouble: None,
            pause: None,
            layout: Arc::clone(&compiled.layout),
            claim: 0..0,
            state: Vec::new(),
            successors: vec![0; 1024],
        }
    }

    /// Moves to a wider layout.
    pub fn adopt(&mut self, compiled: &Compiled<'m>) {
        (self.stepper, self.layout) = (Stepper::new(compiled), Arc::clone(&compiled.layout));
    }

    /// Works until the round is done or paused.
    pub fn work(&mut self, round: &Round, initial: &[u64], budget: &Budget) {
        while !round.paused.load(Relaxed) {
            if self.claim.is_empty() {
                self.claim = round.claim();
            }
            if self.claim.is_empty() {
                return;
            }
            let before = self.tally;
            while !self.claim.is_empty() && self.pause.is_none() {
                self.pause = self.make_run(round, self.claim.start, initial, budget).err();
                self.claim.start += u64::from(self.pause.is_none());
            }
            let visited = |tally: Tally| tally.runs + tally.firings;
            budget.watch.states.fetch_add(visited(self.tally) - visited(before), Relaxed);
            if self.pause.is_some() {
                round.paused.store(true, Relaxed);
            }
        }
    }

    fn make_run(&mut self, round: &Round, run: u64, initial: &[u64], budget: &Budget) -> Result<(), Pause> {
        let plan = RandomRuns { steps: round.steps.load(Relaxed), ..round.plan };
        let (length, end) = self.walk(plan, run, initial, budget, |_| ());
        match end {
            End::Pause(pause) => return Err(pause),
            End::Pruned => self.tally.pruned += 1,
            End::Finding(kind) if self.trouble.as_ref().is_none_or(|known| length < known.length) => {
                round.steps.fetch_min(length, Relaxed);
                budget.reserve(2 * length as usize * size_of_val(initial)).map_err(Pause::Limit)?;
                let mut states = Vec::new();
                self.walk(plan, run, initial, &Budget::default(), |state| states.extend_from_slice(state));
                self.trouble = Some(Trouble { run, length, kind: *kind, path: self.without_detours(&states) });
            }
            _ => {}
        }
        self.tally.add(Tally::of_run(length));
        Ok(())
    }

    /// Returns the number of firings.
    #[inline]
    fn walk(
        &mut self,
        plan: RandomRuns,
        run: u64,
        initial: &[u64],
        budget: &Budget,
        mut visit: impl FnMut(&[u64]),
    ) -> (u64, End) {
        let (words, mut dice, mut length) = (initial.len(), Dice::new(plan.seed, run), 0);
        initial.clone_into(&mut self.state);
        loop {
            visit(&self.state);
            match self.expand(plan.allow_deadlock, budget) {
                Err(end) => return (length, end),
                Ok(_) if length == plan.steps => return (length, End::Quietly),
                Ok(written) => {
                    let start = dice.pick(written / words) * words;
                    self.state.copy_from_slice(&self.successors[start..start + words]);
                    length += 1;
                }
            }
        }
    }

    /// Judges the state, and returns the words of its successors. There is at least one.
    #[inline]
    fn expand(&mut self, allow_deadlock: bool, budget: &Budget) -> Result<usize, End> {
        let (model, stopped) = (self.layout.model(), |limit| End::Pause(Pause::Limit(limit)));
        budget.check(0).map_err(stopped)?;
        if self.is_notable(PropertyKind::Constraint)? {
            return Err(End::Pruned);
        }
        if self.is_notable(PropertyKind::Invariant)? {
            return Err(self.finding(|state| explain::broken_invariant(model, state)));
        }
        self.is_notable(PropertyKind::Reachable)?;
        loop {
            match self.stepper.successors(&self.state, &mut self.successors) {
                Ok(0) if self.is_notable(PropertyKind::Final)? || allow_deadlock => return Err(End::Quietly),
                Ok(0) => return Err(End::Finding(FindingKind::Deadlock.into())),
                Ok(written) => return Ok(written),
                Err(Hitch::Full) => enlarge(&mut self.successors, budget).map_err(stopped)?,
                Err(Hitch::Narrow(shortage)) => return Err(End::Pause(Pause::Narrow(self.state.clone(), shortage))),
                Err(Hitch::Fault(kind, span)) => {
                    return Err(self.finding(|state| explain::firing_fault(model, state, (kind, span))));
                }
            }
        }
    }

    #[inline]
    fn is_notable(&mut self, kind: PropertyKind) -> Result<bool, End> {
        self.stepper.is_notable(kind, &self.state).map_err(|hitch| {
            let Hitch::Fault(fault, span) = hitch else { unreachable!("a property stores nothing, but met {hitch:?}") };
            self.finding(|state| explain::property_fault(self.layout.model(), state, kind, (fault, span)))
        })
    }

    #[cold]
    fn finding(&self, explain: impl FnOnce(&State) -> FindingKind) -> End {
        End::Finding(explain(&self.layout.unpack(&self.state)).into())
    }

    /// From each state it goes on with the latest state of the run that one firing reaches.
    fn without_detours(&mut self, run: &[u64]) -> Vec<State> {
        let words = self.layout.words();
        let states: Vec<&[u64]> = run.chunks_exact(words).collect();
        let latest: FxHashMap<&[u64], usize> = states.iter().copied().zip(0..).collect();
        let path = std::iter::successors(Some(latest[states[0]]), |&at| {
            let state = states[..states.len() - 1].get(at)?;
            let written = self.stepper.successors(state, &mut self.successors).expect("the run has expanded it");
            self.successors[..written].chunks_exact(words).filter_map(|next| latest.get(next).copied()).max()
        });
        path.map(|at| self.layout.unpack(states[at])).collect()
    }
}
