//! The state-space search of rpoo.

mod report;

pub use report::*;
