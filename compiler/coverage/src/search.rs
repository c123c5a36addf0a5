//! Finds the cheapest steps that meet one more requirement.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rpoo_lts::Limit;
use rpoo_testing::{Move, StepId, Stop, Suspension};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effort::{OVERHEAD, out_of_effort};
use crate::facts::Fact;
use crate::knowledge::Knowledge;
use crate::tracker::Tracker;

/// Silence takes a timeout.
const QUIET_COST: u32 = 2;
/// An input that is given while an output may come can be crossed by it, so that the test is in vain.
const RACE_COST: u32 = 32;

/// A piece of a test.
pub struct Leg {
    pub steps: Vec<StepId>,
    pub has_race: bool,
    pub end: Knowledge,
}

pub enum Found {
    Leg(Leg),
    /// With the limit that kept the search from looking everywhere, if one did.
    Nothing(Option<Limit>),
}

/// A step that can be taken after a node.
#[derive(Clone, Copy)]
struct Branch {
    node: usize,
    taken: Move,
    is_race: bool,
}

/// Dijkstra's search, which works out where a branch leads only when its turn has come.
#[derive(Default)]
struct Search {
    /// Each with the branch that leads to it.
    nodes: Vec<(Knowledge, Option<Branch>)>,
    branches: Vec<Branch>,
    queue: BinaryHeap<Reverse<(u32, usize)>>,
    seen: FxHashSet<u64>,
}

impl Tracker<'_> {
    /// Spends at most the effort that is left.
    pub fn find_leg(&mut self, automaton: &mut Suspension, start: Knowledge, may_race: bool) -> Result<Found, Stop> {
        let (mut search, mut limit) = (Search::default(), None);
        search.is_novel(&start);
        passing_limits(search.add(automaton, (start, None), 0, may_race), &mut limit)?;
        while let Some(Reverse((cost, branch))) = search.queue.pop() {
            if self.effort.left() == 0 {
                return Ok(Found::Nothing(Some(out_of_effort())));
            }
            let branch = search.branches[branch];
            let next = self.after(automaton, &search.nodes[branch.node].0, branch.taken);
            let Some(next) = passing_limits(next, &mut limit)? else { continue };
            if !next.met.is_empty() {
                return Ok(Found::Leg(search.leg(branch, next)));
            }
            self.effort.spend(2 * OVERHEAD + next.facts.iter().map(|facts| facts.all().len() as u64).sum::<u64>())?;
            if search.is_novel(&next) {
                passing_limits(search.add(automaton, (next, Some(branch)), cost, may_race), &mut limit)?;
            }
        }
        Ok(Found::Nothing(limit))
    }
}

impl Search {
    fn add(
        &mut self,
        automaton: &mut Suspension,
        node: (Knowledge, Option<Branch>),
        cost: u32,
        may_race: bool,
    ) -> Result<(), Stop> {
        let moves = automaton.moves(node.0.belief)?;
        let may_speak = moves.iter().any(|allowed| !allowed.is_input && allowed.step != StepId::QUIET);
        for &taken in moves.iter().filter(|allowed| allowed.is_safe) {
            let is_race = taken.is_input && may_speak;
            let step_cost = match taken.step {
                _ if is_race && !may_race => continue,
                _ if is_race => RACE_COST,
                StepId::QUIET => QUIET_COST,
                _ => 1,
            };
            self.queue.push(Reverse((cost + step_cost, self.branches.len())));
            self.branches.push(Branch { node: self.nodes.len(), taken, is_race });
        }
        self.nodes.push(node);
        Ok(())
    }

    /// Whether the belief is new, or one fact holds at a new choice of its points. Facts flow on their own, so new
    /// combinations of them, of which there are exponentially many, need no visit. A clash of hashes can cost a
    /// test, but proves nothing.
    fn is_novel(&mut self, knowledge: &Knowledge) -> bool {
        let hasher = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
        let mut holders: FxHashMap<Option<Fact>, u64> = FxHashMap::from_iter([(None, 0)]);
        for (position, facts) in knowledge.facts.iter().enumerate() {
            let stamp = hasher.hash_one(position);
            facts.all().iter().for_each(|&fact| *holders.entry(Some(fact)).or_default() ^= stamp);
        }
        let known = self.seen.len();
        self.seen.extend(holders.iter().map(|entry| hasher.hash_one((knowledge.belief, entry))));
        self.seen.len() > known
    }

    fn leg(&self, last: Branch, end: Knowledge) -> Leg {
        let way: Vec<_> = std::iter::successors(Some(last), |branch| self.nodes[branch.node].1).collect();
        let steps = way.iter().rev().map(|branch| branch.taken.step).collect();
        Leg { steps, has_race: way.iter().any(|branch| branch.is_race), end }
    }
}

/// Turns a limit after which the explored part can still be used into `None`, and notes it in `limit`.
pub fn passing_limits<T>(result: Result<T, Stop>, limit: &mut Option<Limit>) -> Result<Option<T>, Stop> {
    match result {
        Err(Stop::Limit(passing)) if matches!(passing, Limit::States(_)) || passing == out_of_effort() => {
            limit.get_or_insert(passing);
            Ok(None)
        }
        other => other.map(Some),
    }
}
