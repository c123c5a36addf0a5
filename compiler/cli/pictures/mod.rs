//! What each diagram of a model shows. `rpoo-draw` lays them out and writes them.

mod capsules;
mod classes;
mod exceptions;
mod migration;
mod net;
mod objects;
mod run;
mod sequence;
mod spaces;
mod statechart;
mod traces;

use std::ops::Range;

use rpoo_ir::{ClassId, Effect, EffectKind, LIBRARY_COORDINATOR, Model, Node as Code, ObjectId};

pub use self::capsules::Capsules;
pub use self::classes::classes;
pub use self::exceptions::exceptions;
pub use self::net::{has_net, net};
pub use self::objects::{contents, objects};
pub use self::run::Run;
pub use self::sequence::{sequence, sequence_of_steps};
pub use self::spaces::{Captions, chain, space, test_graph};
pub use self::traces::{Followed, Follower, initial_state, stopped};

/// Whether the compiler wrote a class, for a role, an external object or the coordinator of an action.
fn serves_actions(model: &Model, class: ClassId) -> bool {
    let objects = (0..model.objects.len() as u32).map(ObjectId::Declared);
    let mut own = objects.filter(|&object| model.class_of(object) == class).take(1);
    model.class(class).name == LIBRARY_COORDINATOR
        || own.any(|object| model.atomic.has(object) && model.atomic.coordinated_by(object).is_none())
}

/// Leaves out the machinery of actions, and the classes of the library that have no object.
fn is_shown(model: &crate::Model, id: ClassId) -> bool {
    let ir = model.ir();
    let makes = |code| matches!(code, Code::Effect(Effect { kind: EffectKind::New { class, .. }, .. }) if *class == id);
    let is_used = || {
        let mut code = ir.classes.iter().flat_map(|class| &class.transitions).flat_map(|transition| transition.nodes());
        ir.objects.iter().any(|object| object.class == id) || code.any(makes)
    };
    !serves_actions(ir, id) && (!model.compilation().is_library(ir.class(id).span) || is_used())
}

/// A piece of source on one line, without a final `;`.
fn quote(model: &crate::Model, file: u32, range: Range<usize>) -> String {
    quote_lines(model, file, range).iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ")
}

/// The lines of a piece of source, indented from its start, without lines of comment or a final `;`.
fn quote_lines(model: &crate::Model, file: u32, range: Range<usize>) -> Vec<String> {
    let text = model.sources().get(file as usize).and_then(|source| source.text.get(range)).unwrap_or_default();
    let lines = text.trim_end_matches(';').lines().map(|line| line.trim_end().replace('\t', "    "));
    let mut lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with("//")).collect();
    let indentation = |line: &String| line.len() - line.trim_start_matches(' ').len();
    let margin = lines.iter().skip(1).map(indentation).min().unwrap_or(0);
    lines.iter_mut().skip(1).for_each(|line| line.replace_range(..margin, ""));
    lines
}
