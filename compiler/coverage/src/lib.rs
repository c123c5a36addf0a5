//! Coverage criteria, and small test suites that meet them.
//!
//! A [`Criterion`] lists [`Requirement`]s and puts [`Mark`]s on firings. All else is the same for every criterion:
//!
//! 1. `marking` attaches the marks to the links of the observed system, as it unfolds.
//! 2. `survey` spreads them over all runs, which tells the feasible requirements from the others.
//! 3. `knowledge` spreads them over the runs that look like one trace. A test covers what *all* of those meet.
//! 4. `search` finds the nearest steps that meet one more requirement, and [`Coverage`] joins such legs into tests.

mod coverage;
mod criteria;
mod criterion;
mod effort;
mod facts;
mod knowledge;
mod marking;
mod search;
mod survey;
mod tracker;

pub use coverage::{Coverage, Reason, Status, Test};
pub use criteria::{CRITERIA, NamedCriterion};
pub use criterion::*;
pub use effort::out_of_effort;

/// An index into the requirements of a [`Coverage`].
pub type RequirementId = u32;
