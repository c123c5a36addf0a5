//! What internal firings can do from each point: where they lead, where they end, and whether an output can follow.

use rpoo_lts::Components;

use crate::{Observed, PointId, Stop};

#[derive(Clone, Copy, Default)]
pub struct Outlook {
    /// One member of the largest set of points around this one that all reach each other internally.
    component: PointId,
    /// Whether no internal firing leaves that set.
    is_bottom: bool,
    is_on_loop: bool,
    reaches_output: bool,
    /// No output can follow unless a hidden timer expires, and waiting for that is quiescence.
    needs_timer: bool,
    is_marked: bool,
}

#[derive(Default)]
pub struct Internal {
    outlooks: Vec<Outlook>,
    components: Components,
    components_without_timers: Components,
}

impl Internal {
    /// Extends distinct `points` by all that they reach internally, and sorts them.
    /// False, with `points` of no use, if there are more than `most`.
    pub fn close(&mut self, observed: &mut Observed, points: &mut Vec<PointId>, most: usize) -> Result<bool, Stop> {
        let seeds = points.len();
        let is_closed = self.walk(observed, points, most);
        points.iter().for_each(|&point| self.outlooks[point as usize].is_marked = false);
        if !is_closed? {
            return Ok(false);
        }
        points[..seeds].iter().for_each(|&seed| self.analyse(observed, seed));
        if observed.model().is_some_and(|model| model.machines.iter().any(|machine| !machine.timers.is_empty())) {
            points.iter().for_each(|&point| self.analyse_timers(observed, point));
        }
        points.sort_unstable();
        Ok(true)
    }

    /// Known once the point has been in a closure.
    pub fn is_quiescent(&self, observed: &Observed, point: PointId) -> bool {
        let outlook = self.outlooks[point as usize];
        !outlook.reaches_output || outlook.needs_timer || outlook.is_on_loop && observed.loops_are_quiescent()
    }

    /// Names the set of points that internal firings can walk in but never leave, if the point is in one.
    pub fn bottom(&self, point: PointId) -> Option<PointId> {
        let outlook = self.outlooks[point as usize];
        outlook.is_bottom.then_some(outlook.component)
    }

    fn walk(&mut self, observed: &mut Observed, points: &mut Vec<PointId>, most: usize) -> Result<bool, Stop> {
        self.outlooks.resize(observed.known_points(), Outlook::default());
        points.iter().for_each(|&point| self.outlooks[point as usize].is_marked = true);
        let mut walked = 0;
        while let Some(&point) = points.get(walked).filter(|_| points.len() <= most) {
            walked += 1;
            observed.unfold(point)?;
            self.outlooks.resize(observed.known_points(), Outlook::default());
            for link in observed.internal_links(point) {
                if !std::mem::replace(&mut self.outlooks[link.target as usize].is_marked, true) {
                    points.push(link.target);
                }
            }
        }
        Ok(points.len() <= most)
    }

    fn analyse_timers(&mut self, observed: &Observed, root: PointId) {
        let is_expiry =
            |label| observed.model().zip(observed.firing(label)).is_some_and(|(model, firing)| model.is_expiry(firing));
        let next =
            |point| observed.internal_links(point).iter().filter(|link| !is_expiry(link.label)).map(|link| link.target);
        self.components_without_timers.visit(
            root,
            |point, index| next(point).nth(index),
            |members| {
                members.iter().for_each(|&member| self.outlooks[member as usize].needs_timer = true);
                let needs_timer = members.iter().all(|&member| {
                    observed.visible_links(member).iter().all(|link| observed.steps()[link.step].is_input())
                        && next(member).all(|target| self.outlooks[target as usize].needs_timer)
                });
                members.iter().for_each(|&member| self.outlooks[member as usize].needs_timer = needs_timer);
            },
        );
    }

    fn analyse(&mut self, observed: &Observed, root: PointId) {
        let successor = |point, index| observed.internal_links(point).get(index).map(|link: &crate::Link| link.target);
        self.components.visit(root, successor, |members| {
            let component = members[0];
            members.iter().for_each(|&member| self.outlooks[member as usize].component = component);
            let mut outlook = Outlook { component, is_bottom: true, ..Outlook::default() };
            for &member in members {
                let mut steps = observed.visible_links(member).iter().map(|link| &observed.steps()[link.step]);
                outlook.reaches_output |= steps.any(|step| !step.is_input());
                for next in observed.internal_links(member).iter().map(|link| self.outlooks[link.target as usize]) {
                    outlook.is_on_loop |= next.component == component;
                    outlook.is_bottom &= next.component == component;
                    outlook.reaches_output |= next.reaches_output;
                }
            }
            members.iter().for_each(|&member| self.outlooks[member as usize] = outlook);
        });
    }
}
