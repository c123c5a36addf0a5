//! All that a monitor has learnt, as data from which it can go on.

use serde::{Deserialize, Serialize};

use crate::chain::EdgeId;
use crate::monitor::Progress;
use crate::tally::Tally;
use crate::{Chain, Monitor, Rules};

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// The [`fingerprint`] of the states, edges and labels. Weights and properties may change.
    model: u64,
    rules: Rules,
    progress: Progress,
    counts: Counts,
    /// The numbered lines of a run in JSON Lines that has not ended.
    open_run: Option<Vec<(u64, String)>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Counts {
    Totals {
        runs: u64,
        taken: Vec<(EdgeId, u64)>,
    },
    /// The edges of each run in the window.
    Window(Vec<Box<[EdgeId]>>),
}

impl Checkpoint {
    /// Changes whenever an older checkpoint would be misread, as when edges are numbered in another way.
    pub const VERSION: u64 = 1;
}

impl Monitor {
    pub fn checkpoint(&self) -> Checkpoint {
        let counts = if self.rules.window.is_some() {
            Counts::Window(self.tally.recent.iter().cloned().collect())
        } else {
            let taken = (0..).zip(&self.tally.taken).map(|(edge, &count)| (edge, count as u64));
            Counts::Totals { runs: self.tally.runs, taken: taken.filter(|&(_, count)| count > 0).collect() }
        };
        let (model, progress) = (self.chain.fingerprint(), self.progress.clone());
        Checkpoint { model, rules: self.rules, progress, counts, open_run: self.dialogue.open_lines() }
    }

    /// For a monitor that has read nothing. The error says what is wrong with the checkpoint.
    pub fn resume(&mut self, checkpoint: Checkpoint) -> Result<(), &'static str> {
        const DAMAGED: &str = "it is damaged";
        if checkpoint.model != self.chain.fingerprint() {
            return Err("it was written for a model with other states or transitions");
        }
        if checkpoint.rules != self.rules {
            return Err("it was written with another --window or --mismatch");
        }
        match (checkpoint.counts, self.rules.window) {
            (Counts::Totals { runs, taken }, None) => self.tally.restore(&self.chain, runs, &taken).ok_or(DAMAGED)?,
            (Counts::Window(runs), Some(_)) if runs.iter().all(|run| self.chain.is_way(run)) => {
                runs.iter().for_each(|run| self.tally.add(&self.chain, run));
            }
            _ => return Err(DAMAGED),
        }
        if let Some(lines) = &checkpoint.open_run {
            self.dialogue.reopen(&self.chain, lines);
        }
        self.progress = checkpoint.progress;
        Ok(())
    }
}

impl Tally {
    fn restore(&mut self, chain: &Chain, runs: u64, taken: &[(EdgeId, u64)]) -> Option<()> {
        for &(edge, count) in taken {
            *self.taken.get_mut(edge as usize)? = count as f64;
        }
        for state in chain.states() {
            self.departures[state as usize] = self.taken[chain.edges.range(state)].iter().sum::<f64>() as u64;
        }
        self.runs = runs;
        Some(())
    }
}

impl Chain {
    fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| {
            let edges = self
                .states()
                .flat_map(|state| self.edges.get(state).iter().map(move |edge| [state, edge.label, edge.target]));
            let numbers = edges.flatten().chain([self.initial]).flat_map(u32::to_le_bytes);
            fingerprint(numbers.chain(self.labels.iter().flat_map(|label| label.text.bytes().chain([0]))))
        })
    }

    fn is_way(&self, edges: &[EdgeId]) -> bool {
        let step = |state, edge: &EdgeId| self.edges_of(state).contains(edge).then(|| self.target(*edge));
        edges.iter().try_fold(self.initial, step).is_some()
    }
}

/// FNV-1a. Unlike the hashes of tables, it stays the same between releases and machines.
pub fn fingerprint(bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
