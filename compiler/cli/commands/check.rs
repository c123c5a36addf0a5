//! `rpoo check`: looks for faults, deadlocks and broken properties.

use crate::flags::Shared;
use crate::{Error, Verdict, files};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    shared: Shared,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Error> {
    files::read(&arguments.shared.model)?;
    Err(Error::new("this build has no compiler yet"))
}
