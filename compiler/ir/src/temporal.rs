//! Properties of whole runs, and the fairness under which they are judged.

use crate::{ActionPattern, Property, Span};

/// What a run owes a transition, for each object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fairness {
    /// It fires again if it stays enabled.
    Weak,
    /// It fires again if it is enabled again and again.
    Strong,
}

#[derive(Clone, Debug)]
pub struct Temporal {
    pub kind: TemporalKind,
    pub name: String,
    pub span: Span,
    pub atoms: Vec<Atom>,
    /// The atom that holds while some object has yet to choose its initial values. No other is true until then.
    pub starting: Option<usize>,
    /// One, or one for each value of its index.
    pub formulas: Vec<Formula>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemporalKind {
    /// The formula holds of every fair run.
    Ltl,
    /// Every state has a way to a moment of which the formula holds. That has no temporal operator.
    AlwaysReachable,
}

/// What is true or false of one moment of a run: a state, and the firing that led to it.
#[derive(Clone, Debug)]
pub enum Atom {
    State(Property),
    /// One of the firing's actions matches. With the number of the pattern's locals.
    Action(ActionPattern, usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    /// An index into the atoms.
    Atom(usize),
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Implies(Box<Formula>, Box<Formula>),
    Next(Box<Formula>),
    Always(Box<Formula>),
    Eventually(Box<Formula>),
    Until(Box<Formula>, Box<Formula>),
    /// The body of a `forall` for one value, such as `i = 2`.
    Instance(String, Box<Formula>),
}
