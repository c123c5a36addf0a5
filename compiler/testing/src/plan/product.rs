//! The product of the suspension automaton and a goal, without the inputs that a tester must not give.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::stop::{Meter, next_id};
use crate::{Belief, Goal, Move, Progress, Stage, StepId, Stop, Suspension};

/// Dense. The first three stand for no pair of a belief and a stage.
pub type NodeId = u32;

pub const PASS: NodeId = 0;
pub const REFUSED: NodeId = 1;
/// Stands for a belief that had too many points to be worked out. It is never expanded.
pub const POSTPONED: NodeId = 2;
pub const FIRST_NODE: NodeId = 3;

/// How many points a belief may have before it is postponed.
const PATIENCE: usize = 1 << 20;
/// Where one belief had no end in sight, many have none.
const LOST_PATIENCE: usize = 1 << 12;

#[derive(Clone, Copy)]
pub struct Arrow {
    pub step: StepId,
    pub is_input: bool,
    pub target: NodeId,
}

struct Node {
    belief: Belief,
    stage: Stage,
    arrows: Option<Range<u32>>,
}

pub struct Product<'g> {
    pub goal: Box<dyn Goal + 'g>,
    /// A measure of the work so far, which does not depend on what the automaton knew already.
    pub work: u64,
    nodes: Vec<Node>,
    ids: FxHashMap<(Belief, Stage), NodeId>,
    arrows: Vec<Arrow>,
    /// `None` once nothing is postponed any more.
    patience: Option<usize>,
    postponing: Vec<NodeId>,
    meter: Meter,
    moves: Vec<Move>,
}

impl<'g> Product<'g> {
    pub fn new(goal: Box<dyn Goal + 'g>, automaton: &Suspension) -> Self {
        let verdict = |arrows| Node { belief: Belief(0), stage: Stage(0), arrows };
        Product {
            goal,
            work: 0,
            nodes: vec![verdict(Some(0..0)), verdict(Some(0..0)), verdict(None)],
            ids: FxHashMap::default(),
            arrows: Vec::new(),
            patience: Some(PATIENCE),
            postponing: Vec::new(),
            meter: Meter::new(automaton.observed().budget()),
            moves: Vec::new(),
        }
    }

    pub fn start(&mut self, automaton: &mut Suspension) -> Result<NodeId, Stop> {
        match self.goal.start(automaton)? {
            Progress::Accepted => Ok(PASS),
            Progress::Refused => Ok(REFUSED),
            Progress::At(stage) => {
                let belief = automaton.initial()?;
                self.node(automaton, belief, stage)
            }
        }
    }

    pub fn node(&mut self, automaton: &Suspension, belief: Belief, stage: Stage) -> Result<NodeId, Stop> {
        let fresh = next_id(self.nodes.len())?;
        let id = *self.ids.entry((belief, stage)).or_insert(fresh);
        if id == fresh {
            self.nodes.push(Node { belief, stage, arrows: None });
            self.work += automaton.points(belief).len() as u64;
        }
        Ok(id)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn pair(&self, node: NodeId) -> (Belief, Stage) {
        let node = &self.nodes[node as usize];
        (node.belief, node.stage)
    }

    pub fn merit(&self, node: NodeId) -> u64 {
        self.goal.merit(self.pair(node).1)
    }

    pub fn is_expanded(&self, node: NodeId) -> bool {
        self.nodes[node as usize].arrows.is_some()
    }

    /// Empty until the node is expanded.
    pub fn arrows(&self, node: NodeId) -> &[Arrow] {
        let range = self.nodes[node as usize].arrows.as_ref();
        range.map_or(&[], |range| &self.arrows[range.start as usize..range.end as usize])
    }

    /// Postpones nothing from now on, and forgets the arrows of the nodes that have. False if there are none.
    pub fn stop_postponing(&mut self) -> bool {
        self.patience = None;
        self.postponing.iter().for_each(|&node| self.nodes[node as usize].arrows = None);
        !std::mem::take(&mut self.postponing).is_empty()
    }

    pub fn expand(&mut self, automaton: &mut Suspension, node: NodeId) -> Result<(), Stop> {
        if self.is_expanded(node) {
            return Ok(());
        }
        let (belief, stage) = self.pair(node);
        let mut moves = std::mem::take(&mut self.moves);
        moves.clear();
        moves.extend(automaton.moves(belief)?.iter().filter(|allowed| allowed.is_safe));
        let start = next_id(self.arrows.len())?;
        for &taken in &moves {
            let target = self.target(automaton, stage, taken)?;
            self.arrows.push(Arrow { step: taken.step, is_input: taken.is_input, target });
            self.postponing.extend((target == POSTPONED).then_some(node));
        }
        self.nodes[node as usize].arrows = Some(start..next_id(self.arrows.len())?);
        self.work += moves.len() as u64;
        self.meter.spend(moves.len(), self.ids.len())?;
        self.moves = moves;
        Ok(())
    }

    fn target(&mut self, automaton: &mut Suspension, stage: Stage, taken: Move) -> Result<NodeId, Stop> {
        let stage = match self.goal.advance(automaton, stage, taken.step)? {
            Progress::Accepted => return Ok(PASS),
            Progress::Refused => return Ok(REFUSED),
            Progress::At(stage) => stage,
        };
        let Some(patience) = self.patience else {
            let belief = automaton.target(taken)?;
            return self.node(automaton, belief, stage);
        };
        // Half of a limit on states is kept for the other ways.
        let max_states = automaton.observed().budget().max_states;
        let patience = max_states.map_or(patience, |max| patience.min((max / 2) as usize));
        if let Some(belief) = automaton.target_within(taken, patience)? {
            return self.node(automaton, belief, stage);
        }
        self.work += patience as u64;
        self.patience = Some(LOST_PATIENCE.min(patience / 16 + 1));
        Ok(POSTPONED)
    }
}
