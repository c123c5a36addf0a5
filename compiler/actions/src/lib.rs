//! The properties of coordinated atomic actions, as observers that know nothing of the coordinator.
//!
//! `event` reads the protocol from messages, and `observer` judges a sequence of events. `search` runs the observers
//! beside every run of a model, and `log` beside the log of a real system. `story` puts events into words, and `situation` states.

mod contract;
mod event;
mod log;
mod observer;
mod search;
mod situation;
mod story;

pub use log::{LogJudge, Logged};
pub use observer::Breach;
pub use search::observe;
pub use situation::situation;
pub use story::{statement_of, tell};
