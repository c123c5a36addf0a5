//! Work beside the exhaustive search, which looks far ahead of it for something to report.

mod distance;
mod hook;
mod safety;

pub use distance::distance;
pub(crate) use hook::Hunters;
pub use hook::{Hunter, Standing};
pub use safety::SafetyHunter;
