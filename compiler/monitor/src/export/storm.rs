//! A chain in DRN, the explicit format of Storm.

use std::io::{self, Write};

use super::{Query, distribution};
use crate::tally::Estimated;

pub(super) fn write(chain: Estimated, queries: &[Query], output: &mut dyn Write) -> io::Result<()> {
    queries.iter().try_for_each(|query| writeln!(output, "// {}", query.formula))?;
    let count = chain.chain.state_count();
    writeln!(
        output,
        "@type: DTMC\n@parameters\n\n@reward_models\n\n@nr_states\n{count}\n@nr_choices\n{count}\n@model"
    )?;
    for state in chain.chain.states() {
        write!(output, "state {state}{}", if state == chain.chain.initial { " init" } else { "" })?;
        for (name, states) in queries.iter().flat_map(|query| &query.labels) {
            if states.binary_search(&state).is_ok() {
                write!(output, " {name}")?;
            }
        }
        writeln!(output, "\n\taction 0")?;
        for (target, probability) in distribution(chain, state) {
            writeln!(output, "\t\t{target} : {probability}")?;
        }
    }
    Ok(())
}
