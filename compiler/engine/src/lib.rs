//! The state-space search of rpoo.
//!
//! [`search`] visits every state, in parallel and level by level. [`Space`] unfolds a model on demand, with labels.
//! [`simulate`] makes random runs. All keep states packed, and widen their layout when a value outgrows it.
//! A [`Partition`] is one process's part of a search that several share.

mod compiled;
mod estimate;
mod explain;
mod hunt;
mod report;
mod search;
mod simulate;
mod space;
mod stepper;
mod store;

pub use hunt::{Hunter, Standing};
pub use report::*;
pub use rpoo_jit::Extents;
pub use rpoo_reduce::Cell;
pub use search::partition::{Chunk, Packed, Partition, Suspect, Tally, estimate_extents};
pub use search::{search, search_with};
pub use simulate::{RandomRuns, simulate};
pub use space::Space;
pub use store::{Parcel, Seat};
