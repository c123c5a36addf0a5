//! Follows a given trace.
//!
//! The tester gives the inputs in their order, each once all that stands before it has come. The program decides
//! the order of its outputs, so one may come earlier than it is written, and others that the model allows may pass.

use indexmap::IndexSet;
use rpoo_testing::{Advice, Belief, Departure, Goal, Progress, Stage, StepId, Stop, Suspension, Trace, replay};

use super::{Guide, await_output, is_safe};

/// How many steps early an output may come.
const EARLY: usize = 64;

pub struct Script {
    steps: Vec<StepId>,
    /// The first step that has not come, and the later ones that have.
    stages: IndexSet<(usize, Vec<usize>)>,
}

impl Script {
    /// The steps must be a trace of the model.
    pub fn new(steps: Vec<StepId>) -> Self {
        Script { steps, stages: IndexSet::new() }
    }

    /// For as much of the trace as the model allows.
    pub fn of_trace(automaton: &mut Suspension, trace: &Trace) -> Result<(Self, Option<Departure>), Stop> {
        let mut recorder = Recorder::default();
        let departure = replay(automaton, trace, Some(&mut recorder))?.departure;
        Ok((Script::new(recorder.0), departure))
    }

    fn progress(&mut self, mut next: usize, mut early: Vec<usize>) -> Progress {
        early.sort_unstable();
        while early.first() == Some(&next) {
            next = early.remove(0) + 1;
        }
        if next == self.steps.len() {
            return Progress::Accepted;
        }
        Progress::At(Stage(self.stages.insert_full((next, early)).0 as u32))
    }
}

impl Goal for Script {
    fn start(&mut self, _: &mut Suspension) -> Result<Progress, Stop> {
        Ok(self.progress(0, Vec::new()))
    }

    fn advance(&mut self, automaton: &mut Suspension, from: Stage, step: StepId) -> Result<Progress, Stop> {
        let (next, mut early) = self.stages[from.0 as usize].clone();
        let is_input = |step| automaton.steps()[step].is_input();
        if step == self.steps[next] {
            early.push(next);
        } else if is_input(step) || step == StepId::QUIET && !is_input(self.steps[next]) {
            return Ok(Progress::Refused);
        } else if step != StepId::QUIET {
            let mut later = next..self.steps.len().min(next + EARLY);
            early.extend(later.find(|index| self.steps[*index] == step && !early.contains(index)));
        }
        Ok(self.progress(next, early))
    }

    fn merit(&self, stage: Stage) -> u64 {
        let (next, early) = &self.stages[stage.0 as usize];
        (next + early.len()) as u64
    }
}

impl Guide for Script {
    fn advise(&mut self, automaton: &mut Suspension, belief: Belief, stage: Stage) -> Result<Advice, Stop> {
        let step = self.steps[self.stages[stage.0 as usize].0];
        Ok(match automaton.steps()[step].is_input() {
            true if is_safe(automaton, belief, step)? => Advice::Give(step),
            true => await_output(automaton, belief)?.unwrap_or(Advice::GiveUp),
            false => Advice::Await(step),
        })
    }
}

/// Notes the steps that it is given, and never decides.
#[derive(Default)]
struct Recorder(Vec<StepId>);

impl Goal for Recorder {
    fn start(&mut self, _: &mut Suspension) -> Result<Progress, Stop> {
        Ok(Progress::At(Stage(0)))
    }

    fn advance(&mut self, _: &mut Suspension, from: Stage, step: StepId) -> Result<Progress, Stop> {
        self.0.push(step);
        Ok(Progress::At(from))
    }
}
