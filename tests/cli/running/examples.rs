//! The real programs of `examples/programs`, and the Python adapter.

use std::process::{Command, Stdio};

use super::*;
use crate::support::{read, root};

const AGENTS: &str = "examples/programs/conference_agents.py";

/// Without `site`, Python starts much sooner.
fn python<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    [&["python3", "-S"], arguments].concat()
}

#[test]
fn the_agents_pass_under_random_delays() {
    let purposes = "--purpose itinerary --purpose master_slave --purpose branching --purpose move_error";
    let flags = format!("{purposes} --random 3 --tries 50 --engine jit");
    test(CONFERENCE, &flags, &python(&[AGENTS, "--delay", "3"])).exits(0).prints("7 passed");
}

/// The shrunk failure, from the first generated test that finds the fault.
fn caught(fault: &str, flags: &str) -> Json {
    let flags = format!("--json --shrink 5 --engine jit {flags}");
    let report = test(CONFERENCE, &flags, &python(&[AGENTS, "--fault", fault])).exits(1).json();
    report["tests"].as_array().unwrap().iter().find(|test| test["verdict"] == "fail").unwrap().clone()
}

#[test]
fn each_fault_of_the_original_study_is_caught() {
    for (fault, flags, missing, steps) in [
        ("no-error", "--purpose move_error", "showError()", 9),
        ("skipped-approver", "--purpose itinerary", "move(memberSite)", 15),
        ("silent-clone", "--purpose branching", "record(", 30),
        ("same-agency", "--random 2 -D COPIES=1 -D REVIEWERS=1", "reviewerSite[0].move(reviewerSite[0])", 15),
    ] {
        let failure = caught(fault, flags);
        assert!(failure["allowed"].to_string().contains(missing), "{fault}: {failure}");
        assert!(failure["trace"].as_array().unwrap().len() <= steps, "{fault}: {failure}");
    }
}

#[test]
fn the_http_service_passes_with_async() {
    let program = python(&["examples/programs/printer_adapter.py", "--print-time", "0.002"]);
    let flags = "--async --purpose cancelTooLate --purpose quota --random 3 --steps 20 --tries 50";
    test(PRINTER, flags, &program).exits(0).prints("5 passed");
}

#[test]
fn a_fault_in_the_http_service_is_caught() {
    let scratch = Scratch::new();
    let [_, _, adapter] = ["rpoo_adapter.py", "printer_service.py", "printer_adapter.py"]
        .map(|name| scratch.file(name, read(&format!("examples/programs/{name}")).replace(">= QUOTA", "> QUOTA")));
    test(PRINTER, "--async --purpose quota --shrink 0", &python(&[&adapter])).exits(1).prints("env.overQuota()");
}

/// The model and the Python program of the manual's first example.
fn from_the_guide(scratch: &Scratch) -> (String, String) {
    let guide = read("docs/your-service.md");
    let block = |fence: &str| guide.split(fence).nth(1).unwrap().split("```").next().unwrap().to_owned();
    scratch.file("rpoo_adapter.py", read("examples/programs/rpoo_adapter.py"));
    (scratch.file("lock.rpoo", block("```rpoo\n")), block("```python\n"))
}

#[test]
fn the_guide_works_as_written() {
    let scratch = Scratch::new();
    let (model, source) = from_the_guide(&scratch);
    let against = |source: String| test(&model, "--random 5", &python(&[&scratch.file("lock.py", source)]));
    against(source.clone()).exits(1).prints("(7 steps").prints("blocked()");
    let mended = source.replace("self.misses = 0  # The fault", "pass  #");
    against(mended.replace("        match", "        print('noise')\n        match")).exits(0);
    against(mended.replace("self.misses += 1", "1 / 0")).exits(1).prints("exit code 1").prints("ZeroDivisionError");
}

#[test]
fn the_python_adapter_serves_tcp() {
    let code = "import socket, sys, conference_agents as agents, rpoo_adapter\n\
        server = socket.create_server(('127.0.0.1', 0))\n\
        print('listening on %s:%d' % server.getsockname(), file=sys.stderr, flush=True)\n\
        rpoo_adapter.serve_tcp(lambda port: agents.Host(port, None, 0.001), server)";
    let mut command = Command::new("python3");
    command.args(["-c", code]).current_dir(root().join("examples/programs")).stderr(Stdio::piped());
    let server = Server::announced_by(command.spawn().unwrap());
    test(CONFERENCE, &format!("-D COPIES=1 --random 20 --connect {}", server.address), &[])
        .exits(0)
        .prints("20 passed");
}
