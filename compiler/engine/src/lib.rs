//! The state-space search of rpoo.
//!
//! [`search`] visits every state, in parallel and level by level. [`Space`] unfolds a model on demand, with labels.
//! Both keep states packed, and widen their layout when a value outgrows it.

mod compiled;
mod estimate;
mod explain;
mod report;
mod search;
mod space;
mod stepper;
mod store;

pub use report::*;
pub use search::search;
pub use space::Space;
