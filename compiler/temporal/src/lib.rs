//! Linear temporal logic under fairness, and "always reachable".
//!
//! `runs` unfolds a model without reductions, and notes which atoms hold and which fair transitions fire.
//! `automaton` reads the runs that break a claim, and `product` runs it beside the model. `cycles` finds a fair
//! component of that product, and `lasso` a short loop in it. `reach` decides "always reachable".
//! `judge` puts these together for `check`, and `purpose` turns a property into the goal of a test.

mod aims;
mod automaton;
mod claims;
mod cycles;
mod instrument;
mod judge;
mod lasso;
mod product;
mod purpose;
mod reach;
mod runs;

pub use judge::judge;
pub use purpose::PropertyPurpose;
