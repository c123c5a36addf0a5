//! A transition system as a tester sees it: each firing is internal, or a chain of steps.

mod boundary;
mod labelled;
mod source;

use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexSet;
use rpoo_ir::{Label, Model, State};
use rpoo_lts::{Budget, Edge, Graph, INTERNAL, LabelId, LabelRules, Limit, StateId};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::boundary::boundary_direction;
pub use self::labelled::labels_without_direction;
pub use self::source::ModelSpace;
use self::{boundary::ModelSource, labelled::GraphSource, source::Source};
use crate::stop::{Meter, next_id};
use crate::{StepId, Steps, Stop};

/// A state of the model, or a moment between two steps of one firing. Dense; the initial state is 0.
pub type PointId = u32;

/// An internal firing, or one step of a firing.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// Means nothing if the link is internal.
    pub step: StepId,
    /// The firing that starts here. Means nothing if the link leaves a point in the middle of one.
    pub label: LabelId,
    pub target: PointId,
}

/// A list of steps, as an index into `Observed::chains`, which holds its first step and the rest.
type Chain = Option<u32>;

#[derive(Clone, Copy, Default)]
struct Point {
    /// In the middle of a firing: the state that it leads to.
    state: StateId,
    /// The internal links come first, from `start` to `visible`.
    start: u32,
    visible: u32,
    end: u32,
    is_unfolded: bool,
    is_within_firing: bool,
}

pub struct Observed<'m> {
    source: Box<dyn Source + 'm>,
    /// Once the source has reached a limit it is not asked again, but what is unfolded stays of use.
    reached: Option<Limit>,
    model: Option<&'m Model>,
    budget: Budget,
    meter: Meter,
    steps: Steps,
    chains: IndexSet<(StepId, Chain), FxBuildHasher>,
    chain_of_label: Vec<Option<Chain>>,
    points: Vec<Point>,
    links: Vec<Link>,
    point_of_state: Vec<PointId>,
    points_within_firings: FxHashMap<(u32, StateId), PointId>,
    /// Reused, so that unfolding a point allocates nothing.
    buffers: (Vec<Edge>, Vec<Link>),
}

const UNSEEN: PointId = PointId::MAX;

impl<'m> Observed<'m> {
    pub const INITIAL: PointId = 0;

    /// A model behind its boundary.
    pub fn of_model(model: &'m Model, space: impl ModelSpace + 'm, rules: LabelRules, budget: &Budget) -> Self {
        Observed::new(Box::new(ModelSource { model, space, rules }), Some(model), budget)
    }

    /// An `.aut` model.
    pub fn of_graph(graph: &'m Graph, rules: LabelRules, budget: &Budget) -> Self {
        Observed::new(Box::new(GraphSource { graph, rules }), None, budget)
    }

    fn new(source: Box<dyn Source + 'm>, model: Option<&'m Model>, budget: &Budget) -> Self {
        Observed {
            source,
            reached: None,
            model,
            budget: budget.clone(),
            meter: Meter::new(budget),
            steps: Steps::new(),
            chains: IndexSet::default(),
            chain_of_label: Vec::new(),
            points: vec![Point::default()],
            links: Vec::new(),
            point_of_state: vec![Observed::INITIAL],
            points_within_firings: FxHashMap::default(),
            buffers: Default::default(),
        }
    }

    pub fn model(&self) -> Option<&'m Model> {
        self.model
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn steps(&self) -> &Steps {
        &self.steps
    }

    pub fn known_points(&self) -> usize {
        self.points.len()
    }

    /// Finds the links of a point, unless that is done.
    #[inline]
    pub fn unfold(&mut self, point: PointId) -> Result<(), Stop> {
        if self.points[point as usize].is_unfolded { Ok(()) } else { self.unfold_state(point) }
    }

    /// Empty until the point is unfolded.
    pub fn internal_links(&self, point: PointId) -> &[Link] {
        let point = &self.points[point as usize];
        &self.links[point.start as usize..point.visible as usize]
    }

    /// Empty until the point is unfolded.
    pub fn visible_links(&self, point: PointId) -> &[Link] {
        let point = &self.points[point as usize];
        &self.links[point.visible as usize..point.end as usize]
    }

    pub fn is_within_firing(&self, point: PointId) -> bool {
        self.points[point as usize].is_within_firing
    }

    /// The state of a model at a point, or after the firing that the point is in. An `.aut` model has none.
    pub fn state(&self, point: PointId) -> Option<State> {
        self.source.state(self.points[point as usize].state)
    }

    /// An `.aut` model has none.
    pub fn firing(&self, label: LabelId) -> Option<&Label> {
        self.source.firing(label)
    }

    /// Before hiding and renaming.
    pub fn label_text(&self, label: LabelId) -> String {
        self.source.label_text(label)
    }

