//! A copy of a model from which either engine tells what temporal properties need.
//!
//! Its `reachable` properties are the conditions on states. A label names only the transition that starts a firing,
//! so a fair partner reports itself with an output of the copy's own, and so does an object that ends.

use rpoo_ir::{
    Action, Atom, Effect, EffectKind, Expr, ExprKind, Fairness, Label, Message, MessageId, MessageKind, Model,
    ObjectId, PropertyKind, Span, Type, Value,
};

const ENDS: i64 = -1;

pub struct Instrumented {
    pub model: Model,
    /// By temporal property and atom: for a condition on states, its position among the copy's properties.
    pub conditions: Vec<Vec<Option<usize>>>,
    report: MessageId,
}

pub enum Report {
    Answers(ObjectId, usize),
    Ends(ObjectId),
}

impl Instrumented {
    pub fn new(original: &Model) -> Instrumented {
        let mut model = original.clone();
        let is_judged = |kind| matches!(kind, PropertyKind::Invariant | PropertyKind::Reachable | PropertyKind::Final);
        model.properties.retain(|property| !is_judged(property.kind));
        let mut position = |atom: &Atom| {
            let Atom::State(condition) = atom else { return None };
            model.properties.push(condition.clone());
            Some(model.properties.len() - 1)
        };
        let conditions = original.temporal.iter().map(|it| it.atoms.iter().map(&mut position).collect()).collect();

        let report = MessageId(model.messages.len() as u32);
        let (name, parameters) = (String::new(), vec![Type::INT]);
        model.messages.push(Message { name, kind: MessageKind::Output, parameters, from: None, result: None });
        for class in &mut model.classes {
            let is_strongly_fair = class.transitions.iter().any(|it| it.fairness == Some(Fairness::Strong));
            for (index, transition) in class.transitions.iter_mut().enumerate() {
                if is_strongly_fair {
                    report_ends(&mut transition.effects, report);
                }
                if transition.fairness.is_some() && transition.accepts.is_some() {
                    transition.effects.push(reporting(report, index as i64, transition.span));
                }
            }
        }
        Instrumented { model, conditions, report }
    }

    pub fn report(&self, action: &Action) -> Option<Report> {
        match (action.sender.filter(|_| action.message == self.report)?, &action.arguments[0]) {
            (object, Value::Int(ENDS)) => Some(Report::Ends(object)),
            (object, Value::Int(transition)) => Some(Report::Answers(object, *transition as usize)),
            _ => None,
        }
    }

    /// Makes it a label of the original.
    pub fn restore(&self, label: &mut Label) {
        label.actions.retain(|action| action.message != self.report);
    }
}

fn report_ends(effects: &mut Vec<Effect>, report: MessageId) {
    for effect in effects.iter_mut() {
        match &mut effect.kind {
            EffectKind::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|it| report_ends(it, report)),
            EffectKind::Match(_, arms) => arms.iter_mut().for_each(|(_, body)| report_ends(body, report)),
            EffectKind::For(_, _, body) => report_ends(body, report),
            _ => {}
        }
    }
    let end = effects.iter().find(|effect| matches!(effect.kind, EffectKind::End)).map(|effect| effect.span);
    effects.extend(end.map(|span| reporting(report, ENDS, span)));
}

fn reporting(message: MessageId, number: i64, span: Span) -> Effect {
    let ty = Type::Int { min: number, max: number };
    let arguments = vec![Expr { kind: ExprKind::Constant(Value::Int(number)), ty, span }];
    Effect { kind: EffectKind::Send { target: None, message, arguments }, span }
}
