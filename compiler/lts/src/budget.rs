//! Limits on a search, and its link to whoever watches it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Why a search stopped before it had an answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("the limit of {0} states was reached")]
    States(u64),
    #[error("the memory limit of {} MiB was reached", .0 >> 20)]
    Memory(u64),
    #[error("random runs found nothing, but they do not see every state")]
    RandomRuns,
    #[error("the run was interrupted")]
    Interrupted,
    /// A fixed limit of rpoo itself, in words.
    #[error("{0}")]
    Capacity(String),
    /// Another process of a cluster is lost, or never came.
    #[error("{0}")]
    Peer(String),
}

/// The default has no limits. Clones share their `watch`.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    pub max_states: Option<u64>,
    /// In bytes, for the whole process.
    pub max_memory: Option<u64>,
    pub watch: Arc<Watch>,
}

/// Shared between a search and another thread, which shows its progress and may interrupt it.
#[derive(Debug, Default)]
pub struct Watch {
    pub interrupted: AtomicBool,
    pub states: AtomicU64,
    pub transitions: AtomicU64,
    pub depth: AtomicU64,
}

impl Budget {
    /// Fails if the run is interrupted or `states` is over the limit. Cheap enough for every step.
    pub fn check(&self, states: u64) -> Result<(), Limit> {
        match self.max_states {
            _ if self.watch.interrupted.load(Relaxed) => Err(Limit::Interrupted),
            Some(max) if states > max => Err(Limit::States(max)),
            _ => Ok(()),
        }
    }

    /// Fails unless the process can take `bytes` more. It costs a system call, so ask before a large
    /// allocation or once in thousands of steps.
    pub fn reserve(&self, bytes: usize) -> Result<(), Limit> {
        let Some(max) = self.max_memory else { return Ok(()) };
        let used = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        if used.saturating_add(bytes) as u64 > max { Err(Limit::Memory(max)) } else { Ok(()) }
    }
}
