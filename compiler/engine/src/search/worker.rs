//! One thread's share of a level: expand blocks of states, and feed their successors to the store in batches.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use rpoo_ir::{FaultKind, PropertyKind, Span, State};
use rpoo_jit::{Layout, Shortage};
use rpoo_lts::{Budget, Limit};

use crate::Goal;
use crate::stepper::{Hitch, Stepper, enlarge};
use crate::store::{Codec, Crowded, Families, Outbox, PADDING, Patcher, Recent, Store};

/// The words of the parents that a thread claims at once, and of the successors in one batch.
/// Together they stay in the first-level cache.
const BLOCK_WORDS: usize = 512;
const BATCH_WORDS: usize = 1024;
/// The memory in use is measured whenever a thread has written this many words more.
const WORDS_BETWEEN_MEASUREMENTS: usize = 1 << 17;

/// What the threads share while they work on a level.
pub struct Level<'a, 'm> {
    pub goal: Goal,
    pub layout: &'a Layout<'m>,
    pub codec: &'a Codec,
    pub store: &'a Store,
    pub budget: &'a Budget,
    pub keys: &'a [u64],
    pub progress: &'a Progress,
}

#[derive(Default)]
pub struct Progress {
    /// The first state of the level that no thread has claimed.
    pub claimed: AtomicUsize,
    pub states: AtomicU64,
    /// Asks every thread to return.
    pub paused: AtomicBool,
    /// The search ends with this level, so its successors need not be stored.
    pub is_last: AtomicBool,
}

/// Why a thread returned before the level was done.
pub enum Pause {
    /// The successors of this state do not fit the layout.
    Narrow(Vec<u64>, Option<Shortage>),
    Crowded,
    Limit(Limit),
}

/// Something that ends the search. Those with shorter traces come first.
#[derive(Clone, Copy, Debug)]
pub enum Problem {
    PropertyFault(PropertyKind, (FaultKind, Span)),
    Invariant,
    Deadlock,
    FiringFault((FaultKind, Span)),
}

impl Problem {
    pub fn rank(self) -> u8 {
        match self {
            Problem::PropertyFault(..) => 0,
            Problem::Invariant => 1,
            Problem::Deadlock => 2,
            Problem::FiringFault(_) => 3,
        }
    }
}

#[repr(align(128))]
pub struct Worker<'m> {
    pub stepper: Stepper<'m>,
    /// Counted batch by batch once nothing can make the batch run again.
    pub transitions: u64,
    pub deadlocks: u64,
    /// Its part of the next level.
    pub fresh: Vec<u64>,
    /// The least by rank and then by state, which makes the choice the same for any number of threads.
    pub problem: Option<(Problem, State)>,
    pub pause: Option<Pause>,
    /// The states that it has claimed and not yet expanded.
    pub unfinished: Range<usize>,
    parents: Vec<u64>,
    successors: Vec<u64>,
    ends: Vec<usize>,
    patcher: Patcher,
    /// Must be reset when keys change their form.
    pub recent: Recent,
    outbox: Outbox,
    unmeasured_words: usize,
}

impl<'m> Worker<'m> {
    pub fn new(stepper: Stepper<'m>) -> Self {
        Worker {
            stepper,
            transitions: 0,
            deadlocks: 0,
            fresh: Vec::new(),
            problem: None,
            pause: None,
            unfinished: 0..0,
            parents: Vec::new(),
            successors: vec![0; 4 * BATCH_WORDS],
            ends: Vec::new(),
            patcher: Patcher::default(),
            recent: Recent::default(),
            outbox: Outbox::default(),
            unmeasured_words: 0,
        }
    }

    /// Works until the level is done or paused. Every successor of what it has counted is then in the store.
    pub fn run(&mut self, level: &Level) {
        let expanded = self.expand_blocks(level);
        self.pause = self.flush(level, true).map_err(Pause::Limit).and(expanded).err();
        if self.pause.is_some() {
            level.progress.paused.store(true, Relaxed);
        }
    }

    fn expand_blocks(&mut self, level: &Level) -> Result<(), Pause> {
        let (key_words, words) = (level.codec.key_words(), level.layout.words());
        let block = (BLOCK_WORDS / words).max(1);
        while !level.progress.paused.load(Relaxed) {
            if self.unfinished.is_empty() {
                let start = level.progress.claimed.fetch_add(block, Relaxed);
                self.unfinished = start..(start + block).min(level.keys.len() / key_words);
                if self.unfinished.is_empty() {
                    break;
                }
            }
            level.budget.check(0).map_err(Pause::Limit)?;
            let keys = &level.keys[self.unfinished.start * key_words..self.unfinished.end * key_words];
            let (mut parents, first) = (std::mem::take(&mut self.parents), self.unfinished.start);
            level.codec.decode(keys, &mut parents);
            while !self.unfinished.is_empty() {
                let done = self.unfinished.start - first;
                self.expand_batch(level, &keys[done * key_words..], &parents[done * words..])?;
                self.flush(level, false).map_err(Pause::Limit)?;
            }
            self.parents = parents;
        }
        Ok(())
    }

