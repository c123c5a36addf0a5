//! The orders in which the product is explored. Each search starts afresh, and pays only for the nodes that are new.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::Relaxed;

use rpoo_lts::Limit;
use rustc_hash::{FxHashMap, FxHashSet};

use super::product::{FIRST_NODE, NodeId, PASS, Product};
use crate::{StepId, Stop, Suspension};

/// The work that the first round of a search may do. Each round doubles it.
pub const FIRST_EFFORT: u64 = 1 << 10;
/// With a way to PASS in hand, the work that is spent on finding a shorter one or proving that there is none.
const PROOF_EFFORT: u64 = 1 << 23;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Found,
    Exhausted,
    OutOfEffort,
}

/// How far a breadth-first search goes.
#[derive(Clone, Copy)]
pub struct Reach {
    pub effort: u64,
    pub depth: u32,
    /// Whether it ends with the first level that leads to PASS.
    pub until_pass: bool,
}

impl Reach {
    pub const EVERYTHING: Reach = Reach { effort: u64::MAX, depth: u32::MAX, until_pass: false };
}

/// Turns a limit into `None`, for work that a result does not depend on.
pub fn optional<T>(result: Result<T, Stop>) -> Result<Option<T>, Stop> {
    match result {
        Err(Stop::Limit(limit)) if limit != Limit::Interrupted => Ok(None),
        other => other.map(Some),
    }
}

impl Product<'_> {
    /// Explores until a way from `root` to PASS is known, a shortest one if that can be afforded, or until there
    /// can be none. The two orders take turns, so a deep goal in a wide model does not wait for breadth first.
    pub fn find_way(&mut self, automaton: &mut Suspension, root: NodeId) -> Result<(), Stop> {
        let mut reach = Reach { effort: FIRST_EFFORT, depth: u32::MAX, until_pass: true };
        loop {
            match self.breadth_first(automaton, &[root], reach)? {
                Ending::Exhausted if self.stop_postponing() => {}
                Ending::Found | Ending::Exhausted => return Ok(()),
                Ending::OutOfEffort if self.best_first(automaton, root, reach.effort / 2)? => {
                    let proof = self.breadth_first(automaton, &[root], Reach { effort: PROOF_EFFORT, ..reach });
                    return optional(proof).map(drop);
                }
                Ending::OutOfEffort => reach.effort *= 2,
            }
        }
    }

    pub fn breadth_first(
        &mut self,
        automaton: &mut Suspension,
        roots: &[NodeId],
        reach: Reach,
    ) -> Result<Ending, Stop> {
        let allowance = self.work.saturating_add(reach.effort);
        let mut seen = vec![false; self.len()];
        let mut level: Vec<_> = roots.iter().copied().filter(|&root| root >= FIRST_NODE).collect();
        level.iter().for_each(|&root| seen[root as usize] = true);
        let mut next = Vec::new();
        for depth in 0..reach.depth {
            automaton.observed().budget().watch.depth.store(depth.into(), Relaxed);
            for node in level.drain(..) {
                if self.work > allowance {
                    return Ok(if reach.until_pass && seen[PASS as usize] {
                        Ending::Found
                    } else {
                        Ending::OutOfEffort
                    });
                }
                self.expand(automaton, node)?;
                seen.resize(self.len(), false);
                let targets = self.arrows(node).iter().map(|arrow| arrow.target);
                next.extend(targets.filter(|&to| !std::mem::replace(&mut seen[to as usize], true) && to >= FIRST_NODE));
            }
            if reach.until_pass && seen[PASS as usize] {
                return Ok(Ending::Found);
            } else if next.is_empty() {
                return Ok(Ending::Exhausted);
            }
            std::mem::swap(&mut level, &mut next);
        }
        Ok(Ending::OutOfEffort)
    }

    /// Prefers the nodes where the goal has come furthest, and then those reached by the rarest steps.
    /// Whether it found PASS.
    fn best_first(&mut self, automaton: &mut Suspension, root: NodeId, effort: u64) -> Result<bool, Stop> {
        let allowance = self.work + effort;
        let mut seen = FxHashSet::from_iter([root]);
        let mut uses: FxHashMap<(u64, StepId), u32> = FxHashMap::default();
        let mut queue = BinaryHeap::from([(0, Reverse(0), Reverse(root), 0)]);
        while let Some((_, _, Reverse(node), arrivals)) = queue.pop().filter(|_| self.work <= allowance) {
            self.expand(automaton, node)?;
            for arrow in self.arrows(node) {
                if arrow.target == PASS {
                    return Ok(true);
                } else if arrow.target >= FIRST_NODE && seen.insert(arrow.target) {
                    let merit = self.merit(arrow.target);
                    let count = uses.entry((merit, arrow.step)).or_default();
                    *count += 1;
                    // What an input does shows only in the step after it, so it shares the rarity of the one before.
                    let staleness = if arrow.is_input { arrivals.min(*count) } else { *count };
                    queue.push((merit, Reverse(staleness), Reverse(arrow.target), *count));
                }
            }
        }
        Ok(false)
    }
}
