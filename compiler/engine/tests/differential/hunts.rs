//! What works beside the exhaustive search.

use std::ops::ControlFlow;

use rpoo_engine::{Engine, Goal, Hunter, Options, Reduce, Standing, search_with};

use crate::{for_each_model, swarm};

/// Ends a search at its third turn.
#[derive(Default)]
struct Impatient(Vec<(u64, u64)>);

impl Hunter<'_> for Impatient {
    fn hunt(&mut self, search: &Standing) -> ControlFlow<()> {
        self.0.push((search.work, search.work_ahead));
        if self.0.len() == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[test]
fn a_hunter_sees_the_same_counts_everywhere_and_can_end_a_search() {
    let mut ended = 0;
    for_each_model((0..6).collect(), swarm::model, |model| {
        for reduce in [Reduce::Never, Reduce::WhereItPays] {
            let mut run = |engine, threads| {
                let mut hunter = Impatient::default();
                let options = Options { engine, threads, reduce, ..Options::default() };
                let report = search_with(model, Goal::Check { allow_deadlock: true }, &options, &mut [&mut hunter]);
                if let [_, _, (work, _)] = hunter.0[..] {
                    assert!(!report.complete && report.limit.is_none() && report.findings.is_empty());
                    assert_eq!((report.depth, report.transitions), (3, work));
                    ended += 1;
                }
                hunter.0
            };
            assert_eq!(run(Engine::Jit, 1), run(Engine::Interpreter, 2));
        }
    });
    assert!(ended > 0);
}
