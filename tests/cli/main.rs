//! End-to-end tests of the `rpoo` binary. They are one crate, since linking is slow.

mod actions;
mod answers;
mod aut;
mod capsules;
mod cluster;
mod contracts;
mod counterexamples;
mod diagnostics;
mod editing;
mod library;
mod limits;
mod lower;
mod manual;
mod monitor;
mod output_files;
mod pictures;
mod pnml;
mod reductions;
mod replay;
mod running;
mod sim;
mod stdlib;
mod suites;
mod support;
mod synth;
mod usage;
