//! Why a shared search does not go on.

use std::time::Duration;

use rpoo_lts::Limit;
use serde::{Deserialize, Serialize};

/// There is no report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The call is wrong, or does not suit a peer or a checkpoint.
    Refused(String),
    Incomplete(Limit),
}

/// What one process tells the others in place of its next message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stop {
    Refused(String),
    States(u64),
    Memory(u64),
    Interrupted,
    Capacity(String),
    Time(Duration),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Stop {
        match limit {
            Limit::States(states) => Stop::States(states),
            Limit::Memory(bytes) => Stop::Memory(bytes),
            Limit::Time(time) => Stop::Time(time),
            Limit::Interrupted => Stop::Interrupted,
            other => Stop::Capacity(other.to_string()),
        }
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::Incomplete(match stop {
            Stop::Refused(reason) => return Failure::Refused(reason),
            Stop::States(states) => Limit::States(states),
            Stop::Memory(bytes) => Limit::Memory(bytes),
            Stop::Time(time) => Limit::Time(time),
            Stop::Interrupted => Limit::Interrupted,
            Stop::Capacity(reason) => Limit::Capacity(reason),
        })
    }
}
