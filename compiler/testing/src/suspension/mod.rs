//! The suspension automaton: deterministic, without internal firings, and with quiescence as an output.

mod internal;

use std::ops::Range;

use rpoo_lts::Limit;

use self::internal::Internal;
use crate::sets::Sets;
use crate::stop::{Meter, next_id};
use crate::{Observed, PointId, StepId, Steps, Stop};

/// The set of points that the model may be at after some trace. Dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Belief(pub u32);

/// A step that the model allows.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub step: StepId,
    pub is_input: bool,
    /// Whether it is an input that each of the points can take after internal firings.
    pub is_certain: bool,
    /// Whether a test may hold it: all but the inputs that the program may rightly refuse.
    pub is_safe: bool,
    /// The points right after the step. What they reach internally is found only when it is asked for.
    kernel: u32,
}

/// The most states that internal firings may reach after one trace. More are taken as a sign that there is no end.
pub const MAX_INTERNAL_STATES: usize = 1 << 24;

pub struct Suspension<'m> {
    observed: Observed<'m>,
    internal: Internal,
    meter: Meter,
    kernels: Sets<PointId>,
    belief_of_kernel: Vec<Option<Belief>>,
    beliefs: Sets<PointId>,
    /// Into `moves`. Every belief has a move, be it quiescence, so an empty range means not yet expanded.
    moves_of_belief: Vec<Range<u32>>,
    moves: Vec<Move>,
    buffer: Vec<PointId>,
    exits: Vec<Exit>,
}

/// A step from one of the points of a belief.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Exit {
    step: StepId,
    target: PointId,
    bottom: Option<PointId>,
}

impl<'m> Suspension<'m> {
    pub fn new(observed: Observed<'m>) -> Self {
        Suspension {
            meter: Meter::new(observed.budget()),
            observed,
            internal: Internal::default(),
            kernels: Sets::default(),
            belief_of_kernel: Vec::new(),
            beliefs: Sets::default(),
            moves_of_belief: Vec::new(),
            moves: Vec::new(),
            buffer: Vec::new(),
            exits: Vec::new(),
        }
    }

