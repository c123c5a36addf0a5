//! A cluster answers as one process does.

use super::{answer, answer_alone, cluster};
use crate::support::{ENGINES, Scratch, read, rpoo};

#[track_caller]
fn assert_same(sizes: &[usize], arguments: &[&str], code: i32) -> serde_json::Value {
    let arguments = &[arguments, &["--json"]].concat();
    let expected = answer_alone(arguments);
    assert_eq!(expected.0, Some(code), "{arguments:?}");
    for ranks in sizes {
        assert_eq!(answer(&cluster(*ranks, arguments)), expected, "{ranks} processes: {arguments:?}");
    }
    expected.1
}

/// `RPOO_CLUSTER_SIZE=medium` takes a larger size.
#[test]
fn the_benchmark_models() {
    let (table, size) = (read("tests/bench/models.tsv"), std::env::var("RPOO_CLUSTER_SIZE").unwrap_or("small".into()));
    let rows: Vec<Vec<&str>> =
        table.lines().map(|line| line.split('\t').collect::<Vec<_>>()).filter(|row| row[1] == size).collect();
    assert_eq!(rows.len(), 5);
    for row in rows {
        let path = format!("tests/bench/{}.rpoo", row[0]);
        let mut arguments = vec!["check", &path];
        arguments.extend(row[2].split(' ').flat_map(|define| ["-D", define]));
        let json = assert_same(&[1, 2, 4], &arguments, 0);
        assert_eq!([json["states"].to_string(), json["transitions"].to_string()], row[3..], "{path}");
    }
}

#[test]
fn the_conference_model() {
    assert_eq!(assert_same(&[1, 2, 4], &["check", "examples/conference.rpoo"], 0)["states"], 60070);
}

#[test]
fn a_counterexample_is_the_same_and_replays() {
    let (scratch, model) = (Scratch::new(), ["examples/philosophers.rpoo", "-D", "N=4", "-D", "LEFTIES=0"]);
    for engine in ENGINES {
        let json = assert_same(&[3], &[&["check", "--engine", engine], &model[..]].concat(), 1);
        assert_eq!(json["findings"][0]["trace"].as_array().unwrap().len(), 8);
    }
    let trace = scratch.path("deadlock.trace");
    cluster(2, &[&["check", "--trace-out", &trace], &model[..]].concat()).exits(1).prints("Found a deadlock");
    rpoo(&[&["replay"], &model[..], &[&trace]].concat()).exits(0);
}

#[test]
fn explore_searches_again_for_the_trace_of_a_late_fault() {
    let dials = "class Dial { var at: 0..=60 = 0; transition turn { when at < 60; at += 1; } }
        object a = Dial(); object b = Dial(); object c = Dial();
        invariant divides: 1 / (a.at + b.at + c.at - 170) < 2;";
    let scratch = Scratch::new();
    let json = assert_same(&[2], &["explore", &scratch.file("dials.rpoo", dials)], 1);
    assert_eq!(json["findings"][0]["trace"].as_array().unwrap().len(), 170);
}

#[test]
fn a_state_limit_counts_all_processes() {
    assert_same(&[3], &["explore", "tests/bench/election.rpoo", "--max-states", "300"], 3);
}

#[test]
fn rank_0_checks_what_follows_the_search() {
    assert_same(&[2], &["check", "tests/cases/actions/concurrent_raises_resolve.rpoo"], 0);
}

#[test]
fn four_processes_finish_under_a_memory_limit_that_stops_one() {
    let arguments = ["explore", "tests/bench/election.rpoo", "-DN=11", "--max-memory=MEM", "--threads=1", "--json"];
    assert_eq!(rpoo(&arguments).exits(3).json()["limit"]["kind"], "memory");
    let json = cluster(4, &arguments).exits(0).json();
    assert_eq!(json["states"], 0);
    let shares = json["cluster"]["states"].as_array().unwrap();
    assert!(shares.iter().all(|share| 5 * share.as_u64().unwrap() > json["states"].as_u64().unwrap()), "{shares:?}");
}