    /// The steps of a firing that has been met.
    pub fn steps_of(&self, label: LabelId) -> Vec<StepId> {
        let entry = |chain: Chain| chain.map(|chain| self.chains[chain as usize]);
        let first = self.chain_of_label[label as usize].and_then(entry);
        std::iter::successors(first, |&(_, rest)| entry(rest)).map(|(step, _)| step).collect()
    }

    pub(crate) fn loops_are_quiescent(&self) -> bool {
        self.source.loops_are_quiescent()
    }

    /// The whole system, with `?` before inputs and `!` before outputs.
    pub fn to_graph(&mut self) -> Result<Graph, Stop> {
        let mut point = 0;
        while (point as usize) < self.points.len() {
            self.unfold(point)?;
            point += 1;
        }
        let marked = |step: &crate::Step| format!("{}{}", if step.is_input() { '?' } else { '!' }, step.unmarked());
        let mut labels: Vec<_> = self.steps.all().iter().map(marked).collect();
        // No link is quiet, so that id is free for the internal ones.
        labels[StepId::QUIET.0 as usize] = INTERNAL.into();
        let edges = (0..point).flat_map(|point| {
            let links = self.internal_links(point).iter().chain(self.visible_links(point));
            links.map(move |link| (point, Edge { label: link.step.0, target: link.target }))
        });
        Ok(Graph::reachable(self.points.len(), edges, &labels))
    }

    fn unfold_state(&mut self, point: PointId) -> Result<(), Stop> {
        let (mut firings, mut links) = std::mem::take(&mut self.buffers);
        firings.clear();
        firings.extend_from_slice(self.firings(self.points[point as usize].state)?);
        // Points within firings come with their link, so they are made before this point's links begin.
        links.clear();
        for firing in &firings {
            links.push(self.link(*firing)?);
        }
        let start = next_id(self.links.len())?;
        self.links.extend(links.iter().filter(|link| link.step == StepId::QUIET));
        let visible = next_id(self.links.len())?;
        self.links.extend(links.iter().filter(|link| link.step != StepId::QUIET));
        let end = next_id(self.links.len())?;
        let point = &mut self.points[point as usize];
        *point = Point { start, visible, end, is_unfolded: true, ..*point };

        let states = self.points.len() - self.points_within_firings.len();
        self.budget.watch.states.store(states as u64, Relaxed);
        self.budget.watch.transitions.store(self.links.len() as u64, Relaxed);
        self.meter.spend(1 + firings.len(), states)?;
        self.buffers = (firings, links);
        Ok(())
    }

    fn firings(&mut self, state: StateId) -> Result<&[Edge], Stop> {
        self.reached.clone().map_or(Ok(()), Err)?;
        self.source.edges(state).inspect_err(|stop| {
            if let Stop::Limit(limit) = stop {
                self.reached = Some(limit.clone());
            }
        })
    }

    fn link(&mut self, Edge { label, target }: Edge) -> Result<Link, Stop> {
        let chain = self.chain(label)?;
        let (step, rest) = chain.map_or((StepId::QUIET, None), |chain| self.chains[chain as usize]);
        Ok(Link { step, label, target: self.point(rest, target)? })
    }

    fn chain(&mut self, label: LabelId) -> Result<Chain, Stop> {
        if let Some(&Some(chain)) = self.chain_of_label.get(label as usize) {
            return Ok(chain);
        }
        let steps = self.source.steps(label)?.into_iter().rev();
        let chain =
            steps.fold(None, |rest, step| Some(self.chains.insert_full((self.steps.intern(step), rest)).0 as u32));
        self.chain_of_label.resize(self.chain_of_label.len().max(label as usize + 1), None);
        self.chain_of_label[label as usize] = Some(chain);
        Ok(chain)
    }

    /// The point from which `steps` lead to `state`.
    fn point(&mut self, steps: Chain, state: StateId) -> Result<PointId, Limit> {
        let Some(chain) = steps else {
            self.point_of_state.resize(self.point_of_state.len().max(state as usize + 1), UNSEEN);
            if self.point_of_state[state as usize] == UNSEEN {
                self.point_of_state[state as usize] = self.add(Point { state, ..Point::default() })?;
            }
            return Ok(self.point_of_state[state as usize]);
        };
        if let Some(&point) = self.points_within_firings.get(&(chain, state)) {
            return Ok(point);
        }
        let (step, rest) = self.chains[chain as usize];
        let link = Link { step, label: LabelId::MAX, target: self.point(rest, state)? };
        let start = next_id(self.links.len())?;
        self.links.push(link);
        let unfolded = Point { is_unfolded: true, is_within_firing: true, ..Point::default() };
        let point = self.add(Point { state, start, visible: start, end: start + 1, ..unfolded })?;
        self.points_within_firings.insert((chain, state), point);
        Ok(point)
    }

    fn add(&mut self, point: Point) -> Result<PointId, Limit> {
        self.points.push(point);
        next_id(self.points.len() - 1)
    }
}
