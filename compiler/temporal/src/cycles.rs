//! Finds a part of the product in which a fair and accepted run can go round for ever.
//!
//! A strongly connected component serves unless it postpones an `until` throughout, or leaves a promise unkept. A weak
//! promise that is unkept rules out all of it. A strong one rules out the nodes that enable it, and the rest is
//! searched again.

use rpoo_lts::{Buckets, Components, Limit};

use crate::automaton::TermId;
use crate::product::{Arrow, NodeId, Product};
use crate::runs::PromiseId;

const RULED_OUT: u32 = 0;

/// Some nodes of a product.
pub struct Region {
    part_of_node: Vec<u32>,
    /// The one nearest to the start.
    pub entry: NodeId,
}

/// What a set of nodes, and some arrows among them, do about the promises.
pub struct Ledger {
    accounts: Vec<Account>,
    /// The promises whose accounts are in use.
    opened: Vec<PromiseId>,
    visits: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Account {
    /// At how many of the visits it was enabled, and at which last.
    enabled: u32,
    last_visit: u32,
    is_settled: bool,
}

impl Region {
    pub fn contains(&self, node: NodeId) -> bool {
        self.part_of_node[node as usize] == self.part_of_node[self.entry as usize]
    }
}

/// Of those that there are, the one nearest to the start.
pub fn fair_region(product: &Product) -> Result<Option<Region>, Limit> {
    let nodes = 0..product.len() as NodeId;
    let mut part_of_node: Vec<u32> = nodes.clone().map(|node| u32::from(!product.arrows(node).is_empty())).collect();
    let mut open: Vec<NodeId> = nodes.filter(|&node| part_of_node[node as usize] != RULED_OUT).collect();
    let (mut ledger, mut entry, mut last_part) = (Ledger::new(product), None::<NodeId>, 1);
    while !open.is_empty() {
        product.runs.budget.check(0)?;
        let components = cyclic_components(product, &part_of_node, &open);
        open.drain(..).for_each(|node| part_of_node[node as usize] = RULED_OUT);
        for members in (0..components.len() as u32).map(|index| components.get(index)) {
            let nearest = members.iter().copied().min().unwrap_or(0);
            if entry.is_some_and(|entry| entry < nearest) {
                continue;
            }
            last_part += 1;
            members.iter().for_each(|&node| part_of_node[node as usize] = last_part);
            let is_inside = |arrow: &&Arrow| part_of_node[arrow.target as usize] == last_part;
            let arrows = members.iter().flat_map(|&node| product.arrows(node)).filter(is_inside);
            if !postponed_throughout(product, arrows.clone()).is_empty() {
                continue;
            }
            ledger.enter(product, members.iter().copied(), arrows);
            let unkept = ledger.unkept(product);
            if unkept.is_empty() {
                entry = Some(nearest);
            } else if unkept.iter().all(|&promise| product.runs.is_strong(promise)) {
                for &node in members {
                    match product.runs.enabled(product.state(node)).any(|it| unkept.binary_search(&it).is_ok()) {
                        true => part_of_node[node as usize] = RULED_OUT,
                        false => open.push(node),
                    }
                }
            }
        }
    }
    Ok(entry.map(|entry| Region { part_of_node, entry }))
}

/// The strongly connected components within each part that have an arrow inside them.
fn cyclic_components(product: &Product, part_of_node: &[u32], roots: &[NodeId]) -> Buckets<NodeId> {
    let (mut components, mut cyclic) = (Components::default(), Buckets::default());
    // A loop on the node itself changes no component, so it stands in for an arrow out of the part.
    let successor = |node: NodeId, nth| {
        let target = product.arrows(node).get(nth).map(|arrow: &Arrow| arrow.target)?;
        Some(if part_of_node[target as usize] == part_of_node[node as usize] { target } else { node })
    };
    for &root in roots {
        components.visit(root, successor, |members| {
            if members.len() > 1 || product.arrows(members[0]).iter().any(|arrow| arrow.target == members[0]) {
                cyclic.push(members.iter().copied());
            }
        });
    }
    cyclic
}

/// The `until`s that each of the arrows postpones.
pub fn postponed_throughout<'a>(product: &Product, mut arrows: impl Iterator<Item = &'a Arrow>) -> Vec<TermId> {
    let Some(first) = arrows.next() else { return product.automaton.untils().collect() };
    let mut untils = product.postponed(first).to_vec();
    while !untils.is_empty()
        && let Some(arrow) = arrows.next()
    {
        untils.retain(|until| product.postponed(arrow).contains(until));
    }
    untils
}

impl Ledger {
    pub fn new(product: &Product) -> Ledger {
        Ledger { accounts: vec![Account::default(); product.runs.promises()], opened: Vec::new(), visits: 0 }
    }

    /// Forgets what was entered before.
    pub fn enter<'a>(
        &mut self,
        product: &Product,
        nodes: impl Iterator<Item = NodeId>,
        arrows: impl Iterator<Item = &'a Arrow>,
    ) {
        self.opened.drain(..).for_each(|promise| self.accounts[promise as usize] = Account::default());
        self.visits = 0;
        if self.accounts.is_empty() {
            return;
        }
        for node in nodes {
            self.visits += 1;
            for promise in product.runs.enabled(product.state(node)) {
                let account = &mut self.accounts[promise as usize];
                self.opened.extend((account.enabled == 0).then_some(promise));
                account.enabled += u32::from(account.last_visit != self.visits);
                account.last_visit = self.visits;
            }
        }
        for &promise in arrows.flat_map(|arrow| product.runs.settled(arrow.label)) {
            let account = &mut self.accounts[promise as usize];
            account.is_settled = account.enabled > 0;
        }
    }

    /// The promises that a run breaks if it repeats just what was entered. Ascending.
    pub fn unkept(&self, product: &Product) -> Vec<PromiseId> {
        let is_unkept = |&promise: &PromiseId| {
            let Account { enabled, is_settled, .. } = self.accounts[promise as usize];
            !is_settled && (enabled == self.visits || product.runs.is_strong(promise))
        };
        let mut unkept: Vec<_> = self.opened.iter().copied().filter(is_unkept).collect();
        unkept.sort_unstable();
        unkept
    }
}
