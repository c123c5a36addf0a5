//! Computes the value of a property, and judges it.

use std::cmp::Ordering;

use rpoo_ir::Comparison;
use rpoo_lts::{Budget, Limit, StateId};
use serde::{Deserialize, Serialize};

use crate::solve::{self, Question, Role, Solution};
use crate::tally::Estimated;
use crate::{Chain, Property, confidence};

/// A value this close to its bound is equal to it, so that rounding cannot make 1 run in 5 less than 0.2.
/// It is relative to the distance of the bound from 0 or 1, so comparisons with those stay exact.
const EQUAL_WITHIN: f64 = 1e-9;

/// The value of a property, and its verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    pub name: String,
    /// With several states to start from, that of the one that is worst for the property.
    pub value: f64,
    pub holds: bool,
    /// Such as `< 0.2`.
    pub requirement: String,
    /// The runs behind the value.
    pub runs: u64,
    /// At 95 % confidence. There is none without a run.
    pub interval: Option<[f64; 2]>,
}

/// A property, ready to be solved again and again.
pub(crate) struct Goal {
    pub property: Property,
    roles: Vec<Role>,
}

pub(crate) struct Judgement {
    solution: Solution,
    source: StateId,
    pub holds: bool,
}

impl Goal {
    pub fn new(chain: &Chain, property: Property) -> Goal {
        let mut roles = vec![Role::Open; chain.state_count()];
        property.avoiding.iter().flatten().for_each(|&state| roles[state as usize] = Role::Avoided);
        property.target.iter().for_each(|&state| roles[state as usize] = Role::Target);
        Goal { property, roles }
    }

    pub fn judge(&self, chain: Estimated, budget: &Budget) -> Result<Judgement, Limit> {
        let Property { comparison, bound, .. } = self.property;
        let sources = self.property.from.as_deref().unwrap_or(std::slice::from_ref(&chain.chain.initial));
        let question = Question { roles: &self.roles, sources, scale: if bound > 0.0 { bound } else { 1.0 } };
        let solution = match self.property.within {
            Some(steps) => solve::reach_within(chain, question, steps, budget)?,
            None => solve::reach(chain, question, budget)?,
        };
        let badness = |state: &StateId| badness(solution.values[*state as usize], comparison, bound);
        let source = sources.iter().copied().max_by(|a, b| badness(a).total_cmp(&badness(b)));
        let source = source.expect("loading refuses a property without a state to start from");
        let holds = comparison.accepts(compare(solution.values[source as usize], solution.error, bound));
        Ok(Judgement { solution, source, holds })
    }

    pub fn estimate(&self, chain: Estimated, judgement: &Judgement) -> Estimate {
        Estimate {
            name: self.property.name.clone(),
            value: judgement.solution.values[judgement.source as usize],
            holds: judgement.holds,
            requirement: format!("{} {}", self.property.comparison, self.property.bound),
            runs: chain.tally.runs,
            interval: confidence::interval(chain, &judgement.solution, judgement.source),
        }
    }
}

/// Grows towards the values that break the comparison.
fn badness(value: f64, comparison: Comparison, bound: f64) -> f64 {
    match comparison {
        Comparison::Less | Comparison::LessOrEqual => value,
        Comparison::Greater | Comparison::GreaterOrEqual => -value,
        Comparison::Equal => (value - bound).abs(),
        Comparison::NotEqual => -(value - bound).abs(),
    }
}

fn compare(value: f64, error: f64, bound: f64) -> Ordering {
    let room = bound.min(1.0 - bound);
    let slack = if room > 0.0 { EQUAL_WITHIN * room + 2.0 * bound * (error + 4.0 * f64::EPSILON) } else { 0.0 };
    if (value - bound).abs() <= slack { Ordering::Equal } else { value.total_cmp(&bound) }
}
