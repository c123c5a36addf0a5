//! Checks concurrent designs written in the rpoo language.

mod commands;
mod console;
mod error;
mod files;
mod flags;
mod memory;
mod pnml;
mod render;
mod stack;
mod verdict;
mod watcher;

#[doc(hidden)]
pub use commands::run_command_line;
pub use error::Error;
pub use verdict::Verdict;
