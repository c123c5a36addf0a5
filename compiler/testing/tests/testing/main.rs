//! The synthesizer, held against a naive reading of the rules.

mod conformance;
mod judge;
mod oracle;
mod purposes;
mod random;
mod soundness;
mod support;
