//! Holds verdicts against SPIN, on twins in which each transition is a process. `RPOO_SYSTEMS=100` tries more.

use std::process::Command;

use fastrand::Rng;

use super::formula::Formula;
use super::system::{Fairness, OBJECTS, Rule, System};
use super::{findings_of, systems};
use crate::support::Scratch;

const FORMULAS: usize = 12;

#[test]
#[ignore = "needs spin and gcc"]
fn verdicts_agree_with_spin_with_and_without_fairness() {
    let mut held = [0; 3];
    for seed in systems(5) {
        let mut rng = Rng::with_seed(seed);
        let mut system = System::plain(&mut rng);
        let formulas: Vec<_> = (0..FORMULAS).map(|_| Formula::random(&mut rng, false)).collect();
        let (strong, scratch) = (rng.usize(..4), Scratch::new());
        scratch.file("twin.pml", promela(&system, &formulas, strong));
        run(&scratch, "spin", &["-a", "twin.pml"]);
        run(&scratch, "gcc", &["-w", "-DNOREDUCE", "-DNFAIR=4", "-o", "pan", "pan.c"]);

        // Nothing is fair; everything is weakly fair; and one rule is strongly fair too.
        for (mode, (claim, flags)) in [("f", "-a"), ("f", "-a -f"), ("strong", "-a -f")].into_iter().enumerate() {
            system.rules.iter_mut().for_each(|rule| rule.fairness = (mode > 0).then_some(Fairness::Weak));
            if mode == 2 {
                system.rules[strong].fairness = Some(Fairness::Strong);
            }
            let ltl = formulas.iter().enumerate().map(|(index, it)| format!("ltl f{index}: {};\n", it.text(".")));
            let source = system.source() + &ltl.collect::<String>();
            let findings = findings_of(&source, "jit");
            for index in 0..FORMULAS {
                let arguments = format!("{flags} -w16 -m200000 -N {claim}{index}");
                let report = run(&scratch, &scratch.path("pan"), &Vec::from_iter(arguments.split(' ')));
                assert!(report.contains("errors: ") && !report.contains("too small"), "{report}");
                let holds = findings.iter().all(|finding| finding["name"] != format!("f{index}"));
                assert_eq!(holds, report.contains("errors: 0"), "f{index}, seed {seed}:\n{source}\n{report}");
                held[mode] += usize::from(holds);
            }
        }
    }
    println!("of {} formulas, {held:?} hold", FORMULAS * systems(5).count());
    assert!(0 < held[0] && held[0] < held[1] && held[1] < held[2], "fairness makes no difference: {held:?}");
}

/// SPIN has no strong fairness, so the claims `strongN` assume it of one rule.
fn promela(system: &System, formulas: &[Formula], strong: usize) -> String {
    let mut text = "byte a_s, b_s;\nbit served;\n".to_owned();
    for (index, rule) in system.rules.iter().enumerate() {
        let effects = format!("{}_s = {}; served = {}", OBJECTS[rule.object], rule.to, u8::from(index == strong));
        text += &format!("active proctype r{index}() {{ do :: d_step {{ {} -> {effects} }} od }}\n", guard(rule));
    }
    for (index, formula) in formulas.iter().enumerate() {
        let (formula, enabled) = (formula.text("_"), guard(&system.rules[strong]));
        text += &format!("ltl f{index} {{ {formula} }}\n");
        text += &format!("ltl strong{index} {{ (([]<>({enabled})) -> ([]<>served)) -> {formula} }}\n");
    }
    text
}

fn guard(Rule { object, from, other_is, .. }: &Rule) -> String {
    let own: Vec<_> = from.iter().map(|value| format!("{}_s == {value}", OBJECTS[*object])).collect();
    let other = other_is.map(|value| format!(" && {}_s == {value}", OBJECTS[1 - object]));
    format!("({}){}", own.join(" || "), other.unwrap_or_default())
}

fn run(scratch: &Scratch, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(scratch.path("")).output();
    let output = output.unwrap_or_else(|error| panic!("{program}: {error}"));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{program}: {printed}");
    printed
}
