//! Every `rpoo` block in the README and the manual is a model that gives the answer it claims.

use crate::answers::assert_answer;
use crate::support::{Scratch, expectation, files_in, read};

#[test]
fn models_in_the_manual() {
    let (scratch, mut models) = (Scratch::new(), 0);
    for page in [vec!["README.md".to_owned()], files_in("docs", "md")].concat() {
        for (index, block) in read(&page).split("```rpoo\n").skip(1).enumerate() {
            let source = block.split("```").next().unwrap();
            let path = scratch.file(&format!("{page}.{}.rpoo", index + 1), source);
            assert_answer(&[&path], expectation(source).unwrap_or("holds"));
            models += 1;
        }
    }
    assert!(models >= 3, "only {models} models were found");
}
