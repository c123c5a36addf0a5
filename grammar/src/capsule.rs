//! Capsules, protocols and their state machines.

use crate::Span;
use crate::ast::{Binding, Class, Expr, Name, Parameter, Statement};

#[derive(Clone, Debug)]
pub struct Protocol {
    pub name: Name,
    pub signals: Vec<Signal>,
    pub machine: Vec<ChartLine>,
}

#[derive(Clone, Debug)]
pub struct Signal {
    /// A plain port sends it, and a conjugated one receives it.
    pub is_out: bool,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Capsule {
    /// The heading, and the members that a class could have too.
    pub class: Class,
    pub ports: Vec<Port>,
    pub parts: Vec<Part>,
    pub timers: Vec<Timer>,
    pub connectors: Vec<Connector>,
    pub machine: Vec<ChartLine>,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub is_relay: bool,
    pub name: Name,
    pub is_conjugated: bool,
    pub protocol: Name,
    pub replicas: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: Name,
    pub index: Option<Binding>,
    pub capsule: Name,
    /// An optional part has none.
    pub arguments: Option<Vec<Expr>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Timer {
    pub name: Name,
    pub span: Span,
}

/// `connect a with b for i in domain;` as a declaration.
#[derive(Clone, Debug)]
pub struct Connector {
    pub ends: [Expr; 2],
    pub loops: Vec<Binding>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ChartLine {
    pub kind: ChartLineKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ChartLineKind {
    State(Name, Vec<ChartLine>),
    Choice(Name),
    Junction(Name),
    Entry(Vec<Statement>),
    Exit(Vec<Statement>),
    Arrow(Box<Arrow>),
    Ignore(Vec<Trigger>),
    Defer(Vec<Trigger>),
}

/// A transition of a state machine.
#[derive(Clone, Debug)]
pub struct Arrow {
    pub name: Option<Name>,
    /// The paths of the source and the target. An internal transition has none.
    pub ends: Option<[Vec<Name>; 2]>,
    pub triggers: Vec<Trigger>,
    pub guard: Option<Expr>,
    pub effects: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub struct Trigger {
    pub origin: Origin,
    pub signal: Name,
    /// Without brackets, any arguments match.
    pub arguments: Option<Vec<Expr>>,
    pub span: Span,
}

/// What stands before the signal of a trigger.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A port with a pattern for its index, a timer, or `env`.
    Port(Name, Option<Expr>),
    /// A message that the capsule declares, with a pattern for its sender.
    Object(Option<Expr>),
}

/// One line between the braces of a capsule.
pub(crate) enum CapsuleLine {
    Member(crate::ast::Member),
    Port(Port),
    Part(Part),
    Timer(Timer),
    Connector(Connector),
    Chart(ChartLine),
}

pub(crate) enum ProtocolLine {
    Signal(Signal),
    Chart(ChartLine),
}

impl Capsule {
    pub(crate) fn new(name: Name, parameters: Vec<Parameter>, interfaces: Vec<Name>, lines: Vec<CapsuleLine>) -> Self {
        let mut capsule = Capsule {
            class: Class { name, parameters, interfaces, members: Vec::new() },
            ports: Vec::new(),
            parts: Vec::new(),
            timers: Vec::new(),
            connectors: Vec::new(),
            machine: Vec::new(),
        };
        for line in lines {
            match line {
                CapsuleLine::Member(member) => capsule.class.members.push(member),
                CapsuleLine::Port(port) => capsule.ports.push(port),
                CapsuleLine::Part(part) => capsule.parts.push(part),
                CapsuleLine::Timer(timer) => capsule.timers.push(timer),
                CapsuleLine::Connector(connector) => capsule.connectors.push(connector),
                CapsuleLine::Chart(line) => capsule.machine.push(line),
            }
        }
        capsule
    }
}

impl Protocol {
    pub(crate) fn new(name: Name, lines: Vec<ProtocolLine>) -> Self {
        let mut protocol = Protocol { name, signals: Vec::new(), machine: Vec::new() };
        for line in lines {
            match line {
                ProtocolLine::Signal(signal) => protocol.signals.push(signal),
                ProtocolLine::Chart(line) => protocol.machine.push(line),
            }
        }
        protocol
    }
}
