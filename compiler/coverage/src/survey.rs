//! Which requirements does any run of the model meet?
//!
//! Each fact flows on its own, so it is enough to keep for each state the facts of all the runs that get there,
//! as in Reps, Horwitz and Sagiv, "Precise interprocedural dataflow analysis via graph reachability" (1995).

use std::collections::VecDeque;

use rpoo_testing::{Observed, Stop};

use crate::effort::{Allowance, out_of_effort};
use crate::facts::{Certainty, Facts};
use crate::tracker::Tracker;

impl Tracker<'_> {
    /// Sets the flags of the wanted requirements that some run meets. If it succeeds, no run meets the others.
    pub fn survey(&mut self, observed: &mut Observed, is_feasible: &mut [bool]) -> Result<(), Stop> {
        self.effort.allow(Allowance::Full);
        let mut known: Vec<Option<Facts>> = Vec::new();
        let (mut queue, mut is_queued) = (VecDeque::new(), Vec::new());
        let mut arrivals = vec![(Observed::INITIAL, self.initial_facts())];
        loop {
            known.resize(observed.known_points(), None);
            is_queued.resize(known.len(), false);
            for (point, facts) in arrivals {
                for requirement in facts.met() {
                    is_feasible[requirement as usize] = true;
                    self.rules.stop_wanting(requirement);
                }
                let is_changed =
                    self.rules.apply(&[], &facts).join_into(&mut known[point as usize], Certainty::Possible);
                if is_changed && !std::mem::replace(&mut is_queued[point as usize], true) {
                    queue.push_back(point);
                }
            }
            let Some(point) = queue.pop_front().filter(|_| !self.rules.wants_nothing()) else { return Ok(()) };
            if self.effort.left() == 0 {
                return Err(out_of_effort().into());
            }
            is_queued[point as usize] = false;
            let facts = known[point as usize].as_ref().expect("a queued point has facts");
            arrivals = self.successors(observed, (point, facts), |_| true)?;
        }
    }
}
