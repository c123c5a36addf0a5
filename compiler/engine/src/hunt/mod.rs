//! Work beside the exhaustive search, which looks far ahead of it for something to report.

mod hook;

pub(crate) use hook::Hunters;
pub use hook::{Hunter, Standing};
