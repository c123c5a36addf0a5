//! Labelled transition systems, and the limits within which they are searched.

mod budget;
mod system;

pub use budget::*;
pub use system::*;
