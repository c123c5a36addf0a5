//! Weights and probabilistic properties in `.rpoo` models.

use super::{SERVICE, assert_counts, assert_values};
use crate::support::{ENGINES, Scratch, rpoo};

const WALK: &str = "
    const UP = 2;
    class Walker {
        var at: 0..=3 = 1;
        transition up weight UP { when at > 0 && at < 3; at += 1; }
        transition down { when at > 0 && at < 3; at -= 1; }
    }
    object walker = Walker();";

#[test]
fn without_a_log_the_weights_decide() {
    let properties = "
        probability top: eventually(walker.at == 3) > 0.5;
        probability worst: eventually(walker.at == 3, from: walker.at >= 2) >= 6 / 7;
        probability straight: eventually(walker.at == 3, from: walker.at == 2, avoiding: walker.at == 1) == 2 / 3;
        probability soon: eventually(walker.at == 3, within: 3) < 0.5;";
    let scratch = Scratch::new();
    let model = scratch.file("walk.rpoo", [WALK, properties].concat());
    for engine in ENGINES {
        let run = |more: &[&str]| rpoo(&[&["monitor", &model, "--json", "--engine", engine], more].concat());
        assert_values(&run(&[]).exits(0).json(), &[4.0 / 7.0, 6.0 / 7.0, 2.0 / 3.0, 4.0 / 9.0]);
        assert_values(&run(&["-D", "UP=1"]).exits(1).json(), &[1.0 / 3.0, 2.0 / 3.0, 0.5, 0.25]);
    }
    assert_values(&rpoo(&["monitor", SERVICE, "--json"]).exits(0).json(), &[11.0 / 511.0]);
    rpoo(&["monitor", SERVICE]).prints("alarms holds: 0.0215264188, required < 0.2");
    rpoo(&["check", SERVICE]).exits(0);
}

#[test]
fn a_firing_weighs_the_product_of_its_partners() {
    let model = "
        class Coin {
            sync message toss();
            var heads: bool = false;
            transition up weight 3 { ?toss(); heads = true; }
            transition down { ?toss(); }
        }
        class Player {
            place Turn = 1;
            transition play weight 2 { take Turn; coin!toss(); }
            transition pass weight 4 { take Turn; }
        }
        object coin = Coin();
        object player = Player();
        probability heads: eventually(coin.heads) <= 1;";
    let scratch = Scratch::new();
    for engine in ENGINES {
        let run = rpoo(&["monitor", &scratch.file("coin.rpoo", model), "--json", "--engine", engine]);
        assert_values(&run.json(), &[6.0 / 12.0]);
    }
}

#[test]
fn a_closed_model_s_log_names_every_firing() {
    let scratch = Scratch::new();
    let model = scratch.file("walk.rpoo", [WALK, "probability top: eventually(walker.at == 3) > 0.5;"].concat());
    let log = scratch.file("log", "down\ndown, down\nup\n");
    // State 2 is never left, and keeps its weights: x = 1/3 (2/3 + x/3).
    assert_counts(&rpoo(&["monitor", &model, "--log", &log, "--json"]).json(), 3, 1, 0.25);
}

#[test]
fn what_cannot_be_evaluated_is_no_verdict() {
    let scratch = Scratch::new();
    let run = |property: &str, more: &[&str]| {
        let model = scratch.file("walk.rpoo", format!("{WALK} probability p: {property};"));
        rpoo(&[&["monitor", &model], more].concat())
    };
    run("eventually(true, from: walker.at > 3) < 0.5", &[]).exits(2).reports("no reachable state meets this");
    run("eventually(1 / walker.at == 1) < 0.5", &[]).exits(1).reports("division by zero");
    run("eventually(true) < 20", &[]).exits(2).reports("between 0 and 1");
    run("eventually(walker.at > 3) < 0.5", &[]).exits(0).reports("no state of the model meets its target");
    run("eventually(true) < 0.5", &["--property", "eventually(1) < 1"]).exits(2).reports("have no ids");
    assert_eq!(run("eventually(true) < 0.5", &["--max-states", "2"]).exits(3).stdout, "");
}
