//! Labelled transition systems: the limits within which they are searched, and the files of CADP and TGV.

mod aut;
mod buckets;
mod budget;
mod graph;
mod lines;
mod system;

pub use aut::*;
pub use buckets::*;
pub use budget::*;
pub use graph::*;
pub use lines::*;
pub use system::*;
