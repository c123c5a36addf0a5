//! Makes chains and their properties from the files that the monitor takes.

mod configuration;
mod graph;
mod lotus;
mod model;
mod states;
mod written;

pub use self::configuration::Configuration;
pub use self::graph::chain_of_aut;
pub use self::lotus::chain_of_lotus;
pub use self::model::{LoadError, chain_of_model};
pub use self::states::resolve;
pub use self::written::{WrittenProperty, parse_property};
