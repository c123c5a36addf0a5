//! Putting the interchangeable objects of a state in an order that does not depend on their names.
//!
//! This is colour refinement. Where it cannot tell objects apart that differ, their old order stays, so two
//! symmetric states may both be kept. That costs states and never a result.

use rpoo_ir::ObjectId;

use super::naming::{blend, mix};

/// Enough to untie sixteen groups of objects that mention each other.
const MOST_ROUNDS: usize = 32;

/// The **members** of all cells, numbered cell by cell.
pub struct Ranking {
    members: Vec<Member>,
    /// A member, one that it mentions, and where.
    edges: Vec<(usize, usize, u64)>,
    /// By cell, with unused names last, and then by colour.
    order: Vec<(u32, u64, u32)>,
    positions: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Member {
    cell: u32,
    colour: u64,
    neighbours: u64,
    /// It is alive or mentioned. Other names count for nothing, so the room that a layout has for them does not.
    is_used: bool,
    has_edge: bool,
}

impl Ranking {
    /// Takes the cell of each member, ascending.
    pub fn new(cells: impl Iterator<Item = usize>) -> Ranking {
        let members = Vec::from_iter(cells.map(|cell| Member { cell: cell as u32, ..Member::default() }));
        Ranking { positions: vec![0; members.len()], members, edges: Vec::new(), order: Vec::new() }
    }

    /// Starts on another state.
    #[inline]
    pub fn clear(&mut self) {
        self.members.iter_mut().for_each(|member| *member = Member { cell: member.cell, ..Member::default() });
        self.edges.clear();
    }

    /// A live member, with its [`super::Description`].
    #[inline]
    pub fn add_member(&mut self, member: usize, own: u64, mentions: &[(usize, u64)]) {
        self.mark(member, own);
        for &(other, place) in mentions {
            if other == member {
                self.mark(member, place);
            } else {
                self.edges.push((member, other, place));
                (self.members[member].has_edge, self.members[other].has_edge) = (true, true);
                self.members[other].is_used = true;
            }
        }
    }

    /// A live object that keeps its name.
    #[inline]
    pub fn add_bystander(&mut self, name: ObjectId, mentions: &[(usize, u64)]) {
        let name = mix(name);
        mentions.iter().for_each(|&(member, place)| self.mark(member, blend(place, name)));
    }

    /// For each member, the member whose name it should take, as of the last [`Self::rank`].
    pub fn positions(&self) -> &[usize] {
        &self.positions
    }

    pub fn rank(&mut self) {
        let mut colours_before = 0;
        self.sort();
        for _ in 0..if self.edges.is_empty() { 0 } else { MOST_ROUNDS } {
            let classes = || self.order.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
            let mut ties = classes().filter(|class| class.len() > 1).flatten().map(|entry| entry.2 as usize);
            let Some(tied) = ties.find(|member| self.members[*member].has_edge) else { break };
            let colours = classes().count();
            if std::mem::replace(&mut colours_before, colours) == colours {
                // Nothing tells the tied ones apart, so any of them may come first.
                self.mark(tied, 1);
            }
            self.refine();
            self.sort();
        }
        self.order.iter().enumerate().for_each(|(position, entry)| self.positions[entry.2 as usize] = position);
    }

    #[inline]
    fn mark(&mut self, member: usize, hash: u64) {
        let member = &mut self.members[member];
        (member.colour, member.is_used) = (member.colour.wrapping_add(hash), true);
    }

    fn refine(&mut self) {
        for &(from, to, place) in &self.edges {
            for (member, neighbour, direction) in [(from, to, place), (to, from, !place)] {
                let hash = blend(self.members[neighbour].colour, direction);
                self.members[member].neighbours = self.members[member].neighbours.wrapping_add(hash);
            }
        }
        for member in self.members.iter_mut().filter(|member| member.has_edge) {
            member.colour = blend(member.colour, std::mem::take(&mut member.neighbours));
        }
    }

    fn sort(&mut self) {
        let entry = |(index, it): (u32, &Member)| (2 * it.cell + u32::from(!it.is_used), it.colour, index);
        self.order.clear();
        self.order.extend((0..).zip(&self.members).map(entry));
        self.order.sort_unstable();
    }
}
