//! How a run ends, and the exit code that says so.

/// The answer of a run that was given valid input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It finished, and everything holds.
    Holds,
    /// Something was found, such as a fault, a deadlock or a broken property.
    Found,
    /// A limit was reached, or the run was interrupted, before it had an answer.
    Incomplete,
}

impl Verdict {
    pub(crate) fn exit_code(self) -> u8 {
        match self {
            Verdict::Holds => 0,
            Verdict::Found => 1,
            Verdict::Incomplete => 3,
        }
    }
}
