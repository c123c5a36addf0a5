//! The Aldebaran format, `.aut`: `des (initial, transitions, states)`, then `(from, label, to)` a line.

mod read;
mod write;

pub use read::*;
pub use write::*;
