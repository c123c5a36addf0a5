//! Models that are too large, and runs that are interrupted.

use crate::support::{ENGINES, Scratch, rpoo};

const ENDLESS_PLACE: &str = "
    class Producer { place Stock; var flag: bool = false; transition make { put Stock; } transition flip { flag = !flag; } }
    object producer = Producer();";

const ENDLESS_COUNTERS: &str = "
    class Counter { var ticks: int = 0; transition tick { ticks += 1; } }
    object counter[i in 0..4] = Counter();";

#[test]
fn a_state_limit_names_what_grows() {
    let scratch = Scratch::new();
    let objects = "class Cell { transition split { when this == cell; new Cell(); } } object cell = Cell();";
    let inbox = "class Echo { message ping(); transition shout { this.ping(); } } object echo = Echo();";
    for (source, growing) in
        [(ENDLESS_PLACE, "Stock"), (ENDLESS_COUNTERS, "ticks"), (objects, "Cell"), (inbox, "inbox")]
    {
        let model = scratch.file("endless.rpoo", source);
        for (command, engine) in
            ["check", "explore"].into_iter().flat_map(|command| ENGINES.map(|engine| (command, engine)))
        {
            let arguments = [command, &model, "--max-states", "200", "--engine", engine];
            let text = rpoo(&arguments).exits(3).prints("limit of 200 states").prints(growing);
            assert!(!text.stdout.contains("holds") && !text.stdout.contains("deadlock"), "{}", text.stdout);

            let json = rpoo(&[&arguments[..], &["--json"]].concat()).exits(3).json();
            assert_eq!((&json["complete"], &json["limit"]["kind"]), (&false.into(), &"states".into()));
            assert!(json["growing"][0]["what"].as_str().unwrap().contains(growing), "{json}");
            assert!(json["findings"].as_array().unwrap().is_empty());
        }
    }
}

#[test]
fn a_limit_that_is_just_enough_is_no_limit() {
    let model = "tests/cases/semantics/sets.rpoo";
    rpoo(&["check", model, "--max-states", "8"]).exits(0);
    rpoo(&["check", model, "--max-states", "7"]).exits(3);
}

#[test]
fn a_memory_limit_ends_the_search_and_writes_no_file() {
    let scratch = Scratch::new();
    let (model, output) = (scratch.file("endless.rpoo", ENDLESS_COUNTERS), scratch.path("endless.aut"));
    for engine in ENGINES {
        let arguments = ["explore", &model, "--max-memory", "64M", "--engine", engine, "-o", &output];
        rpoo(&arguments).exits(3).prints("memory limit of 64 MiB").prints("ticks").reports("was not written");
        assert_eq!(scratch.names(), ["endless.rpoo"]);
    }
}

#[test]
fn an_incomplete_check_claims_nothing_about_what_it_has_not_seen() {
    let scratch = Scratch::new();
    let late =
        "class Clock { var time: int = 0; transition tick { time += 1; } transition ring { when time == 5000; } }
        object clock = Clock();
        reachable late: clock.time == 5000;";
    let run = rpoo(&["check", &scratch.file("late.rpoo", late), "--max-states", "100"]).exits(3);
    assert!(!run.stderr.contains("never fires") && !run.stdout.contains("not reachable"), "{run:?}");
}

#[cfg(unix)]
mod interruption {
    use std::io::{BufRead, BufReader, Read};
    use std::process::Command;
    use std::time::Duration;

    use super::ENDLESS_COUNTERS;
    use crate::support::{Run, Scratch, command};

    /// Presses Ctrl-C some `times` once the run has shown its progress.
    fn interrupt(arguments: &[&str], times: usize) -> Run {
        let mut child = command(arguments).spawn().unwrap();
        let (mut errors, mut stderr) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        errors.read_line(&mut stderr).unwrap();
        for _ in 0..times {
            Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
            std::thread::sleep(Duration::from_millis(400));
        }
        let run = Run::from(child.wait_with_output().unwrap());
        errors.read_to_string(&mut stderr).unwrap();
        Run { stderr, ..run }.reports("searching: ")
    }

    #[test]
    fn ctrl_c_tells_what_was_learnt_and_keeps_the_old_file() {
        let scratch = Scratch::new();
        let (model, output) = (scratch.file("endless.rpoo", ENDLESS_COUNTERS), scratch.file("old.aut", "old"));
        let json = interrupt(&["explore", &model, "--json", "--threads", "1", "-o", &output], 1).exits(3).json();
        assert_eq!((&json["complete"], &json["limit"]["kind"]), (&false.into(), &"interrupted".into()));
        assert!(json["states"].as_u64().unwrap() > 0);
        assert_eq!(scratch.names(), ["endless.rpoo", "old.aut"]);
        assert_eq!(std::fs::read_to_string(output).unwrap(), "old");
    }

    #[test]
    fn a_second_ctrl_c_ends_a_firing_that_takes_for_ever() {
        let scratch = Scratch::new();
        let slow = "class Slow {
                var n: int = 2000000000;
                transition think { when forall(i in 0..n: forall(j in 0..n: i + j >= 0)); }
            }
            object slow = Slow();";
        let run = interrupt(&["check", &scratch.file("slow.rpoo", slow), "--threads", "1"], 2).exits(3);
        assert!((run.stderr + &run.stdout).contains("interrupted"));
    }
}
