//! All that a monitor has learnt, as data from which it can go on.

use serde::{Deserialize, Serialize};

use crate::chain::EdgeId;
use crate::counts::Counts;
use crate::monitor::Progress;
use crate::tally::Tally;
use crate::{Chain, Monitor, Rules};

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// The [`fingerprint`] of the states, edges and labels. Weights and properties may change.
    model: u64,
    rules: Rules,
    progress: Progress,
    counts: SavedCounts,
    /// Without it, any of the counts may be those of mismatched runs.
    mismatched: Option<Mismatched>,
    /// The numbered lines of a run in JSON Lines that has not ended.
    open_run: Option<Vec<(u64, String)>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedCounts {
    Totals(Totals),
    /// The edges of each run in the window.
    Window(Vec<Box<[EdgeId]>>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mismatched {
    /// The totals without them.
    Others(Totals),
    /// Their positions in the window, ascending.
    Positions(Vec<usize>),
}

#[derive(Serialize, Deserialize)]
struct Totals {
    runs: u64,
    taken: Vec<(EdgeId, u64)>,
}

impl Checkpoint {
    /// Changes whenever an older checkpoint would be misread, as when edges are numbered in another way.
    pub const VERSION: u64 = 1;
}

impl Monitor {
    pub fn checkpoint(&self) -> Checkpoint {
        let Counts { all, matched, recent, .. } = &self.counts;
        let (counts, mismatched) = if self.rules.window.is_some() {
            let positions = (0..recent.len()).filter(|&position| recent[position].is_mismatched);
            let runs = recent.iter().map(|run| run.edges.clone());
            (SavedCounts::Window(runs.collect()), Some(Mismatched::Positions(positions.collect())))
        } else {
            (SavedCounts::Totals(Totals::of(all)), matched.as_ref().map(Totals::of).map(Mismatched::Others))
        };
        Checkpoint {
            model: self.chain.fingerprint(),
            rules: self.rules,
            progress: self.progress.clone(),
            counts,
            mismatched,
            open_run: self.dialogue.open_lines(),
        }
    }

    /// For a monitor that has read nothing. The error says what is wrong with the checkpoint.
    pub fn resume(&mut self, checkpoint: Checkpoint) -> Result<(), &'static str> {
        if checkpoint.model != self.chain.fingerprint() {
            return Err("it was written for a model with other states or transitions");
        }
        if checkpoint.rules != self.rules {
            return Err("it was written with another --window or --mismatch");
        }
        self.progress = checkpoint.progress;
        let restored = match (checkpoint.counts, self.rules.window) {
            (SavedCounts::Totals(totals), None) => self.restore_totals(&totals, checkpoint.mismatched),
            (SavedCounts::Window(runs), Some(_)) => self.restore_window(&runs, checkpoint.mismatched),
            _ => None,
        };
        restored.ok_or("it is damaged")?;
        if let Some(lines) = &checkpoint.open_run {
            self.dialogue.reopen(&self.chain, lines);
        }
        Ok(())
    }

    fn restore_totals(&mut self, totals: &Totals, mismatched: Option<Mismatched>) -> Option<()> {
        let Monitor { chain, counts, progress, .. } = self;
        counts.all = totals.tally(chain)?;
        counts.mismatched = progress.mismatched_runs;
        counts.matched = match mismatched {
            Some(Mismatched::Others(totals)) => Some(totals.tally(chain)?),
            Some(Mismatched::Positions(_)) => return None,
            None => {
                let runs = totals.runs.min(progress.runs.checked_sub(progress.mismatched_runs)?);
                (counts.mismatched > 0).then(|| Tally { runs, ..counts.all.clone() })
            }
        };
        Some(())
    }

    fn restore_window(&mut self, runs: &[Box<[EdgeId]>], mismatched: Option<Mismatched>) -> Option<()> {
        let positions = match mismatched {
            Some(Mismatched::Positions(positions)) => positions,
            Some(Mismatched::Others(_)) => return None,
            // They may be the newest runs, which stay in the window longest.
            None => (runs.len().saturating_sub(self.progress.mismatched_runs as usize)..runs.len()).collect(),
        };
        for (position, run) in runs.iter().enumerate() {
            self.chain.is_way(run).then_some(())?;
            self.counts.add(&self.chain, run, positions.binary_search(&position).is_ok());
        }
        Some(())
    }
}

impl Totals {
    fn of(tally: &Tally) -> Totals {
        let taken = (0..).zip(&tally.taken).map(|(edge, &count)| (edge, count as u64));
        Totals { runs: tally.runs, taken: taken.filter(|&(_, count)| count > 0).collect() }
    }

    fn tally(&self, chain: &Chain) -> Option<Tally> {
        let mut tally = Tally { runs: self.runs, ..Tally::new(chain) };
        for &(edge, count) in &self.taken {
            *tally.taken.get_mut(edge as usize)? = count as f64;
        }
        for state in chain.states() {
            tally.departures[state as usize] = tally.taken[chain.edges.range(state)].iter().sum::<f64>() as u64;
        }
        Some(tally)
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
