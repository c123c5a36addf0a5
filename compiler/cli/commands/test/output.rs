//! Where the results of `rpoo test` go: the terminal, saved failures, JUnit XML and the log.

use std::fs;
use std::path::{Path, PathBuf};

use rpoo_runner::{Ending, Line, TestResult};

use crate::files::OutputFile;
use crate::flags::Shared;
use crate::running::TestResults;
use crate::{Error, Verdict, console};

/// In characters, of up to four bytes each. File systems allow 255 bytes.
const MAX_STEM: usize = 60;

#[derive(clap::Args)]
pub struct Destinations {
    /// The folder for the traces of failures
    #[arg(long, value_name = "DIR", default_value = "rpoo-failures")]
    save: PathBuf,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the lines of each test's reported run, as a log for `rpoo replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

pub struct Output<'a> {
    shared: &'a Shared,
    folder: &'a Path,
    /// What a saved trace must not replace: the inputs, and the traces saved so far.
    kept: Vec<PathBuf>,
    junit: Option<OutputFile>,
    record: Option<OutputFile>,
    printed: Result<(), Error>,
}

impl<'a> Output<'a> {
    pub fn new(destinations: &'a Destinations, shared: &'a Shared, inputs: Vec<&Path>) -> Result<Self, Error> {
        let absolute = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
        if absolute(&destinations.junit).is_some_and(|junit| Some(junit) == absolute(&destinations.record)) {
            return Err(Error::new("--junit and --record name the same file"));
        }
        let open = |path: &Option<PathBuf>| path.as_ref().map(|path| OutputFile::new(path, inputs.clone())).transpose();
        let (junit, record) = (open(&destinations.junit)?, open(&destinations.record)?);
        let kept = inputs.iter().flat_map(|path| path.canonicalize()).collect();
        Ok(Output { shared, folder: &destinations.save, kept, junit, record, printed: Ok(()) })
    }

    /// `source` is the trace file that the test came from.
    pub fn take(&mut self, result: &mut TestResult, source: Option<&Path>) {
        if matches!(result.run.ending, Ending::Fail(_)) && result.run.log.contains(&Line::Ready) {
            let path = match source.filter(|_| result.shrunk_from.is_none()) {
                Some(source) => Some(source.to_owned()),
                None => self.save(result).inspect_err(|error| console::note(error)).ok(),
            };
            result.trace_file = path.map(|path| path.display().to_string());
        }
        if self.record.is_none() {
            result.run.log = Vec::new();
        }
        if !self.shared.json && self.printed.is_ok() {
            self.printed = console::print(TestResults::show(result));
        }
    }

    pub fn finish(self, results: &TestResults) -> Result<Verdict, Error> {
        results.stop.iter().for_each(|(_, reason)| console::note(reason));
        let printed = console::print(if self.shared.json { results.to_json() } else { results.summary() });
        if let Some(file) = &self.junit {
            file.write_text(&results.to_junit(&self.shared.model.file_stem().unwrap_or_default().to_string_lossy()))?;
        }
        if let Some(file) = &self.record {
            let mut lines = results.report.tests.iter().flat_map(|test| &test.run.log);
            file.write(|output| lines.try_for_each(|line| writeln!(output, "{line}")))?;
        }
        self.printed.and(printed).map(|()| results.verdict())
    }

    fn save(&mut self, result: &TestResult) -> Result<PathBuf, Error> {
        fs::create_dir_all(self.folder)
            .map_err(|error| Error::new(format!("cannot make the folder {}: {error}", self.folder.display())))?;
        let stem = file_stem(&result.name);
        let suffixes = [String::new()].into_iter().chain((2..).map(|number| format!("-{number}")));
        let mut paths = suffixes.map(|suffix| self.folder.join(format!("{stem}{suffix}.trace")));
        let is_free = |path: &PathBuf| !path.canonicalize().is_ok_and(|path| self.kept.contains(&path));
        let path = paths.find(is_free).expect("few names are taken");
        OutputFile::new(&path, [])?.write_text(&result.trace_text())?;
        self.kept.extend(path.canonicalize());
        Ok(path)
    }
}

/// A purpose's name may hold any arguments. The file's needs no quotes in a shell, and stays in its folder.
fn file_stem(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric() && !"-_".contains(character));
    let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    format!("{stem:.MAX_STEM$}")
}