    /// Expands the first few parents, and counts them as finished unless it fails.
    fn expand_batch(&mut self, level: &Level, parent_keys: &[u64], parents: &[u64]) -> Result<(), Pause> {
        let (words, mut end, mut deadlocks) = (level.layout.words(), 0, 0);
        self.ends.clear();
        for parent in parents.chunks_exact(words).take(self.unfinished.len()) {
            let written = self.expand(level, parent, end)?;
            if written == Some(0) {
                deadlocks += u64::from(self.is_deadlock(level, parent));
            }
            end += written.unwrap_or(0);
            self.ends.push(end);
            if end >= BATCH_WORDS {
                break;
            }
        }
        if !level.progress.is_last.load(Relaxed) {
            let families = Families { parent_keys, parents, successors: &self.successors, ends: &self.ends };
            let start = self.outbox.keys.len();
            self.patcher.encode(level.codec, families, &mut self.outbox.keys).map_err(|Crowded| Pause::Crowded)?;
            self.recent.filter(&mut self.outbox.keys, start, level.codec.key_words());
        }
        self.transitions += (end / words) as u64;
        self.deadlocks += deadlocks;
        self.unfinished.start += self.ends.len();
        Ok(())
    }

    /// Judges a state and writes its successors from word `start` on. Returns their length, or `None` after a fault.
    #[inline]
    fn expand(&mut self, level: &Level, parent: &[u64], start: usize) -> Result<Option<usize>, Pause> {
        let is_broken = self.is_notable(level, PropertyKind::Invariant, parent) == Some(true);
        if let Goal::Check { .. } = level.goal {
            self.is_notable(level, PropertyKind::Reachable, parent);
            if is_broken {
                self.report(level, Problem::Invariant, parent);
            }
        }
        loop {
            let room = self.successors.len() - PADDING;
            match self.stepper.successors(parent, &mut self.successors[start..room]) {
                Ok(written) => return Ok(Some(written)),
                Err(Hitch::Full) => enlarge(&mut self.successors, level.budget).map_err(Pause::Limit)?,
                Err(Hitch::Narrow(shortage)) => return Err(Pause::Narrow(parent.to_vec(), shortage)),
                Err(Hitch::Fault(kind, span)) => {
                    self.report(level, Problem::FiringFault((kind, span)), parent);
                    return Ok(None);
                }
            }
        }
    }

    fn is_deadlock(&mut self, level: &Level, state: &[u64]) -> bool {
        let is_deadlock = self.is_notable(level, PropertyKind::Final, state) == Some(false);
        if is_deadlock && level.goal == (Goal::Check { allow_deadlock: false }) {
            self.report(level, Problem::Deadlock, state);
        }
        is_deadlock
    }

    /// `None` after a fault.
    #[inline]
    fn is_notable(&mut self, level: &Level, kind: PropertyKind, state: &[u64]) -> Option<bool> {
        match self.stepper.is_notable(kind, state) {
            Ok(is_notable) => Some(is_notable),
            Err(Hitch::Fault(fault, span)) => {
                self.report(level, Problem::PropertyFault(kind, (fault, span)), state);
                None
            }
            Err(hitch) => unreachable!("a property stores nothing, but met {hitch:?}"),
        }
    }

    #[cold]
    fn report(&mut self, level: &Level, problem: Problem, state: &[u64]) {
        level.progress.is_last.store(true, Relaxed);
        if self.problem.as_ref().is_some_and(|(known, _)| known.rank() < problem.rank()) {
            return;
        }
        let state = level.layout.unpack(state);
        if self
            .problem
            .as_ref()
            .is_none_or(|(known, known_state)| (problem.rank(), &state) < (known.rank(), known_state))
        {
            self.problem = Some((problem, state));
        }
    }

    fn flush(&mut self, level: &Level, all: bool) -> Result<(), Limit> {
        let known = self.fresh.len();
        let inserted = level.store.insert(&mut self.outbox, all, &mut self.fresh, level.budget);
        let added = self.fresh.len() - known;
        if added > 0 {
            let count = (added / level.codec.key_words()) as u64;
            let states = level.progress.states.fetch_add(count, Relaxed) + count;
            level.budget.watch.states.store(states, Relaxed);
            if level.budget.max_states.is_some_and(|max| states > max) {
                level.progress.is_last.store(true, Relaxed);
            }
        }
        self.unmeasured_words += added;
        if self.unmeasured_words >= WORDS_BETWEEN_MEASUREMENTS {
            self.unmeasured_words = 0;
            // Joining the threads' parts into the next level copies them.
            level.budget.reserve(8 * (self.fresh.len() + 4 * WORDS_BETWEEN_MEASUREMENTS))?;
        }
        inserted
    }
}
