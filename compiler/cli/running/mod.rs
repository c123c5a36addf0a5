//! Testing a real program: what `rpoo test` and [`crate::Model::test`] share.

mod campaign;
mod library;
mod link;
mod results;
mod suite;

pub use self::campaign::{Campaign, DEFAULT_STEPS, TraceFile};
pub use self::library::Tests;
pub use self::link::{Incoming, Launcher, connect, kill_program};
pub use self::results::TestResults;
pub use self::suite::Suite;
