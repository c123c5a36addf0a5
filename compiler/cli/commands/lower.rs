//! `rpoo lower`: prints capsules and actions as the core classes that they become.

use std::path::PathBuf;

use serde_json::json;

use crate::flags::Shared;
use crate::model::render_all;
use crate::{Error, Verdict, console};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the model to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Error> {
    let model = arguments.shared.load()?;
    let source = model.compilation().lowered();
    // Joining the files of a model can bring together names that no renaming keeps apart.
    let joined = rpoo_front::compile_text(&source, &[]);
    if joined.model.is_none() {
        let errors = render_all(&joined.diagnostics, &joined.sources, console::notes_in_colour());
        return Err(Error::new(format!(
            "this model cannot be printed as one file, which would not compile:\n{errors}"
        )));
    }
    match &arguments.output {
        Some(path) => model.output_file(path)?.write_text(&source)?,
        None if arguments.shared.json => console::print(json!({ "source": source }))?,
        None => console::print(source.trim_end())?,
    }
    Ok(Verdict::Holds)
}
