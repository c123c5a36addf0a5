//! The file of `check --test-out`.

use rpoo_engine::{Ending, FindingKind};
use rpoo_lts::Direction;
use rpoo_testing::{COUNTEREXAMPLE_MARK, Trace, step_lines};

use super::{Found, Outcome};
use crate::story::label_of;

/// One round would not show that a program can repeat a loop.
const ROUNDS: usize = 3;

impl Outcome<'_> {
    /// The counterexample in the steps of a tester, or why there is none.
    pub(crate) fn test_file(&self) -> Result<String, String> {
        let Some(found @ Found { story: Some(story), kind, .. }) = self.findings.first() else {
            return Err("there is no counterexample to make a test of".to_owned());
        };
        let repeated = match kind {
            FindingKind::Temporal { ending: Ending::Loop { start, .. }, .. } => &story.moves[*start..],
            _ => &[],
        };
        let mut lines = Vec::new();
        for step in story.moves.iter().chain((1..ROUNDS).flat_map(|_| repeated)) {
            let steps = step_lines(self.model.ir(), label_of(&step.attempt))
                .map_err(|fault| format!("the boundary faults on the counterexample: {}", fault.message))?;
            // A firing that faults is cut short, so only what leads into it is sure.
            let is_sure = |(direction, _): &(Direction, String)| step.attempt.is_ok() || *direction == Direction::Input;
            lines.extend(steps.into_iter().take_while(is_sure).map(|(_, line)| line));
        }
        if lines.is_empty() {
            return Err("a tester sees nothing of the counterexample, so there is no test".to_owned());
        }
        let title = format!("# {}", found.message().replace('\n', " "));
        Ok(Trace::file_text([COUNTEREXAMPLE_MARK.to_owned(), title].into_iter().chain(lines)))
    }
}
