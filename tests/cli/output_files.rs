//! Files that commands write, and their standard output.

use std::fs;

use crate::support::{ENGINES, Run, Scratch, command, rpoo};

const LAMP: &str = r#"class Lamp {
    input press();
    output say(text: string);
    var lit: bool = false;
    transition toggle { env?press(); lit = !lit; }
    transition shine  { when lit; env.say("it's on"); }
}
object lamp = Lamp();"#;

const LAMP_GRAPH: &str = r#"des (0, 3, 2)
(0, "lamp:toggle & env:lamp.press()", 1)
(1, "lamp:toggle & env:lamp.press()", 0)
(1, "lamp:shine & lamp:env.say('it\'s on')", 1)
"#;

#[test]
fn explore_writes_the_state_space() {
    let scratch = Scratch::new();
    for engine in ENGINES {
        let output = scratch.path(&format!("{engine}.aut"));
        rpoo(&["explore", &scratch.file("lamp.rpoo", LAMP), "-o", &output, "--engine", engine]).exits(0);
        assert_eq!(fs::read_to_string(output).unwrap(), LAMP_GRAPH);
    }
}

#[test]
fn a_fault_leaves_the_old_file() {
    let scratch = Scratch::new();
    let output = scratch.file("old.aut", "old");
    rpoo(&["explore", "tests/cases/semantics/fault_index.rpoo", "-o", &output]).exits(1).reports("was not written");
    assert_eq!((fs::read_to_string(output).unwrap(), scratch.names().len()), ("old".to_owned(), 1));
}

#[test]
fn a_bad_target_is_refused_before_the_search() {
    let scratch = Scratch::new();
    let source = "class Pile { place Sand; transition pour { put Sand; } } object pile = Pile();";
    let endless = scratch.file("endless.rpoo", source);
    scratch.file("folder.aut/inside", "");
    rpoo(&["explore", &endless, "-o", &scratch.path("missing/out.aut")]).exits(2).reports("cannot write");
    rpoo(&["explore", &endless, "-o", &scratch.path("folder.aut")]).exits(2).reports("cannot write");
    rpoo(&["explore", &endless, "-o", &scratch.path("out.txt")]).exits(2).reports("must end in .aut");
    rpoo(&["check", &endless, "--trace-out", &endless]).exits(2).reports("an input of this run");
    assert_eq!(fs::read_to_string(endless).unwrap(), source);
}

#[cfg(unix)]
#[test]
fn permissions_and_symbolic_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    let (model, private, link) =
        (scratch.file("lamp.rpoo", LAMP), scratch.file("private.aut", ""), scratch.path("link.aut"));
    let mode = |path: &str| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::set_permissions(&private, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&private, &link).unwrap();
    rpoo(&["explore", &model, "-o", &link]).exits(0);
    assert_eq!((fs::read_to_string(&private).unwrap(), mode(&private)), (LAMP_GRAPH.to_owned(), 0o640));

    rpoo(&["explore", &model, "-o", &scratch.path("new.aut")]).exits(0);
    assert_eq!(mode(&scratch.path("new.aut")), mode(&model));
}

#[test]
fn a_closed_pipe_changes_no_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(&["check", "tests/cases/semantics/fault_assert.rpoo"]).stdout(writer).output().unwrap();
    assert_eq!(Run::from(output).exits(1).stderr, "");
}
