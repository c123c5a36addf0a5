//! The edges of the unfolded states, each state's internal ones first. Threads can share it.

use indexmap::IndexSet;
use rpoo_lts::{Edge, LabelId, Limit, StateId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::StepId;
use crate::stop::next_id;

/// A state of the model, with its own id, or a moment between two steps of one firing.
pub type PointId = u32;

/// Set in the id of a point within a firing.
const WITHIN: PointId = 1 << 31;
/// A row with so many edges of one kind has its counts in `Links::wide`.
const WIDE: u16 = u16::MAX;

/// An internal firing, or one step of a firing.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// Means nothing if the link is internal.
    pub step: StepId,
    /// The firing that starts here. Means nothing if the link leaves a point in the middle of one.
    pub label: LabelId,
    pub target: PointId,
}

/// A list of steps that is not empty, as an index into `Links::sequences`.
pub type Sequence = u32;

/// What a tester sees of a firing.
#[derive(Clone, Copy, Default)]
pub struct Sight {
    /// [`StepId::QUIET`] if the firing is internal.
    pub first: StepId,
    pub rest: Option<Sequence>,
    pub starts_with_output: bool,
    /// Whether it is the expiry of a timer.
    pub is_expiry: bool,
}

#[derive(Clone, Copy)]
struct Row {
    start: u32,
    internal: u16,
    visible: u16,
}

const FOLDED: Row = Row { start: u32::MAX, internal: 0, visible: 0 };

#[derive(Default)]
pub struct Links {
    /// By state.
    rows: Vec<Row>,
    wide: FxHashMap<StateId, (usize, usize)>,
    /// Their targets are points.
    edges: Vec<Edge>,
    /// By label.
    sights: Vec<Option<Sight>>,
    /// Each is its first step and the rest.
    sequences: IndexSet<(StepId, Option<Sequence>), FxBuildHasher>,
    /// The points within firings: the steps that are left, and the state after them.
    within: IndexSet<(Sequence, StateId), FxBuildHasher>,
    /// By point within a firing: the next one, or the state.
    next: Vec<PointId>,
}

pub fn is_within_firing(point: PointId) -> bool {
    point & WITHIN != 0
}

impl Links {
    pub fn known_states(&self) -> usize {
        self.rows.len()
    }

    pub fn points_within_firings(&self) -> usize {
        self.within.len()
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    #[inline]
    pub fn is_unfolded(&self, point: PointId) -> bool {
        is_within_firing(point) || self.rows[point as usize].start != FOLDED.start
    }

    /// The internal and the visible edges of an unfolded state. Other points have none.
    #[inline]
    pub fn edges(&self, point: PointId) -> (&[Edge], &[Edge]) {
        let Some(row) = self.rows.get(point as usize).filter(|row| row.start != FOLDED.start) else {
            return (&[], &[]);
        };
        let (internal, visible) = match row.internal {
            WIDE => self.wide[&point],
            internal => (internal.into(), row.visible.into()),
        };
        self.edges[row.start as usize..][..internal + visible].split_at(internal)
    }

    /// Of a label on some edge.
    #[inline]
    pub fn sight(&self, label: LabelId) -> Sight {
        self.sights[label as usize].unwrap_or_default()
    }

    #[inline]
    pub fn visible(&self, point: PointId) -> impl Iterator<Item = Link> + Clone {
        let link = |&Edge { label, target }: &Edge| Link { step: self.sight(label).first, label, target };
        self.edges(point).1.iter().map(link).chain(self.rest_of_firing(point))
    }

    /// The one link of a point within a firing.
    #[inline]
    pub fn rest_of_firing(&self, point: PointId) -> Option<Link> {
        let (sequence, _) = self.outlet(point);
        let (step, _) = self.sequences[sequence? as usize];
        Some(Link { step, label: LabelId::MAX, target: self.next[(point ^ WITHIN) as usize] })
    }

    /// The steps that are left of the firing that a point is in, and the state after them.
    #[inline]
    pub fn outlet(&self, point: PointId) -> (Option<Sequence>, StateId) {
        if !is_within_firing(point) {
            return (None, point);
        }
        let (sequence, state) = self.within[(point ^ WITHIN) as usize];
        (Some(sequence), state)
    }

    /// Numbers all points densely: the states, and then the others.
    pub fn position(&self, point: PointId) -> u32 {
        if is_within_firing(point) { self.rows.len() as u32 + (point ^ WITHIN) } else { point }
    }

    pub fn points(&self) -> impl Iterator<Item = PointId> + Clone {
        (0..self.rows.len() as PointId).chain((0..self.within.len() as PointId).map(|index| index | WITHIN))
    }

    pub fn steps(&self, sequence: Option<Sequence>) -> impl Iterator<Item = StepId> {
        let entry = |sequence: Option<Sequence>| sequence.map(|sequence| self.sequences[sequence as usize]);
        std::iter::successors(entry(sequence), move |&(_, rest)| entry(rest)).map(|(step, _)| step)
    }

    pub(super) fn sequence(&mut self, steps: &[StepId]) -> Option<Sequence> {
        steps.iter().rfold(None, |rest, &step| Some(self.sequences.insert_full((step, rest)).0 as Sequence))
    }

    #[inline]
    pub(super) fn has_sight(&self, label: LabelId) -> bool {
        self.sights.get(label as usize).is_some_and(Option::is_some)
    }

    pub(super) fn set_sight(&mut self, label: LabelId, sight: Sight) {
        self.sights.resize(self.sights.len().max(label as usize + 1), None);
        self.sights[label as usize] = Some(sight);
    }

    pub(super) fn make_room(&mut self, states: usize) -> Result<(), Limit> {
        next_id(states)?;
        self.rows.resize(states, FOLDED);
        Ok(())
    }

    /// Each label must have its sight. The edges of either kind keep their order.
    pub(super) fn add_row(&mut self, state: StateId, firings: &[Edge]) -> Result<(), Limit> {
        let start = self.edges.len();
        next_id(start + firings.len())?;
        let sights = &self.sights;
        let is_internal = |edge: &Edge| sights[edge.label as usize].is_some_and(|sight| sight.first == StepId::QUIET);
        let internal = firings.iter().filter(|edge| is_internal(edge)).count();
        self.edges.extend_from_slice(firings);
        // No branch depends on the kind of an edge, which a processor cannot foresee.
        let mut next_internal = start;
        let mut next_visible = start + internal;
        for edge in firings {
            let is_internal = is_internal(edge);
            self.edges[if is_internal { next_internal } else { next_visible }] = *edge;
            next_internal += usize::from(is_internal);
            next_visible += usize::from(!is_internal);
        }
        if !self.sequences.is_empty() {
            for position in start + internal..self.edges.len() {
                let Edge { label, target } = self.edges[position];
                self.edges[position].target = self.point(self.sight(label).rest, target)?;
            }
        }
        let visible = firings.len() - internal;
        self.rows[state as usize] = if internal.max(visible) < WIDE.into() {
            Row { start: start as u32, internal: internal as u16, visible: visible as u16 }
        } else {
            self.wide.insert(state, (internal, visible));
            Row { start: start as u32, internal: WIDE, visible: WIDE }
        };
        Ok(())
    }

    /// The point from which `steps` lead to `state`.
    fn point(&mut self, steps: Option<Sequence>, state: StateId) -> Result<PointId, Limit> {
        let Some(sequence) = steps else { return Ok(state) };
        let next = self.point(self.sequences[sequence as usize].1, state)?;
        let (index, is_new) = self.within.insert_full((sequence, state));
        self.next.extend(is_new.then_some(next));
        Ok(next_id(index)? | WITHIN)
    }
}
