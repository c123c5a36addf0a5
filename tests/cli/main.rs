//! End-to-end tests of the `rpoo` binary. They are one crate, since linking is slow.

mod support;
mod usage;
