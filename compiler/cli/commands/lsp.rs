//! `rpoo lsp`: the language server.

use crate::{Error, Verdict, lsp};

const EXAMPLES: &str = "\
Examples:
  # The command to give to an editor; docs/editors.md has the set-up for Neovim, Helix and VS Code
  rpoo lsp";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Accepted because some editors pass it; standard input and output are the only way
    #[arg(long)]
    stdio: bool,
}

pub fn run(_: &Arguments) -> Result<Verdict, Error> {
    lsp::serve()
}
