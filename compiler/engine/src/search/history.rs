//! The finished levels, and the way back through them. States need no pointer to their parent.

use rpoo_ir::{PropertyKind, State};
use rpoo_lts::{Budget, Limit};

use super::reduce::Canon;
use crate::compiled::Compiled;
use crate::stepper::{Hitch, Stepper, enlarge};
use crate::store::{Codec, PADDING};

const BLOCK_WORDS: usize = 512;
const LEVELS_BETWEEN_MEASUREMENTS: usize = 1 << 12;

pub struct History {
    keys: Vec<u64>,
    /// The number of states in each level.
    sizes: Vec<usize>,
    /// Beyond this many words everything is forgotten, and it becomes 0.
    capacity: usize,
}

impl History {
    pub fn new(capacity: usize) -> History {
        History { keys: Vec::new(), sizes: Vec::new(), capacity }
    }

    pub fn push(&mut self, level: &[u64], key_words: usize, budget: &Budget) -> Result<(), Limit> {
        if self.keys.len() + level.len() > self.capacity {
            *self = History::new(0);
            return Ok(());
        }
        if level.len() > 1 << 16 {
            budget.reserve(size_of_val(level))?;
        }
        self.keys.extend_from_slice(level);
        self.sizes.push(level.len() / key_words);
        Ok(())
    }

    pub fn is_forgotten(&self) -> bool {
        self.capacity == 0
    }

    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// The number of states in each level.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// Shows the last level to `visit`, and drops it.
    pub fn pop<T>(&mut self, key_words: usize, visit: impl FnOnce(&[u64]) -> T) -> T {
        let start = self.keys.len() - self.sizes.pop().unwrap_or(0) * key_words;
        let result = visit(&self.keys[start..]);
        self.keys.truncate(start);
        result
    }

    pub fn recoded(self, recode: impl FnOnce(&[u64]) -> Result<Vec<u64>, Limit>) -> Result<History, Limit> {
        Ok(History { keys: recode(&self.keys)?, ..self })
    }

    /// A shortest path to a state of the level after the last. It takes the least predecessor at each step.
    /// `None` if the levels are forgotten or the budget runs out.
    pub fn path_to(&self, end: State, compiled: &Compiled, codec: &Codec, budget: &Budget) -> Option<Vec<State>> {
        self.path_from(self.sizes.len(), end, compiled, codec, budget)
    }

    /// The same for a state at this distance.
    pub fn path_from(
        &self,
        depth: usize,
        end: State,
        compiled: &Compiled,
        codec: &Codec,
        budget: &Budget,
    ) -> Option<Vec<State>> {
        if self.is_forgotten() {
            return None;
        }
        let mut path = vec![end];
        let mut earlier = &self.keys[..self.sizes[..depth].iter().sum::<usize>() * codec.key_words()];
        for size in self.sizes[..depth].iter().rev() {
            let level = earlier.split_off(earlier.len() - size * codec.key_words()..)?;
            let least = least_predecessor(level, &compiled.pack(path.last()?), compiled, codec, budget).ok()?;
            path.push(least.expect("a state has a predecessor in the level before"));
            if path.len() % LEVELS_BETWEEN_MEASUREMENTS == 0 {
                // The steps of the trace take about as much again.
                budget.reserve(path.len() * 1024).ok()?;
            }
        }
        path.reverse();
        Some(path)
    }
}

pub fn least_predecessor(
    level: &[u64],
    target: &[u64],
    compiled: &Compiled,
    codec: &Codec,
    budget: &Budget,
) -> Result<Option<State>, Limit> {
    let (words, mut least) = (compiled.layout.words(), None);
    let (mut stepper, mut parents, mut room) = (Stepper::new(compiled), Vec::new(), vec![0; 16 * words]);
    let mut canon = Canon::new(compiled);
    for keys in level.chunks((BLOCK_WORDS / words).max(1) * codec.key_words()) {
        budget.check(0)?;
        codec.decode(keys, &mut parents);
        for parent in parents[..parents.len() - PADDING].chunks_exact(words) {
            if !matches!(stepper.is_notable(PropertyKind::Constraint, parent), Ok(false)) {
                continue;
            }
            let successors = successors(&mut stepper, parent, &mut room, budget)?;
            canon.iter_mut().for_each(|canon| canon.apply_to_all(successors));
            if successors.chunks_exact(words).any(|successor| successor.iter().zip(target).all(|(a, b)| a == b)) {
                least = least.into_iter().chain([compiled.layout.unpack(parent)]).min();
            }
        }
    }
    Ok(least)
}

fn successors<'r>(
    stepper: &mut Stepper,
    parent: &[u64],
    room: &'r mut Vec<u64>,
    budget: &Budget,
) -> Result<&'r mut [u64], Limit> {
    loop {
        match stepper.successors(parent, room) {
            Ok(written) => return Ok(&mut room[..written]),
            Err(Hitch::Full) => enlarge(room, budget)?,
            Err(hitch) => unreachable!("this state was expanded before, but now meets {hitch:?}"),
        }
    }
}
