//! Some nodes of the product, numbered in the order in which they were chosen.

use std::ops::Deref;

use super::product::NodeId;

const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub struct Nodes {
    order: Vec<NodeId>,
    /// By node.
    numbers: Vec<u32>,
}

impl Nodes {
    /// Whether it is new.
    pub fn insert(&mut self, node: NodeId) -> bool {
        let is_new = self.number(node).is_none();
        if is_new {
            self.numbers.resize(self.numbers.len().max(node as usize + 1), ABSENT);
            self.numbers[node as usize] = self.order.len() as u32;
            self.order.push(node);
        }
        is_new
    }

    pub fn number(&self, node: NodeId) -> Option<u32> {
        self.numbers.get(node as usize).copied().filter(|&number| number != ABSENT)
    }
}

impl Deref for Nodes {
    type Target = [NodeId];

    fn deref(&self) -> &[NodeId] {
        &self.order
    }
}

impl Extend<NodeId> for Nodes {
    fn extend<I: IntoIterator<Item = NodeId>>(&mut self, nodes: I) {
        nodes.into_iter().for_each(|node| _ = self.insert(node));
    }
}

impl FromIterator<NodeId> for Nodes {
    fn from_iter<I: IntoIterator<Item = NodeId>>(nodes: I) -> Self {
        let mut all = Nodes::default();
        all.extend(nodes);
        all
    }
}
