//! What is known of a run so far: which definitions its slots hold, and which requirements it has met.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Demand, Mark, Requirement, RequirementId, Site, Slot};

type SlotId = u32;
type SiteId = u32;

/// A slot and the site of a definition that it holds, or [`MET`] and a requirement.
pub type Fact = (SlotId, u32);
const MET: SlotId = SlotId::MAX;

/// Ascending. Most firings change nothing, and then share their facts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts(Rc<[Fact]>);

/// How the facts of several runs are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// What is true of every run.
    Sure,
    /// What is true of some run.
    Possible,
}

/// A [`Mark`] in numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Meet(RequirementId),
    Define(SlotId, SiteId),
    Clear(SlotId),
    Use(SlotId, Option<SiteId>),
    Copy(SlotId, SlotId),
}

/// Numbers the sites and slots, and knows which requirements are still wanted. Facts that lead to no wanted
/// requirement are not kept.
#[derive(Default)]
pub struct Rules {
    sites: IndexSet<Site, FxBuildHasher>,
    slots: IndexSet<Slot, FxBuildHasher>,
    reached: FxHashMap<Site, RequirementId>,
    flows: FxHashMap<(SiteId, Option<SiteId>), RequirementId>,
    /// By requirement.
    definitions: Vec<Option<SiteId>>,
    is_wanted: Vec<bool>,
    wanted: usize,
    /// By site: how many wanted requirements start there.
    wanted_flows: Vec<u32>,
}

impl Facts {
    pub fn all(&self) -> &[Fact] {
        &self.0
    }

    pub fn met(&self) -> impl Iterator<Item = RequirementId> {
        self.0[held(&self.0, MET)].iter().map(|&(_, requirement)| requirement)
    }

    pub fn only_met(&self) -> Facts {
        Facts(self.0[held(&self.0, MET)].into())
    }

    /// Whether that changes them.
    fn join(&mut self, other: &Facts, certainty: Certainty) -> bool {
        if self == other {
            return false;
        }
        let mut joined = self.0.to_vec();
        match certainty {
            Certainty::Sure => joined.retain(|fact| other.0.binary_search(fact).is_ok()),
            Certainty::Possible => {
                joined.extend_from_slice(&other.0);
                joined.sort();
                joined.dedup();
            }
        }
        let is_changed = joined.len() != self.0.len();
        if is_changed {
            self.0 = joined.into();
        }
        is_changed
    }

    /// Adds the facts of one more run to those of the runs so far, if there are any. Whether that changes them.
    pub fn join_into(self, known: &mut Option<Facts>, certainty: Certainty) -> bool {
        match known {
            Some(known) => known.join(&self, certainty),
            None => known.replace(self).is_none(),
        }
    }
}

impl Rules {
    pub fn new(requirements: &[Requirement]) -> Self {
        let mut rules = Rules::default();
        for (id, requirement) in (0..).zip(requirements) {
            let definition = match requirement.demand {
                Demand::Reach(site) => {
                    rules.reached.insert(site, id);
                    None
                }
                Demand::Flow { definition, usage } => {
                    let mut number = |site| rules.sites.insert_full(site).0 as SiteId;
                    let (definition, usage) = (number(definition), usage.map(number));
                    rules.flows.insert((definition, usage), id);
                    Some(definition)
                }
            };
            rules.definitions.push(definition);
        }
        rules
    }

    /// `None` if the mark can matter to no requirement.
    pub fn translate(&mut self, mark: Mark) -> Option<Operation> {
        let site = |site| self.sites.get_index_of(&site).map(|id| id as SiteId);
        let mut slot = |slot| self.slots.insert_full(slot).0 as SlotId;
        Some(match mark {
            Mark::Reach(at) => Operation::Meet(*self.reached.get(&at)?),
            Mark::Define(defined, at) => Operation::Define(slot(defined), site(at)?),
            Mark::Clear(cleared) => Operation::Clear(slot(cleared)),
            Mark::Use(used, at) => Operation::Use(slot(used), site(at)),
            Mark::Copy(from, to) => Operation::Copy(slot(from), slot(to)),
        })
    }

    pub fn want_only(&mut self, wanted: impl IntoIterator<Item = RequirementId>) {
        (self.is_wanted, self.wanted) = (vec![false; self.definitions.len()], 0);
        self.wanted_flows = vec![0; self.sites.len()];
        for requirement in wanted {
            self.is_wanted[requirement as usize] = true;
            self.wanted += 1;
            if let Some(definition) = self.definitions[requirement as usize] {
                self.wanted_flows[definition as usize] += 1;
            }
        }
    }

    pub fn stop_wanting(&mut self, requirement: RequirementId) {
        if std::mem::take(&mut self.is_wanted[requirement as usize]) {
            self.wanted -= 1;
            if let Some(definition) = self.definitions[requirement as usize] {
                self.wanted_flows[definition as usize] -= 1;
            }
        }
    }

    pub fn wants_nothing(&self) -> bool {
        self.wanted == 0
    }

    /// The facts after a firing.
    pub fn apply(&self, operations: &[Operation], before: &Facts) -> Facts {
        if operations.is_empty() && before.0.iter().all(|&fact| self.matters(fact)) {
            return before.clone();
        }
        let mut facts = before.0.to_vec();
        operations.iter().for_each(|&operation| self.operate(operation, &mut facts));
        facts.retain(|&fact| self.matters(fact));
        if *facts == *before.0 { before.clone() } else { Facts(facts.into()) }
    }

    fn matters(&self, (slot, value): Fact) -> bool {
        if slot == MET { self.is_wanted[value as usize] } else { self.wanted_flows[value as usize] > 0 }
    }

    fn operate(&self, operation: Operation, facts: &mut Vec<Fact>) {
        match operation {
            Operation::Meet(requirement) => insert(facts, (MET, requirement)),
            Operation::Define(slot, site) => insert(facts, (slot, site)),
            Operation::Clear(slot) => drop(facts.drain(held(facts, slot))),
            // What is met goes to the end, so the definitions stay where they are.
            Operation::Use(slot, site) => {
                for position in held(facts, slot) {
                    let definition = facts[position].1;
                    for &requirement in [site, None].iter().filter_map(|&usage| self.flows.get(&(definition, usage))) {
                        insert(facts, (MET, requirement));
                    }
                }
            }
            Operation::Copy(from, to) => {
                let copies: Vec<_> = facts[held(facts, from)].iter().map(|&(_, site)| (to, site)).collect();
                facts.splice(held(facts, to), copies);
            }
        }
    }
}

/// Where the definitions that a slot holds are.
fn held(facts: &[Fact], slot: SlotId) -> std::ops::Range<usize> {
    facts.partition_point(|fact| fact.0 < slot)..facts.partition_point(|fact| fact.0 <= slot)
}

fn insert(facts: &mut Vec<Fact>, fact: Fact) {
    if let Err(position) = facts.binary_search(&fact) {
        facts.insert(position, fact);
    }
}
