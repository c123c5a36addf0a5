//! An outcome as JSON. The keys are a promise to scripts: add, but never rename.

use rpoo_engine::Goal;
use rpoo_lts::Limit;
use serde_json::{Value as Json, json};

use super::{Found, Outcome, Unhandled};

impl Outcome<'_> {
    pub(crate) fn json(&self) -> Json {
        let report = &self.report;
        let growing = report.growing.iter().map(
            |growth| json!({ "what": growth.what, "size": growth.size, "position": self.model.position(growth.span) }),
        );
        let mut object = json!({
            "states": report.states,
            "transitions": report.transitions,
            "depth": report.depth,
            "complete": report.complete && report.pruned == 0,
            "constraints": self.constraints_as_json(),
            "pruned": report.pruned,
            "findings": self.findings.iter().map(Found::json).collect::<Vec<_>>(),
            "limit": report.limit.as_ref().map(limit_as_json),
            "growing": growing.collect::<Vec<_>>(),
            "compile_s": (self.model.compile_time() + report.compile_time).as_secs_f64(),
            "search_s": report.search_time.as_secs_f64(),
        });
        self.seed.iter().for_each(|&seed| self.add_runs_to(seed, &mut object));
        match self.goal {
            Goal::Explore => {
                object["deadlocks"] = report.deadlocks.into();
                object["violated"] = self.violated().into();
            }
            Goal::Check { .. } => {
                self.add_reductions_to(&mut object);
                object["unfired"] = self.unfired().map(|(name, _)| name).collect();
                object["unhandled"] = self.unhandled.iter().map(Unhandled::json).collect();
            }
        }
        self.further_json.iter().for_each(|(key, value)| object[key] = value.clone());
        object
    }
}

pub fn limit_as_json(limit: &Limit) -> Json {
    let kind = match limit {
        Limit::RandomRuns => "random",
        Limit::States(_) => "states",
        Limit::Memory(_) => "memory",
        Limit::Interrupted => "interrupted",
        Limit::Capacity(_) => "capacity",
        Limit::Peer(_) => "peer",
    };
    json!({ "kind": kind, "message": limit.to_string() })
}
