//! A search that several processes share, and that can be saved and resumed.
//!
//! `net` makes and watches the connections, and `mesh` runs rounds of exchange over them, on timely's `dataflow`.
//! `search` moves one [`rpoo_engine::Partition`] on in step with the others, and `checkpoint` keeps its levels.
//! A run that is saved and not shared is a cluster of one.

mod checkpoint;
mod dataflow;
mod job;
mod mesh;
mod net;
mod search;
mod stop;

use std::path::Path;

use rpoo_engine::{Options, Report, Seat};
use rpoo_ir::Model;

pub use job::Job;
use mesh::Mesh;
pub use net::{Address, Network, new_secret};
pub use stop::Failure;

/// This process among the others. Each has to make the same calls.
pub struct Cluster {
    mesh: Mesh,
    job: Job,
}

/// The same on every process.
pub struct Searched {
    pub report: Report,
    /// By rank: the states that each process met first.
    pub shares: Vec<u64>,
    /// By all processes together.
    pub bytes_sent: u64,
    /// The depth at which it went on from a checkpoint.
    pub resumed_at: Option<u64>,
}

impl Cluster {
    pub fn alone(job: Job) -> Result<Cluster, Failure> {
        Ok(Cluster { mesh: Mesh::new(Seat { rank: 0, ranks: 1 }, vec![None])?, job })
    }

    /// Waits for the others. `note` is told of strangers that are turned away.
    pub fn join(job: Job, network: &Network, note: &dyn Fn(&str)) -> Result<Cluster, Failure> {
        Ok(Cluster { mesh: Mesh::new(network.seat(), net::connect(network, &job, note)?)?, job })
    }

    /// Searches as [`rpoo_engine::search`] does. `checkpoint` is a folder.
    pub fn search(
        &mut self,
        model: &Model,
        options: &Options,
        checkpoint: Option<&Path>,
        note: &dyn Fn(&str),
    ) -> Result<Searched, Failure> {
        search::search(&mut self.mesh, &search::Task { model, job: &self.job, options, checkpoint, note })
    }

    /// Parts from the others once all are ready, and returns the code that rank 0 gave.
    pub fn leave(mut self, code: u8) -> u8 {
        let code = self.mesh.gather(&code).map_or(code, |codes| codes[0]);
        self.mesh.close();
        code
    }
}
