//! A short run that breaks a claim.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rpoo_engine::{Ending, Neglected};
use rpoo_ir::Formula;
use rpoo_lts::{Edge, Limit, TransitionSystem};
use rustc_hash::FxBuildHasher;

use crate::cycles::{Ledger, Region, fair_region, postponed_throughout};
use crate::product::{Arrow, NodeId, Product};
use crate::runs::{NO_FIRING, Runs};

/// Looking for detours takes time in the square of a cycle's length.
const LONGEST_TIDIED: usize = 1000;

/// The firings of a run that breaks the claim, among the states that are known, and how it goes on after them.
pub fn counterexample(runs: &Runs, property: usize, claim: &Formula) -> Result<Option<(Vec<Edge>, Ending)>, Limit> {
    let mut product = Product::new(runs, property, claim);
    let (mut stem, mut cycle) = match product.build()? {
        Some(broken) => (product.way_to(broken), Vec::new()),
        None => {
            let Some(region) = fair_region(&product)? else { return Ok(None) };
            let edge = |arrow: Arrow| Edge { label: arrow.label, target: product.state(arrow.target) };
            let cycle = without_detours(&product, region.entry, fair_cycle(&product, &region)?);
            (product.way_to(region.entry), cycle.into_iter().map(edge).collect())
        }
    };
    if let Some(stop) = stem.iter().chain(&cycle).position(|edge| edge.label == NO_FIRING) {
        stem.truncate(stop);
        return Ok(Some((stem, Ending::Stops)));
    } else if cycle.is_empty() {
        return Ok(Some((stem, Ending::Open)));
    }
    tighten(&mut stem, &mut cycle);
    let ending = Ending::Loop { start: stem.len(), neglected: neglected(runs, &cycle) };
    Ok(Some(([stem, cycle].concat(), ending)))
}

/// Goes to the nearest arrow that pays one of its debts until it has none, and then back.
fn fair_cycle(product: &Product, region: &Region) -> Result<Vec<Arrow>, Limit> {
    let (runs, mut ledger, mut cycle) = (product.runs, Ledger::new(product), Vec::<Arrow>::new());
    loop {
        runs.budget.check(0)?;
        let at = cycle.last().map_or(region.entry, |arrow| arrow.target);
        ledger.enter(product, cycle.iter().map(|arrow| arrow.target).chain([region.entry]), cycle.iter());
        let (untils, promises) = (postponed_throughout(product, cycle.iter()), ledger.unkept(product));
        let pays = |arrow: &Arrow| {
            let disables = |promise| !runs.enabled(product.state(arrow.target)).any(|enabled| enabled == promise);
            untils.iter().any(|until| !product.postponed(arrow).contains(until))
                || promises
                    .iter()
                    .any(|&it| runs.settled(arrow.label).contains(&it) || !runs.is_strong(it) && disables(it))
        };
        cycle.extend(match untils.is_empty() && promises.is_empty() {
            true if at == region.entry && !cycle.is_empty() => return Ok(cycle),
            true => shortest_way(product, region, at, |arrow| arrow.target == region.entry),
            false => shortest_way(product, region, at, pays),
        });
    }
}

/// Leaves out each round trip within the cycle without which it still has no debt.
fn without_detours(product: &Product, entry: NodeId, mut cycle: Vec<Arrow>) -> Vec<Arrow> {
    let (mut ledger, mut start) = (Ledger::new(product), 0);
    while start < cycle.len() && cycle.len() <= LONGEST_TIDIED {
        let at = start.checked_sub(1).map_or(entry, |last| cycle[last].target);
        let back = (start..cycle.len()).find(|&position| cycle[position].target == at);
        let is_sound = |rest: &Vec<Arrow>| {
            ledger.enter(product, rest.iter().map(|arrow| arrow.target), rest.iter());
            !rest.is_empty()
                && postponed_throughout(product, rest.iter()).is_empty()
                && ledger.unkept(product).is_empty()
        };
        match back.map(|back| [&cycle[..start], &cycle[back + 1..]].concat()).filter(is_sound) {
            Some(rest) => cycle = rest,
            None => start += 1,
        }
    }
    cycle
}

/// Within the region, up to and with an arrow that is wanted.
fn shortest_way(product: &Product, region: &Region, from: NodeId, is_wanted: impl Fn(&Arrow) -> bool) -> Vec<Arrow> {
    // Each node that was met, with the position of the one before it and the arrow from there.
    let mut met: IndexMap<NodeId, Option<(usize, Arrow)>, FxBuildHasher> = IndexMap::from_iter([(from, None)]);
    for position in 0.. {
        let (&node, _) = met.get_index(position).expect("a fair region pays every debt");
        for arrow in product.arrows(node).iter().filter(|arrow| region.contains(arrow.target)) {
            if is_wanted(arrow) {
                let back = std::iter::successors(Some((position, *arrow)), |&(before, _)| met[before]);
                let mut way: Vec<Arrow> = back.map(|(_, arrow)| arrow).collect();
                way.reverse();
                return way;
            }
            met.entry(arrow.target).or_insert(Some((position, *arrow)));
        }
    }
    unreachable!("the positions never run out")
}

/// Writes the same endless run with the shortest loop, entered as early as it can be.
fn tighten(stem: &mut Vec<Edge>, cycle: &mut Vec<Edge>) {
    let repeats =
        |&period: &usize| cycle.len().is_multiple_of(period) && cycle[period..] == cycle[..cycle.len() - period];
    cycle.truncate((1..cycle.len()).find(repeats).unwrap_or(cycle.len()));
    // From the last backwards, each with the state that it leaves.
    let sources = stem.iter().rev().skip(1).map(|edge| edge.target).chain([0]);
    let round = || cycle.iter().rev().cycle();
    let pairs = stem.iter().rev().zip(sources).zip(round().zip(round().skip(1).map(|edge| edge.target)));
    let shared = pairs.take_while(|(in_stem, in_cycle)| in_stem == in_cycle).count();
    stem.truncate(stem.len() - shared);
    let turn = shared % cycle.len();
    cycle.rotate_right(turn);
}

/// The transitions that could start a firing somewhere on the loop, and never do.
fn neglected(runs: &Runs, cycle: &[Edge]) -> Vec<Neglected> {
    let initiator = |edge: &Edge| (runs.space.label(edge.label).object, runs.space.label(edge.label).transition);
    let mut enabling: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (position, state) in cycle.iter().map(|edge| edge.target).enumerate() {
        runs.edges(state).iter().for_each(|edge| enabling.entry(initiator(edge)).or_default().push(position));
    }
    cycle.iter().for_each(|edge| _ = enabling.remove(&initiator(edge)));
    // Nobody wants to rely on a crash or a loss.
    enabling.retain(|&(object, transition), _| {
        let transition = &runs.model.class(runs.model.class_of(object)).transitions[transition];
        !transition.is_loss() && transition.name != "crash"
    });
    let each = enabling.into_iter().map(|((object, transition), mut visits)| {
        visits.dedup();
        Neglected { object, transition, is_always_enabled: visits.len() == cycle.len() }
    });
    each.collect()
}
