//! Test purposes: those of a model, and TGV's automata.

mod automaton;
mod cursor;
mod model;

pub use automaton::AutPurpose;
pub use model::ModelPurpose;
