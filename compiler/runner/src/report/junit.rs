//! Results as JUnit XML.

use super::Report;
use crate::{Ending, TestResult};

impl Report {
    /// An inconclusive test is `skipped`. A broken adapter is an `error`, and so is a run that had to stop.
    pub fn junit(&self, suite: &str, stop: Option<&str>) -> String {
        let suite = escaped(suite);
        let mut cases: String = self.tests.iter().map(|test| case(&suite, test)).collect();
        let has_stopped = usize::from(stop.is_some());
        if let Some(reason) = stop.map(escaped) {
            let error = format!("<error type=\"incomplete\" message=\"{} not run\">{reason}</error>", self.not_run);
            cases += &format!("    <testcase classname=\"{suite}\" name=\"the other tests\">{error}</testcase>\n");
        }
        let counts = format!(
            "tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3}\"",
            self.tests.len() + has_stopped,
            self.count("fail"),
            self.count("error") + has_stopped,
            self.count("inconclusive"),
            self.tests.iter().fold(0.0, |sum, test| sum + test.time.as_secs_f64()),
        );
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  \
             <testsuite name=\"{suite}\" {counts}>\n{cases}  </testsuite>\n</testsuites>\n"
        )
    }
}

fn case(suite: &str, test: &TestResult) -> String {
    let (name, time, ending) = (escaped(&test.name), test.time.as_secs_f64(), &test.run.ending);
    let opening = format!("    <testcase classname=\"{suite}\" name=\"{name}\" time=\"{time:.3}\"");
    let (element, kind) = match ending {
        Ending::Pass => return format!("{opening}/>\n"),
        Ending::Inconclusive(_) => ("skipped", None),
        Ending::Fail(_) => ("failure", ending.kind()),
        Ending::AdapterError(_) => ("error", ending.kind()),
    };
    let kind = kind.map(|kind| format!(" type=\"{kind}\"")).unwrap_or_default();
    let message = ending.message().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let (message, story) = (escaped(&format!("{message:.300}")), escaped(&test.story().unwrap_or_default()));
    format!("{opening}>\n      <{element}{kind} message=\"{message}\">{story}</{element}>\n    </testcase>\n")
}

/// XML 1.0 has no way to write most control characters, not even as references.
fn escaped(text: &str) -> String {
    let mut xml = String::new();
    for character in text.chars() {
        match character {
            '&' => xml += "&amp;",
            '<' => xml += "&lt;",
            '>' => xml += "&gt;",
            '"' => xml += "&quot;",
            '\t' | '\n' => xml.push(character),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => xml.push(char::REPLACEMENT_CHARACTER),
            _ => xml.push(character),
        }
    }
    xml
}
