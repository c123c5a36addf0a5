//! The result of `check` or `explore`.

mod claims;
mod constraints;
mod finding;
mod json;
mod random;
mod reductions;
mod temporal;
mod test_file;
mod text;
mod unhandled;

use std::fmt::{self, Display};

use rpoo_engine::{Goal, Halt, Options, Reduce, Report};

pub(crate) use self::claims::Claim;
pub(crate) use self::finding::Found;
pub(crate) use self::json::limit_as_json;
pub(crate) use self::text::{describe_growth, describe_limit};
use self::unhandled::Unhandled;
use crate::{Error, Model, Verdict, console};

/// What a search found. It prints as the command line shows it.
pub struct Outcome<'a> {
    model: &'a Model,
    goal: Goal,
    report: Report,
    findings: Vec<Found<'a>>,
    unhandled: Vec<Unhandled<'a>>,
    /// Keys of `--json` that tell how it was searched.
    further_json: Vec<(&'static str, serde_json::Value)>,
    /// That of the random runs, if they took the place of a search.
    seed: Option<u64>,
}

impl<'a> Outcome<'a> {
    pub fn verdict(&self) -> Verdict {
        match (&self.findings[..], &self.report.limit) {
            ([_, ..], _) => Verdict::Found,
            ([], Some(_)) => Verdict::Incomplete,
            ([], None) => Verdict::Holds,
        }
    }

    pub fn states(&self) -> u64 {
        self.report.states
    }

    pub fn transitions(&self) -> u64 {
        self.report.transitions
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> String {
        self.json().to_string()
    }

    pub(crate) fn search(model: &'a Model, goal: Goal, options: &Options) -> Outcome<'a> {
        // Temporal properties and the observers of actions need every state anyway.
        let needs_all = !model.ir().temporal.is_empty() || !model.ir().atomic.actions.is_empty();
        let options = &Options { reduce: if needs_all { Reduce::Never } else { options.reduce }, ..options.clone() };
        let Goal::Check { allow_deadlock } = goal else {
            return Outcome::of_report(model, goal, options, rpoo_engine::search(model.ir(), goal, options));
        };
        let mut temporal = rpoo_temporal::Judge::new(model.ir(), options);
        let mut report = match model.ir().atomic.actions.is_empty() {
            true => rpoo_engine::search_with(model.ir(), goal, options, &mut [&mut temporal]),
            false => rpoo_actions::check(model.ir(), allow_deadlock, options, &mut [&mut temporal]),
        };
        temporal.finish(&mut report);
        Outcome::of_report(model, goal, options, report)
    }

    pub(crate) fn of_report(model: &'a Model, goal: Goal, options: &Options, mut report: Report) -> Outcome<'a> {
        let (is_pruned, is_shortest) = (report.pruned > 0, !report.is_partial_order);
        let found = |finding| Found { is_pruned, is_shortest, ..Found::new(model, finding) };
        let findings = report.findings.drain(..).map(found).collect();
        let unhandled = if goal == Goal::Explore { Vec::new() } else { Unhandled::find_all(model, &report, options) };
        Outcome { model, goal, report, findings, unhandled, further_json: Vec::new(), seed: None }
    }

    pub(crate) fn add_to_json(&mut self, key: &'static str, value: serde_json::Value) {
        self.further_json.push((key, value));
    }

    /// Takes in why the work that followed the search stopped.
    pub(crate) fn halt(&mut self, halt: Halt) {
        self.report.complete = false;
        match halt {
            Halt::Limit(limit) => self.report.limit = Some(limit),
            Halt::Fault(finding) => self.findings.push(Found::new(self.model, *finding)),
        }
    }

    pub(crate) fn findings_mut(&mut self) -> &mut [Found<'a>] {
        &mut self.findings
    }

    /// The counterexample as a trace file.
    pub(crate) fn trace_file(&self) -> Option<String> {
        self.findings.first()?.trace_file()
    }

    pub(crate) fn print(&self, as_json: bool) -> Result<Verdict, Error> {
        self.warnings().iter().for_each(console::note);
        console::print(if as_json { self.to_json() } else { self.text(console::results_in_colour()) })?;
        Ok(self.verdict())
    }
}

impl Display for Outcome<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text(false))
    }
}
