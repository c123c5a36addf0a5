//! Runs the observers beside every run of a model: a breadth-first search of the product of the two.
//!
//! The observers are no part of the model's states, so they change no count and can block no firing.

use std::time::Instant;

use indexmap::IndexSet;
use rpoo_engine::{Finding, FindingKind, Halt, Options, Report, Space};
use rpoo_ir::Model;
use rpoo_lts::{Components, Edge, LabelId, Limit, StateId, TransitionSystem};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::event::{Event, in_order};
use crate::observer::{Breach, Due, Observers, Watch};

const NODES_BETWEEN_MEASUREMENTS: usize = 1 << 14;
/// What the tables of the product may take for each node when they next grow.
const BYTES_TO_GROW: usize = 48;

type NodeId = u32;
/// The view that a label leads to, and the contracts that fall due on the way.
type Move = (u32, Box<[Due]>);

struct Product<'m> {
    model: &'m Model,
    options: &'m Options,
    space: Space<'m>,
    observers: Observers<'m>,
    /// By label.
    events: Vec<Vec<Event>>,
    watches: IndexSet<Watch, FxBuildHasher>,
    /// The states of all observers together, as positions in `watches`.
    views: IndexSet<Box<[u32]>, FxBuildHasher>,
    /// By view and label.
    moves: FxHashMap<(u32, LabelId), Move>,
    /// A state and a view, in the order of the search.
    nodes: IndexSet<(StateId, u32), FxBuildHasher>,
    /// By node: the one that led to it first, and by which label.
    discoverers: Vec<(NodeId, LabelId)>,
    /// The targets of the edges of each expanded node, and where those of each begin.
    targets: Vec<NodeId>,
    starts: Vec<usize>,
}

/// A breach, the node at which it is found, and the firing from there that commits it.
struct Found(Breach, NodeId, Option<Edge>);

/// Completes the report of a `check` with the properties of the model's actions. A breach takes the place of any
/// finding that is no nearer, since that is likely to follow from it.
pub fn observe(model: &Model, options: &Options, allow_deadlock: bool, report: &mut Report) {
    if model.atomic.actions.is_empty() || report.limit.as_ref().is_some_and(|limit| !matches!(limit, Limit::States(_)))
    {
        return;
    }
    keep_unfired_statements(model, report);
    let stopped_by = report.findings.first().filter(|finding| !matches!(finding.kind, FindingKind::Unreachable(_)));
    let depth = stopped_by.map(|finding| finding.trace.as_ref().map_or(0, Vec::len));
    let started = Instant::now();
    let finding = Space::constrained(model, options).and_then(|space| {
        let mut product = Product::new(model, options, space);
        let found = product.search(depth, allow_deadlock)?;
        Ok(found.map(|found| product.finding(found)))
    });
    match finding {
        Ok(Some(finding)) => (report.findings, report.limit) = (vec![finding], None),
        Err(Halt::Limit(limit)) if depth.is_none() => (report.complete, report.limit) = (false, Some(limit)),
        Err(Halt::Fault(finding)) if depth.is_none() => report.findings = vec![*finding],
        _ => {}
    }
    report.search_time += started.elapsed();
}

/// The protocol provides for more than one model needs, so only a statement that never runs deserves a warning.
fn keep_unfired_statements(model: &Model, report: &mut Report) {
    let unfired = report.unfired.clone();
    report.unfired.retain(|&(class, index)| {
        let transitions = &model.class(class).transitions;
        let mut twins = (0..transitions.len()).filter(|&twin| transitions[twin].span == transitions[index].span);
        !model.serves_protocol(class, index)
            && twins.all(|twin| model.serves_protocol(class, twin) || unfired.contains(&(class, twin)))
    });
}

impl<'m> Product<'m> {
    fn new(model: &'m Model, options: &'m Options, space: Space<'m>) -> Self {
        let mut product = Product {
            model,
            options,
            space,
            observers: Observers::new(model),
            events: Vec::new(),
            watches: IndexSet::default(),
            views: IndexSet::default(),
            moves: FxHashMap::default(),
            nodes: IndexSet::default(),
            discoverers: vec![(0, 0)],
            targets: Vec::new(),
            starts: vec![0],
        };
        let view = product.store_view();
        product.nodes.insert((Space::INITIAL, view));
        product
    }

