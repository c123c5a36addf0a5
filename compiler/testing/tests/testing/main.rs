//! The synthesizer, held against a naive reading of the rules.

mod chains;
mod conformance;
mod judge;
mod oracle;
mod purposes;
mod random;
mod soundness;
mod support;
