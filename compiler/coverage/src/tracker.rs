//! Carries facts along links, and counts what that costs. The survey and the searches share one tracker.

use rpoo_ir::Model;
use rpoo_lts::Budget;
use rpoo_testing::{Link, Observed, PointId, Stop};

use crate::effort::{Effort, OVERHEAD, weight};
use crate::facts::{Facts, Rules};
use crate::marking::Marking;
use crate::{Criterion, Requirement};

/// One state in so many is weighed, and stands for the next ones.
const WEIGHING_INTERVAL: u64 = 32;

pub struct Tracker<'m> {
    pub rules: Rules,
    pub effort: Effort,
    marking: Marking<'m>,
    marked_points: u64,
    state_weight: u64,
}

impl<'m> Tracker<'m> {
    pub fn new(
        model: &'m Model,
        criterion: Box<dyn Criterion + 'm>,
        requirements: &[Requirement],
        budget: &Budget,
    ) -> Self {
        let (rules, marking) = (Rules::new(requirements), Marking::new(model, criterion));
        Tracker { rules, effort: Effort::new(budget), marking, marked_points: 0, state_weight: 0 }
    }

    pub fn initial_facts(&mut self) -> Facts {
        let operations = self.marking.initial(&mut self.rules);
        self.rules.apply(&operations, &Facts::default())
    }

    /// Where the `chosen` links of a point lead, and with what facts.
    pub fn successors(
        &mut self,
        observed: &mut Observed,
        (point, facts): (PointId, &Facts),
        chosen: impl Fn(&Link) -> bool,
    ) -> Result<Vec<(PointId, Facts)>, Stop> {
        if !self.marking.is_marked(point) {
            self.mark(observed, point)?;
        }
        let links = self.marking.links(observed, point).filter(|(link, _)| chosen(link));
        let successors: Vec<_> =
            links.map(|(link, operations)| (link.target, self.rules.apply(operations, facts))).collect();
        self.effort.spend(OVERHEAD / 8 + successors.len() as u64 * (OVERHEAD / 4 + facts.all().len() as u64))?;
        Ok(successors)
    }

    /// What it would cost to unfold and mark a point like this one.
    pub fn cost_like(&mut self, observed: &Observed, point: PointId) -> u64 {
        self.state_weight = observed.state(point).map_or(0, |state| weight(&state));
        self.cost(observed, point)
    }

    fn mark(&mut self, observed: &mut Observed, point: PointId) -> Result<(), Stop> {
        observed.unfold(point)?;
        self.marking.mark(observed, point, &mut self.rules);
        self.marked_points += 1;
        let is_weighed = self.marked_points.is_multiple_of(WEIGHING_INTERVAL);
        let cost = if is_weighed { self.cost_like(observed, point) } else { self.cost(observed, point) };
        Ok(self.effort.spend(cost)?)
    }

    fn cost(&self, observed: &Observed, point: PointId) -> u64 {
        let links = observed.internal_links(point).len() + observed.visible_links(point).len();
        (2 * OVERHEAD + self.state_weight) * (1 + links as u64)
    }
}