    /// With `max_depth`, it looks only for a breach that so many firings reach.
    fn search(&mut self, max_depth: Option<usize>, allow_deadlock: bool) -> Result<Option<Found>, Halt> {
        let (mut depth, mut level_end, mut edges) = (0, 1, Vec::new());
        while let node = self.starts.len() - 1
            && node < self.nodes.len()
        {
            if node == level_end {
                (depth, level_end) = (depth + 1, self.nodes.len());
            }
            if node % NODES_BETWEEN_MEASUREMENTS == 0 {
                self.options.budget.reserve(self.nodes.len() * BYTES_TO_GROW)?;
            }
            let (state, view) = self.nodes[node];
            self.space.edges(state)?.clone_into(&mut edges);
            if edges.is_empty()
                && !allow_deadlock
                && !self.space.is_pruned(state)
                && let Some(breach) = self.load_view(view).ignored_exception()
            {
                return Ok(Some(Found(breach, node as NodeId, None)));
            }
            for &edge in edges.iter().filter(|_| Some(depth) != max_depth) {
                match self.follow(view, edge) {
                    Ok(view) => self.link(node as NodeId, edge, view),
                    Err(breach) => return Ok(Some(Found(breach, node as NodeId, Some(edge)))),
                }
            }
            self.starts.push(self.targets.len());
        }
        Ok(if max_depth.is_none() { self.endless_action(allow_deadlock) } else { None })
    }

    fn link(&mut self, from: NodeId, edge: Edge, view: u32) {
        let (target, is_new) = self.nodes.insert_full((edge.target, view));
        self.discoverers.extend(is_new.then_some((from, edge.label)));
        self.targets.push(target as NodeId);
    }

    /// The view after a firing.
    fn follow(&mut self, view: u32, edge: Edge) -> Result<u32, Breach> {
        let model = self.model;
        while self.events.len() <= edge.label as usize {
            let messages = in_order(model, self.space.label(self.events.len() as LabelId));
            self.events.push(messages.into_iter().filter_map(|(_, event)| event).collect());
        }
        if self.events[edge.label as usize].is_empty() {
            return Ok(view);
        }
        if !self.moves.contains_key(&(view, edge.label)) {
            self.load_view(view);
            self.events[edge.label as usize].iter().try_for_each(|event| self.observers.see(event))?;
            let due = self.observers.due.drain(..).filter(|due| due.contracts(model).next().is_some()).collect();
            let next = self.store_view();
            self.moves.insert((view, edge.label), (next, due));
        }
        let (next, due) = &self.moves[&(view, edge.label)];
        for due in due {
            let state = due.with_old_values(model, self.space.state(edge.target));
            due.contracts(model)
                .try_for_each(|it| due.judge(model, it, rpoo_interp::holds(model, &state, &it.property)))?;
        }
        Ok(*next)
    }

    fn load_view(&mut self, view: u32) -> &Observers<'m> {
        for (watch, &stored) in self.observers.watches.iter_mut().zip(&self.views[view as usize]) {
            if *watch != self.watches[stored as usize] {
                *watch = self.watches[stored as usize].clone();
            }
        }
        &self.observers
    }

    fn store_view(&mut self) -> u32 {
        let number =
            |watch| self.watches.get_index_of(watch).unwrap_or_else(|| self.watches.insert_full(Watch::clone(watch)).0);
        let view = self.observers.watches.iter().map(number).map(|position| position as u32).collect();
        self.views.insert_full(view).0 as u32
    }

    /// An action cannot end from some state exactly if it owes its end throughout a component that no edge leaves.
    fn endless_action(&mut self, allow_deadlock: bool) -> Option<Found> {
        let successors = |node: NodeId| &self.targets[self.starts[node as usize]..self.starts[node as usize + 1]];
        let (mut is_in_earlier, mut traps) = (vec![false; self.nodes.len()], Vec::new());
        Components::default().visit(
            0,
            |node, nth| successors(node).get(nth).copied(),
            |members| {
                let is_closed =
                    members.iter().flat_map(|&node| successors(node)).all(|&next| !is_in_earlier[next as usize]);
                let is_pruned = self.space.is_pruned(self.nodes[members[0] as usize].0);
                if is_closed && !is_pruned && !(allow_deadlock && successors(members[0]).is_empty()) {
                    traps.push(members.to_vec());
                }
                members.iter().for_each(|&node| is_in_earlier[node as usize] = true);
            },
        );
        traps.iter_mut().for_each(|members| members.sort_unstable());
        traps.sort_unstable();
        traps.into_iter().find_map(|members| {
            let mut owing: Vec<usize> = (0..self.model.atomic.actions.len()).collect();
            // The nearest member comes last, so that its view is the one that is left.
            for &node in members.iter().rev() {
                let observers = self.load_view(self.nodes[node as usize].1);
                owing.retain(|&action| observers.owes_end(action));
            }
            let innermost = owing.into_iter().max_by_key(|&action| (self.observers.is_running(action), action))?;
            Some(Found(self.observers.never_ends(innermost), members[0], None))
        })
    }

    fn finding(&self, Found(breach, mut node, last): Found) -> Finding {
        let mut edges = Vec::from_iter(last);
        while node != 0 {
            let (from, label) = self.discoverers[node as usize];
            edges.push(Edge { label, target: self.nodes[node as usize].0 });
            node = from;
        }
        edges.reverse();
        let steps = self.space.steps_along(&edges);
        let Breach { kind, property, message, span } = breach;
        Finding { kind: FindingKind::Observed { kind, name: property, message, span }, trace: Some(steps) }
    }
}
