//! Tools for those who write models: the formatter.

mod format;
mod syntax;

pub use format::{Refusal, format};
