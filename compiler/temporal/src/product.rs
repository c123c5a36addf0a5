//! The product of the runs with the automaton of those that break a claim, built breadth first.

use std::ops::Range;

use indexmap::IndexSet;
use rpoo_ir::Formula;
use rpoo_lts::{Edge, LabelId, Limit, StateId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::automaton::{Automaton, Stage, TermId};
use crate::runs::{Alphabet, NO_FIRING, Runs};

/// So many stages find their nodes in an array by state. Most claims have no more.
const DENSE_STAGES: usize = 8;
const WORK_BETWEEN_MEASUREMENTS: usize = 1 << 16;
/// What the search for cycles takes for each node.
const BYTES_TO_SEARCH: usize = 32;
const NOWHERE: NodeId = NodeId::MAX;

/// In the order of the search, so a lower one is no further from the start.
pub type NodeId = u32;

#[derive(Clone, Copy)]
pub struct Arrow {
    pub label: LabelId,
    pub target: NodeId,
    postponed: u32,
}

struct Node {
    state: StateId,
    stage: Stage,
    /// The node that led here first, and by which label.
    discoverer: (NodeId, LabelId),
}

pub struct Product<'r> {
    pub runs: &'r Runs<'r>,
    pub automaton: Automaton,
    property: usize,
    alphabet: Alphabet,
    /// By stage and letter: a range of `moves`, each a target and a position in `postponements`.
    known_moves: FxHashMap<(Stage, (u32, u32)), Range<usize>>,
    moves: Vec<(Stage, u32)>,
    postponements: IndexSet<Vec<TermId>, FxBuildHasher>,
    nodes: Vec<Node>,
    dense: [Vec<NodeId>; DENSE_STAGES],
    sparse: FxHashMap<(StateId, Stage), NodeId>,
    /// A node that lies on no accepted cycle keeps no arrows.
    arrows: Vec<Arrow>,
    starts: Vec<usize>,
    unmeasured_work: usize,
}

impl<'r> Product<'r> {
    pub fn new(runs: &'r Runs<'r>, property: usize, claim: &Formula) -> Product<'r> {
        let automaton = Automaton::new(claim, false);
        Product {
            runs,
            alphabet: runs.alphabet(property, automaton.atoms()),
            automaton,
            property,
            known_moves: FxHashMap::default(),
            moves: Vec::new(),
            postponements: IndexSet::default(),
            nodes: Vec::new(),
            dense: Default::default(),
            sparse: FxHashMap::default(),
            arrows: Vec::new(),
            starts: vec![0],
            unmeasured_work: 0,
        }
    }

    /// Stops early at a node after which the claim is broken however the run goes on.
    pub fn build(&mut self) -> Result<Option<NodeId>, Limit> {
        let runs = self.runs;
        let mut broken = self.follow(NOWHERE, Automaton::INITIAL, Edge { label: NO_FIRING, target: 0 }, false)?;
        while let node = self.starts.len() - 1
            && node < self.nodes.len()
            && broken.is_none()
        {
            let Node { state, stage, .. } = self.nodes[node];
            let (stay, keeps_arrows) = ([Edge { label: NO_FIRING, target: state }], !self.automaton.is_passing(stage));
            let edges = Some(runs.edges(state)).filter(|edges| !edges.is_empty()).unwrap_or(&stay);
            for &edge in edges {
                broken = broken.or(self.follow(node as NodeId, stage, edge, keeps_arrows)?);
            }
            self.starts.push(self.arrows.len());
            self.spend(edges.len())?;
        }
        Ok(broken)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn state(&self, node: NodeId) -> StateId {
        self.nodes[node as usize].state
    }

    pub fn arrows(&self, node: NodeId) -> &[Arrow] {
        &self.arrows[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    /// Ascending.
    pub fn postponed(&self, arrow: &Arrow) -> &[TermId] {
        &self.postponements[arrow.postponed as usize]
    }

    /// A shortest way from the start.
    pub fn way_to(&self, mut node: NodeId) -> Vec<Edge> {
        let mut way = Vec::new();
        while let Node { state, discoverer: (from, label), .. } = self.nodes[node as usize]
            && from != NOWHERE
        {
            way.push(Edge { label, target: state });
            node = from;
        }
        way.reverse();
        way
    }

    #[inline]
    fn follow(&mut self, from: NodeId, stage: Stage, edge: Edge, keeps_arrows: bool) -> Result<Option<NodeId>, Limit> {
        if !self.runs.is_known(edge.target) {
            return Ok(None);
        }
        let key = (stage, self.runs.letter(&self.alphabet, edge));
        let moves = match self.known_moves.get(&key) {
            Some(moves) => moves.clone(),
            None => self.learn_moves(key, edge)?,
        };
        for index in moves {
            let (stage, postponed) = self.moves[index];
            let target = self.node(Node { state: edge.target, stage, discoverer: (from, edge.label) });
            if stage == Automaton::FULFILLED {
                return Ok(Some(target));
            } else if keeps_arrows {
                self.arrows.push(Arrow { label: edge.label, target, postponed });
            }
        }
        Ok(None)
    }

    #[cold]
    fn learn_moves(&mut self, key: (Stage, (u32, u32)), moment: Edge) -> Result<Range<usize>, Limit> {
        let start = self.moves.len();
        for made in self.automaton.moves(key.0, &|atom| self.runs.holds(self.property, atom, moment))? {
            self.moves.push((made.target, self.postponements.insert_full(made.postponed).0 as u32));
        }
        self.known_moves.insert(key, start..self.moves.len());
        self.spend(64 * (1 + self.moves.len() - start))?;
        Ok(start..self.moves.len())
    }

    #[inline]
    fn node(&mut self, node: Node) -> NodeId {
        let id = match self.dense.get_mut(node.stage as usize) {
            Some(by_state) => {
                by_state.resize(self.runs.unfolded(), NOWHERE);
                &mut by_state[node.state as usize]
            }
            None => self.sparse.entry((node.state, node.stage)).or_insert(NOWHERE),
        };
        if *id == NOWHERE {
            *id = self.nodes.len() as NodeId;
            self.nodes.push(node);
        }
        *id
    }

    #[inline]
    fn spend(&mut self, work: usize) -> Result<(), Limit> {
        self.unmeasured_work += work;
        if self.unmeasured_work < WORK_BETWEEN_MEASUREMENTS {
            return Ok(());
        }
        self.unmeasured_work = 0;
        if self.nodes.len() > 1 << 31 {
            return Err(Limit::Capacity("the product of the model and a temporal formula has over 2^31 states".into()));
        }
        self.runs.budget.check(0)?;
        self.runs.budget.reserve(self.nodes.len() * BYTES_TO_SEARCH)
    }
}
