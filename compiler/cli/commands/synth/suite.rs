//! `rpoo synth --cover`: a suite of trace files, and what it covers.

use std::fs;
use std::path::{Path, PathBuf};

use rpoo_coverage::{Coverage, NamedCriterion, Test};
use rpoo_lts::Limit;
use rpoo_testing::{Steps, Stop, Trace};
use serde_json::{Value as Json, json};

use super::Arguments;
use crate::console::{self, counted};
use crate::coverage::{self, Report};
use crate::files::OutputFile;
use crate::testing::{Subject, report_stop};
use crate::{Error, Verdict, watcher};

/// A test that was made.
struct Made<'a> {
    name: String,
    test: &'a Test,
    steps: &'a Steps,
    file: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, criterion: &NamedCriterion) -> Result<Verdict, Error> {
    let subject = Subject::load(&arguments.shared.model, &arguments.shared.defines)?;
    let model = coverage::source_model(&subject)?;
    let (rules, given) = (arguments.label_files.read()?, arguments.cover.read_given()?);
    let folder = arguments.output.as_deref();
    if let Some(folder) = folder {
        fs::create_dir_all(folder)
            .map_err(|error| Error::new(format!("cannot make the folder {}: {error}", folder.display())))?;
    }

    let options = arguments.shared.options();
    let watching = watcher::watch(&options.budget.watch);
    let mut coverage = Coverage::new(model.ir(), criterion, &options.budget);
    let mut automaton = match subject.automaton(&rules, &options) {
        Ok(automaton) => automaton,
        Err(stop) => return report_stop(subject.explain(&stop), arguments.shared.json),
    };
    let ending =
        coverage::credit(&mut coverage, &mut automaton, &given).and_then(|()| coverage.complete(&mut automaton));
    drop(watching);
    let limit: Option<Limit> = match ending {
        Ok(()) => coverage.limit().cloned(),
        Err(Stop::Limit(limit)) => Some(limit),
        Err(stop) => return report_stop(subject.explain(&stop), arguments.shared.json),
    };

    let kept: Vec<_> = given.iter().filter_map(|trace| trace.path.canonicalize().ok()).collect();
    let tests = coverage.tests().iter().filter(|test| !test.is_given);
    let names = free_names(criterion.name, folder, &kept);
    let made: Vec<_> =
        tests.zip(names).map(|(test, (name, file))| Made { name, test, steps: automaton.steps(), file }).collect();
    made.iter().try_for_each(|made| made.write(&subject))?;
    if let Some(folder) = folder {
        warn_of_leftovers(folder, criterion.name, &made, &kept)?;
    }

    let given_names = given.iter().map(|trace| trace.path.display().to_string());
    let names: Vec<_> = given_names.chain(made.iter().map(|made| made.name.clone())).collect();
    let report = Report::new(model, criterion.name, &coverage, &names);
    console::print(if arguments.shared.json {
        json(&report, &made).to_string()
    } else {
        text(&report, &made, folder)
    })?;
    Ok(report.conclude(limit.as_ref()))
}

/// Names for tests, with their files, none of which is one of the `kept`.
fn free_names(
    criterion: &str,
    folder: Option<&Path>,
    kept: &[PathBuf],
) -> impl Iterator<Item = (String, Option<PathBuf>)> {
    let candidates = (1_u64..).map(move |number| {
        let name = format!("{criterion}-{number}");
        let file = folder.map(|folder| folder.join(format!("{name}.trace")));
        (name, file)
    });
    candidates.filter(|(_, file)| !file.as_deref().is_some_and(|file| is_among(file, kept)))
}

fn is_among(file: &Path, canonical: &[PathBuf]) -> bool {
    file.canonicalize().is_ok_and(|file| canonical.contains(&file))
}

fn warn_of_leftovers(folder: &Path, criterion: &str, made: &[Made], kept: &[PathBuf]) -> Result<(), Error> {
    let prefix = format!("{criterion}-");
    for path in coverage::traces_in(folder)? {
        let is_ours = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix));
        if is_ours && !is_among(&path, kept) && !made.iter().any(|made| made.file.as_ref() == Some(&path)) {
            console::note(format!("warning: {} was there before, and is no part of this suite", path.display()));
        }
    }
    Ok(())
}

impl Made<'_> {
    fn write(&self, subject: &Subject) -> Result<(), Error> {
        let Some(path) = &self.file else { return Ok(()) };
        let steps = self.test.steps.iter().map(|&step| &self.steps[step]);
        OutputFile::new(path, subject.paths())?.write_text(&Trace::file_text(steps))
    }

    fn listing(&self) -> String {
        self.test.steps.iter().map(|&step| format!("    {}\n", self.steps[step])).collect()
    }
}

fn json(report: &Report, made: &[Made]) -> Json {
    let tests = made.iter().map(|Made { name, test, steps, file }| {
        let shortest: Vec<_> = test.steps.iter().map(|&step| &steps[step].text).collect();
        let (transitions, file) = (shortest.len(), file.as_ref().map(|file| file.display().to_string()));
        json!({ "purpose": name, "states": transitions + 1, "transitions": transitions, "shortest": shortest, "file": file })
    });
    let mut json = json!({ "tests": tests.collect::<Vec<_>>(), "complete": report.is_complete() });
    report.add_to(&mut json);
    json
}

fn text(report: &Report, made: &[Made], folder: Option<&Path>) -> String {
    let steps = made.iter().map(|made| made.test.steps.len() as u64).sum();
    let size = format!("{} with {}", counted(made.len() as u64, "test"), counted(steps, "step"));
    match folder {
        _ if made.is_empty() => format!("{}\nMade no test.", report.text()),
        Some(folder) => format!("{}\nWrote {size} to {}", report.text(), folder.display()),
        None => {
            let listing: String =
                made.iter().map(|made| format!("Test {}:\n{}\n", made.name, made.listing())).collect();
            format!("{listing}{}\nMade {size}; -o DIR writes them.", report.text())
        }
    }
}
