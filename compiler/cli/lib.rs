//! Checks concurrent designs written in the rpoo language.
//!
//! ```
//! use rpoo::{Model, Settings, Verdict};
//!
//! let model = Model::load("examples/philosophers.rpoo", &[("N", "3")])?;
//! let outcome = model.check(&Settings::default());
//! assert_eq!(outcome.verdict(), Verdict::Holds, "{outcome}");
//! # Ok::<(), rpoo::Error>(())
//! ```

mod cluster;
mod commands;
mod console;
mod coverage;
mod error;
mod files;
mod flags;
mod graph;
mod lsp;
mod memory;
mod model;
pub mod monitor;
mod outcome;
mod pictures;
mod pnml;
mod render;
mod report;
mod running;
mod settings;
mod stack;
mod story;
mod testing;
mod tgv;
mod verdict;
mod watcher;

#[doc(hidden)]
pub use commands::run_command_line;
pub use error::Error;
pub use model::Model;
pub use outcome::Outcome;
pub use rpoo_adapter as adapter;
pub use running::{TestResults, Tests};
pub use settings::Settings;
pub use verdict::Verdict;