    pub fn observed(&self) -> &Observed<'m> {
        &self.observed
    }

    pub fn observed_mut(&mut self) -> &mut Observed<'m> {
        &mut self.observed
    }

    pub fn steps(&self) -> &Steps {
        self.observed.steps()
    }

    pub fn initial(&mut self) -> Result<Belief, Stop> {
        self.initial_within(MAX_INTERNAL_STATES)?.ok_or_else(endless_internal_firings)
    }

    /// `None` if the belief has more than `most` points.
    pub fn initial_within(&mut self, most: usize) -> Result<Option<Belief>, Stop> {
        let kernel = self.kernels.intern(&[Observed::INITIAL])?;
        self.close(kernel, most)
    }

    /// Ascending. All of them are unfolded.
    pub fn points(&self, belief: Belief) -> &[PointId] {
        self.beliefs.get(belief.0)
    }

    /// Whether a point of some belief may stay silent.
    pub fn is_quiescent(&self, point: PointId) -> bool {
        self.internal.is_quiescent(&self.observed, point)
    }

    /// Whether internal firings can only ever lead back to this point of some belief.
    pub fn is_at_rest(&self, point: PointId) -> bool {
        self.internal.bottom(point).is_some()
    }

    /// Every step that the model allows, quiescence included, in an order that depends on the steps alone.
    pub fn moves(&mut self, belief: Belief) -> Result<&[Move], Stop> {
        if self.moves_of_belief[belief.0 as usize].is_empty() {
            self.expand(belief)?;
        }
        let range = &self.moves_of_belief[belief.0 as usize];
        Ok(&self.moves[range.start as usize..range.end as usize])
    }

    /// `None` if the model does not allow the step.
    pub fn find(&mut self, belief: Belief, step: StepId) -> Result<Option<Move>, Stop> {
        Ok(self.moves(belief)?.iter().find(|candidate| candidate.step == step).copied())
    }

    /// `None` if the model does not allow the step.
    pub fn after(&mut self, belief: Belief, step: StepId) -> Result<Option<Belief>, Stop> {
        self.find(belief, step)?.map(|found| self.target(found)).transpose()
    }

    pub fn target(&mut self, taken: Move) -> Result<Belief, Stop> {
        self.target_within(taken, MAX_INTERNAL_STATES)?.ok_or_else(endless_internal_firings)
    }

    /// `None` if the belief has more than `most` points.
    pub fn target_within(&mut self, taken: Move, most: usize) -> Result<Option<Belief>, Stop> {
        self.close(taken.kernel, most)
    }

    /// The outputs that the model allows, with [`StepId::QUIET`] if it may stay silent.
    pub fn outputs(&mut self, belief: Belief) -> Result<impl Iterator<Item = StepId>, Stop> {
        Ok(self.moves(belief)?.iter().filter(|allowed| !allowed.is_input).map(|allowed| allowed.step))
    }

    /// The inputs that a tester may give.
    pub fn safe_inputs(&mut self, belief: Belief) -> Result<impl Iterator<Item = StepId>, Stop> {
        Ok(self.moves(belief)?.iter().filter(|allowed| allowed.is_input && allowed.is_safe).map(|allowed| allowed.step))
    }

    fn close(&mut self, kernel: u32, most: usize) -> Result<Option<Belief>, Stop> {
        self.belief_of_kernel.resize(self.kernels.len(), None);
        if let Some(belief) = self.belief_of_kernel[kernel as usize] {
            return Ok((self.points(belief).len() <= most).then_some(belief));
        }
        self.buffer.clear();
        self.buffer.extend_from_slice(self.kernels.get(kernel));
        if !self.internal.close(&mut self.observed, &mut self.buffer, most)? {
            return Ok(None);
        }
        let belief = Belief(self.beliefs.intern(&self.buffer)?);
        self.moves_of_belief.resize(self.beliefs.len(), 0..0);
        self.belief_of_kernel[kernel as usize] = Some(belief);
        self.meter.spend(self.buffer.len(), self.beliefs.len())?;
        Ok(Some(belief))
    }

    fn expand(&mut self, belief: Belief) -> Result<(), Stop> {
        let mut exits = std::mem::take(&mut self.exits);
        exits.clear();
        let mut bottoms = 0;
        for &point in self.points(belief) {
            let bottom = self.internal.bottom(point);
            bottoms += usize::from(bottom == Some(point));
            let links = self.observed.visible_links(point).iter();
            exits.extend(links.map(|link| Exit { step: link.step, target: link.target, bottom }));
            exits.extend(self.is_quiescent(point).then_some(Exit { step: StepId::QUIET, target: point, bottom }));
        }
        exits.sort_unstable();
        let start = self.moves.len();
        for same_step in exits.chunk_by(|a, b| a.step == b.step) {
            let made = self.make_move(same_step, bottoms)?;
            self.moves.push(made);
        }
        self.moves[start..].sort_unstable_by_key(|made| self.observed.steps().fingerprint(made.step));
        self.moves_of_belief[belief.0 as usize] = next_id(start)?..next_id(self.moves.len())?;
        self.meter.spend(exits.len(), self.beliefs.len())?;
        self.exits = exits;
        Ok(())
    }

    /// Every point reaches a bottom internally, so all can take an input just if it leaves each of the `bottoms`.
    fn make_move(&mut self, exits: &[Exit], bottoms: usize) -> Result<Move, Limit> {
        let step = &self.observed.steps()[exits[0].step];
        let is_input = step.is_input();
        let is_certain =
            is_input && distinct(&mut self.buffer, exits.iter().filter_map(|exit| exit.bottom)).len() == bottoms;
        let kernel = self.kernels.intern(distinct(&mut self.buffer, exits.iter().map(|exit| exit.target)))?;
        Ok(Move { step: exits[0].step, is_input, is_certain, is_safe: is_certain || !step.is_refusable, kernel })
    }
}

fn distinct(buffer: &mut Vec<PointId>, points: impl Iterator<Item = PointId>) -> &[PointId] {
    buffer.clear();
    buffer.extend(points);
    buffer.sort_unstable();
    buffer.dedup();
    buffer
}

pub(crate) fn endless_internal_firings() -> Stop {
    Stop::Limit(Limit::Capacity(format!("internal firings alone reach more than {MAX_INTERNAL_STATES} states")))
}
