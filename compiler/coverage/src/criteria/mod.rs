//! The criteria that `--cover` knows.

mod bindings;
mod data_flow;
mod messages;
mod sends;
mod transitions;

use self::data_flow::{DataFlow, Uses};
use self::{bindings::Bindings, messages::Messages, transitions::Transitions};
use crate::{Criterion, Tested};

pub struct NamedCriterion {
    pub name: &'static str,
    /// What it asks for.
    pub summary: &'static str,
    pub build: for<'m> fn(Tested<'m>) -> Box<dyn Criterion + 'm>,
}

pub const CRITERIA: &[NamedCriterion] = &[
    NamedCriterion { name: "transitions", summary: "Each transition", build: |tested| Box::new(Transitions(tested)) },
    NamedCriterion {
        name: "messages",
        summary: "Each message, input and output",
        build: |tested| Box::new(Messages(tested)),
    },
    NamedCriterion {
        name: "all-defs",
        summary: "Each write of a variable or place, with some read that sees it",
        build: |tested| Box::new(DataFlow::new(tested, Uses::Any)),
    },
    NamedCriterion {
        name: "all-du-pairs",
        summary: "Each write of a variable or place, with each read that can see it",
        build: |tested| Box::new(DataFlow::new(tested, Uses::Each)),
    },
    NamedCriterion {
        name: "all-bindings",
        summary: "Each class behind an interface, at each send to it",
        build: |tested| Box::new(Bindings(tested)),
    },
];
