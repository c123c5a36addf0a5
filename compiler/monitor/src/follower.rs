//! Follows the events of a run through a chain, and finds the edges that it took.
//!
//! Where the model is nondeterministic, all explanations are kept, best first, and the end of the run picks one.
//! At the first event where two differ, the better one has fewer silent edges, or else the earlier edge.
//! A step between two such lists is computed once, so an event usually costs one table lookup.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rpoo_ir::ObjectId;
use rpoo_lts::{Budget, Limit, StateId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Chain;
use crate::chain::EdgeId;
use crate::log::{Actions, Symbol};

/// Between runs, the tables are emptied if they have more entries than this.
const MAX_REMEMBERED: usize = 1 << 20;
/// How many edges are looked at to say what was expected.
const MAX_LOOKAHEAD: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Position {
    At(StateId),
    /// On an edge, with this many of its actions seen.
    Along(EdgeId, u32),
}

/// An index into [`Follower::trails`]; `None` is no edge at all.
type Trail = Option<u32>;

/// The edges of a state, sorted by an event that can begin them. `None` takes a silent edge.
type Openings = Box<[(Option<Symbol>, EdgeId)]>;

/// What one event does to a frontier.
struct Step {
    frontier: u32,
    /// For each position of the new frontier: its index in the old one, and the edges in between.
    origins: Box<[(u32, Trail)]>,
}

#[derive(Default)]
pub(crate) struct Follower {
    /// Lists of the positions that a run may be in. The first is the initial state.
    frontiers: IndexSet<Box<[Position]>, FxBuildHasher>,
    steps: Vec<Step>,
    step_ids: FxHashMap<(u32, Symbol), Option<u32>>,
    /// The last edge of each trail, and the trail before it.
    trails: Vec<(EdgeId, Trail)>,
    openings: FxHashMap<StateId, Openings>,
    /// By frontier.
    lasting: FxHashMap<u32, Option<Vec<ObjectId>>>,
    remembered: usize,
    unmeasured: usize,
    /// The frontier and the steps of the current run.
    current: u32,
    history: Vec<u32>,
}

/// A frontier in the making.
#[derive(Default)]
struct Arrivals {
    positions: IndexSet<Position, FxBuildHasher>,
    origins: Vec<(u32, Trail)>,
    searched: FxHashSet<StateId>,
}

impl Follower {
    pub fn begin_run(&mut self, chain: &Chain) {
        if self.frontiers.is_empty() || self.remembered > MAX_REMEMBERED {
            *self = Follower { openings: std::mem::take(&mut self.openings), ..Follower::default() };
            self.frontiers.insert([Position::At(chain.initial)].into());
        }
        self.current = 0;
        self.history.clear();
    }

    /// Whether the model allows the event here. If not, nothing changes.
    pub fn take(&mut self, chain: &Chain, event: Symbol, budget: &Budget) -> Result<bool, Limit> {
        let Some(step) = self.step(chain, event, budget)? else { return Ok(false) };
        self.history.push(step);
        self.current = self.steps[step as usize].frontier;
        Ok(true)
    }

    /// The edges of the best explanation, in order. An edge whose last action has not come is not among them.
    pub fn edges_taken(&self, edges: &mut Vec<EdgeId>) {
        let frontier = &self.frontiers[self.current as usize];
        let mut index = frontier.iter().position(|position| matches!(position, Position::At(_))).unwrap_or(0);
        edges.clear();
        for &step in self.history.iter().rev() {
            let (origin, mut trail) = self.steps[step as usize].origins[index];
            while let Some((edge, before)) = trail.map(|trail| self.trails[trail as usize]) {
                edges.push(edge);
                trail = before;
            }
            index = origin as usize;
        }
        edges.reverse();
    }

    /// Some of the events that the model allows here, nearest first. Silent edges are named if there are no others.
    pub fn expected(&self, chain: &Chain) -> IndexSet<Symbol> {
        let (mut events, mut silent) = (IndexSet::new(), IndexSet::new());
        for &position in self.frontiers[self.current as usize].iter().take(MAX_LOOKAHEAD) {
            if let Position::Along(edge, seen) = position {
                events.insert(chain.label(edge).actions[seen as usize][0]);
            }
        }
        let states = self.nearby(chain, MAX_LOOKAHEAD).into_iter();
        for label in states.flat_map(|state| chain.edges_of(state)).take(MAX_LOOKAHEAD).map(|edge| chain.label(edge)) {
            let name = label.actions.first().unwrap_or(&label.names).first().copied();
            (if label.is_silent { &mut silent } else { &mut events }).extend(name);
        }
        if events.is_empty() { silent } else { events }
    }

    /// Whether only silent edges can follow.
    pub fn is_at_end(&self, chain: &Chain) -> bool {
        let is_at_rest = |position: &Position| matches!(position, Position::At(_));
        let mut edges = self.nearby(chain, usize::MAX).into_iter().flat_map(|state| chain.edges_of(state));
        self.frontiers[self.current as usize].iter().all(is_at_rest) && edges.all(|edge| chain.label(edge).is_silent)
    }

    /// The made objects that are surely alive until the next event. `None` in the middle of a firing.
    pub fn lasting(&mut self, chain: &Chain, actions: &Actions) -> Option<&[ObjectId]> {
        if !self.lasting.contains_key(&self.current) {
            self.lasting.insert(self.current, actions.alive_in_all(self.nearby(chain, usize::MAX)));
        }
        self.lasting[&self.current].as_deref()
    }

    /// About `limit` of the states that the run may be in, or may come to silently, nearest first.
    fn nearby(&self, chain: &Chain, limit: usize) -> IndexSet<StateId> {
        let at_rest = self.frontiers[self.current as usize].iter().filter_map(|position| match position {
            Position::At(state) => Some(*state),
            Position::Along(..) => None,
        });
        let (mut states, mut searched): (IndexSet<_>, _) = (at_rest.take(limit).collect(), 0);
        while let Some(&state) = states.get_index(searched).filter(|_| states.len() < limit) {
            let silent = chain.edges_of(state).take(limit).filter(|&edge| chain.label(edge).is_silent);
            states.extend(silent.map(|edge| chain.target(edge)));
            searched += 1;
        }
        states
    }

    /// Whether [`Self::take`] would succeed.
    pub fn allows(&mut self, chain: &Chain, event: Symbol, budget: &Budget) -> Result<bool, Limit> {
        Ok(self.step(chain, event, budget)?.is_some())
    }

    fn step(&mut self, chain: &Chain, event: Symbol, budget: &Budget) -> Result<Option<u32>, Limit> {
        match self.step_ids.get(&(self.current, event)) {
            Some(&step) => Ok(step),
            None => self.learn(chain, event, budget),
        }
    }

    fn learn(&mut self, chain: &Chain, event: Symbol, budget: &Budget) -> Result<Option<u32>, Limit> {
        let mut arrivals = Arrivals::default();
        for (origin, position) in (0..).zip(self.frontiers[self.current as usize].clone()) {
            match position {
                Position::At(state) => self.search(chain, state, event, origin, &mut arrivals),
                Position::Along(edge, seen) if chain.label(edge).actions[seen as usize].contains(&event) => {
                    self.arrive(after_actions(chain, edge, seen + 1), edge, (origin, None), &mut arrivals);
                }
                Position::Along(..) => {}
            }
        }
        self.account(1 + arrivals.searched.len() + arrivals.origins.len(), budget)?;
        let step = (!arrivals.origins.is_empty()).then(|| {
            let frontier = self.frontiers.insert_full(arrivals.positions.into_iter().collect()).0 as u32;
            self.steps.push(Step { frontier, origins: arrivals.origins.into() });
            self.steps.len() as u32 - 1
        });
        self.step_ids.insert((self.current, event), step);
        Ok(step)
    }

    /// Goes breadth first along silent edges, and takes the event wherever it can.
    fn search(&mut self, chain: &Chain, start: StateId, event: Symbol, origin: u32, arrivals: &mut Arrivals) {
        let mut queue = VecDeque::from_iter(arrivals.searched.insert(start).then_some((start, None)));
        while let Some((state, trail)) = queue.pop_front() {
            for edge in self.opened_by(chain, state, Some(event)) {
                let label = chain.label(edge);
                if label.actions.first().is_some_and(|action| action.contains(&event)) {
                    self.arrive(after_actions(chain, edge, 1), edge, (origin, trail), arrivals);
                }
                if label.names.contains(&event) {
                    self.arrive(Position::At(chain.target(edge)), edge, (origin, trail), arrivals);
                }
            }
            for edge in self.opened_by(chain, state, None) {
                if arrivals.searched.insert(chain.target(edge)) {
                    queue.push_back((chain.target(edge), self.extend(trail, edge)));
                }
            }
        }
    }

    fn arrive(&mut self, position: Position, edge: EdgeId, (origin, trail): (u32, Trail), arrivals: &mut Arrivals) {
        if arrivals.positions.insert(position) {
            let is_finished = matches!(position, Position::At(_));
            arrivals.origins.push((origin, if is_finished { self.extend(trail, edge) } else { trail }));
        }
    }

    fn extend(&mut self, trail: Trail, edge: EdgeId) -> Trail {
        self.trails.push((edge, trail));
        Some(self.trails.len() as u32 - 1)
    }

    fn opened_by(&mut self, chain: &Chain, state: StateId, event: Option<Symbol>) -> Vec<EdgeId> {
        let openings = self.openings.entry(state).or_insert_with(|| openings(chain, state));
        let from_first = &openings[openings.partition_point(|&(opener, _)| opener < event)..];
        from_first.iter().take_while(|&&(opener, _)| opener == event).map(|&(_, edge)| edge).collect()
    }

    fn account(&mut self, entries: usize, budget: &Budget) -> Result<(), Limit> {
        self.remembered += entries;
        self.unmeasured += entries;
        if self.remembered > i32::MAX as usize {
            return Err(Limit::Capacity("a run has too many explanations in the model".into()));
        }
        if self.unmeasured > MAX_REMEMBERED {
            self.unmeasured = 0;
            budget.reserve(self.remembered * size_of::<Step>())?;
        }
        budget.check(0)
    }
}

fn after_actions(chain: &Chain, edge: EdgeId, seen: u32) -> Position {
    let is_finished = seen as usize == chain.label(edge).actions.len();
    if is_finished { Position::At(chain.target(edge)) } else { Position::Along(edge, seen) }
}

fn openings(chain: &Chain, state: StateId) -> Openings {
    let mut openings = Vec::new();
    for edge in chain.edges_of(state) {
        let label = chain.label(edge);
        let events = label.names.iter().chain(label.actions.first().into_iter().flatten());
        openings.extend(events.map(|&event| (Some(event), edge)).chain(label.is_silent.then_some((None, edge))));
    }
    openings.sort_unstable();
    openings.dedup();
    openings.into()
}
