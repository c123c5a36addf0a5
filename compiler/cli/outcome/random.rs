//! The outcome of `check --random`.

use rpoo_engine::{Goal, Options, RandomRuns};
use rpoo_ir::PropertyKind;
use serde_json::Value as Json;

use super::{Found, Outcome};
use crate::Model;
use crate::console::counted;
use crate::story::abridge;

impl<'a> Outcome<'a> {
    pub(crate) fn simulate(model: &'a Model, plan: RandomRuns, options: &Options) -> Outcome<'a> {
        let mut report = rpoo_engine::simulate(model.ir(), plan, options);
        let found = |finding| Found { is_shortest: false, ..Found::new(model, finding) };
        let findings = report.findings.drain(..).map(found).collect();
        let goal = Goal::Check { allow_deadlock: plan.allow_deadlock };
        Outcome {
            model,
            goal,
            report,
            findings,
            unhandled: Vec::new(),
            further_json: Vec::new(),
            seed: Some(plan.seed),
        }
    }

    pub(super) fn count_runs(&self, seed: u64) -> String {
        let (runs, firings) = (counted(self.runs(), "random run"), counted(self.report.transitions, "firing"));
        format!("{runs} with seed {seed}, {firings} (depth {}, {:.2} s)", self.report.depth, self.seconds())
    }

    /// Lines about the properties that the runs say nothing of.
    pub(super) fn left_open(&self) -> Vec<String> {
        let unreached = self.unreached().into_iter().map(|name| format!("No run reached `{name}`."));
        let unjudged = self.unjudged().into_iter().map(|name| format!("Random runs do not judge `{name}`."));
        [abridge(unreached.collect()), abridge(unjudged.collect())].concat()
    }

    pub(super) fn add_runs_to(&self, seed: u64, object: &mut Json) {
        object["runs"] = self.runs().into();
        object["seed"] = seed.into();
        object["unreached"] = self.unreached().into();
        object["unjudged"] = self.unjudged().into();
    }

    /// A run visits one state more than it has firings.
    fn runs(&self) -> u64 {
        self.report.states - self.report.transitions
    }

    fn unreached(&self) -> Vec<&str> {
        let properties = self.model.ir().properties.iter().enumerate().filter(|(index, property)| {
            property.kind == PropertyKind::Reachable && self.findings.is_empty() && !self.report.reached.contains(index)
        });
        properties.map(|(_, property)| property.name.as_str()).collect()
    }

    fn unjudged(&self) -> Vec<&str> {
        let ir = self.model.ir();
        let actions = ir.atomic.actions.iter().map(|action| action.name.as_str());
        ir.temporal.iter().map(|property| property.name.as_str()).chain(actions).collect()
    }
}
