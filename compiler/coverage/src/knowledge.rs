//! What a tester knows after a trace: the points that the model may be at, and the facts of the runs to each.

use std::collections::VecDeque;

use rpoo_testing::{Belief, Move, Observed, PointId, StepId, Stop, Suspension};

use crate::RequirementId;
use crate::effort::out_of_effort;
use crate::facts::{Certainty, Facts};
use crate::tracker::Tracker;

/// A belief with up to this many points is worked out without a look at the effort that is left.
const SMALL_BELIEF: usize = 1 << 8;

#[derive(Clone)]
pub struct Knowledge {
    pub belief: Belief,
    /// For each point of the belief.
    pub facts: Vec<Facts>,
    pub certainty: Certainty,
    /// The wanted requirements that the trace has met, ascending.
    pub met: Vec<RequirementId>,
}

impl Tracker<'_> {
    pub fn at_start(&mut self, automaton: &mut Suspension, certainty: Certainty) -> Result<Knowledge, Stop> {
        let belief = self.affordable_belief(automaton, Suspension::initial_within)?;
        let arrivals = vec![(Observed::INITIAL, self.initial_facts())];
        let facts = self.spread(automaton, belief, arrivals, certainty)?;
        Ok(Knowledge { belief, met: met(facts.iter(), certainty), facts, certainty })
    }

    pub fn after(&mut self, automaton: &mut Suspension, before: &Knowledge, taken: Move) -> Result<Knowledge, Stop> {
        let belief = self.affordable_belief(automaton, |automaton, most| automaton.target_within(taken, most))?;
        let is_quiet = taken.step == StepId::QUIET;
        let mut arrivals = Vec::new();
        for (point, facts) in automaton.points(before.belief).to_vec().into_iter().zip(&before.facts) {
            if !is_quiet {
                arrivals
                    .extend(self.successors(automaton.observed_mut(), (point, facts), |link| link.step == taken.step)?);
            } else if automaton.is_quiescent(point) {
                arrivals.push((point, self.rules.apply(&[], facts)));
            }
        }
        let facts = self.spread(automaton, belief, arrivals, before.certainty)?;
        // In the time that it takes to observe silence, the program gets to the end of its internal firings.
        let points = automaton.points(belief).iter().zip(&facts);
        let candidates = points.filter(|(point, _)| !is_quiet || automaton.is_at_rest(**point)).map(|(_, facts)| facts);
        Ok(Knowledge { belief, met: met(candidates, before.certainty), facts, certainty: before.certainty })
    }

    /// Carries the facts along the internal links of a belief, until nothing changes.
    fn spread(
        &mut self,
        automaton: &mut Suspension,
        belief: Belief,
        mut arrivals: Vec<(PointId, Facts)>,
        certainty: Certainty,
    ) -> Result<Vec<Facts>, Stop> {
        let points = automaton.points(belief).to_vec();
        let (mut known, mut is_queued) = (vec![None; points.len()], vec![false; points.len()]);
        let mut queue = VecDeque::new();
        loop {
            for (point, facts) in arrivals {
                let index = points.binary_search(&point).expect("a belief is closed under internal links");
                if facts.join_into(&mut known[index], certainty) && !std::mem::replace(&mut is_queued[index], true) {
                    queue.push_back(index);
                }
            }
            let Some(index) = queue.pop_front() else {
                return Ok(known.into_iter().map(Option::unwrap_or_default).collect());
            };
            is_queued[index] = false;
            let facts = known[index].as_ref().expect("a queued point has facts");
            arrivals =
                self.successors(automaton.observed_mut(), (points[index], facts), |link| link.step == StepId::QUIET)?;
        }
    }

    /// Internal firings may have no end, so one belief gets only a share of the effort that is left.
    fn affordable_belief<'m>(
        &mut self,
        automaton: &mut Suspension<'m>,
        within: impl Fn(&mut Suspension<'m>, usize) -> Result<Option<Belief>, Stop>,
    ) -> Result<Belief, Stop> {
        let mut most = SMALL_BELIEF;
        loop {
            let known = automaton.observed().known_points();
            if let Some(belief) = within(automaton, most)? {
                return Ok(belief);
            }
            let now_known = automaton.observed().known_points();
            let cost = (now_known - known) as u64 * self.cost_like(automaton.observed(), now_known as PointId - 1);
            self.effort.spend(cost + most as u64)?;
            if cost + most as u64 > self.effort.left() / 8 {
                return Err(out_of_effort().into());
            }
            most *= 2;
        }
    }
}

fn met<'a>(of_points: impl Iterator<Item = &'a Facts>, certainty: Certainty) -> Vec<RequirementId> {
    let mut joined = None;
    for facts in of_points {
        facts.only_met().join_into(&mut joined, certainty);
    }
    joined.unwrap_or_default().met().collect()
}
