//! The rules of actions that can be checked one declaration or one statement at a time.

use rpoo_grammar::Span;
use rpoo_grammar::ast::{
    self, ActionMember, Expr, ExprKind, MemberKind, MessageKind, Name, RoleClause, StatementKind, StepKind,
};
use rpoo_ir::{ExceptionTree, Start};

use super::declarations::{repeated, unknown};
use super::plan::{Action, Plan, Reference, Role};
use super::script::{Part, Point, names_in, root};
use crate::diagnostic::{Diagnostic, code, counted, error};

/// What the class of a role receives besides the author's messages.
const PROTOCOL_MESSAGES: [&str; 10] = [
    "startRole",
    "takeRole",
    "resumeRole",
    "withdrawEntry",
    "suspend",
    "handle",
    "runAbort",
    "endNormally",
    "endExceptionally",
    "endAborted",
];

type Verdict = Result<(), Diagnostic>;

struct Rules<'p, 'a> {
    plan: &'p Plan<'a>,
    id: usize,
    action: &'p Action<'a>,
}

pub fn check(plan: &Plan, diagnostics: &mut Vec<Diagnostic>) {
    for (id, action) in plan.actions.iter().enumerate() {
        let rules = Rules { plan, id, action };
        let syntax = action.syntax;
        diagnostics.extend(rules.repeated_names());
        let verdicts = [rules.header()].into_iter();
        let verdicts = verdicts
            .chain(syntax.uses.iter().map(|name| rules.used_object(name)))
            .chain(syntax.signals.iter().map(|name| rules.exception(name)))
            .chain(syntax.members.iter().map(|member| rules.member(member)))
            .chain(action.roles.iter().flat_map(|role| [rules.entry(role), rules.clauses(role.syntax)]))
            .chain(action.points().map(|(role, point)| rules.point(&action.roles[role], point)));
        diagnostics.extend(verdicts.filter_map(Result::err));
    }
}

/// Fails unless an `enter` names a role of `action`, with the right number of arguments.
pub fn entered_role<'p, 'a>(action: &'p Action<'a>, entry: &ast::Entry) -> Result<&'p Role<'a>, Diagnostic> {
    let names = action.roles.iter().map(|role| role.syntax.name.text.as_str());
    let role = &action.roles[action.role(&entry.role.text).ok_or_else(|| unknown("role", &entry.role, names))?];
    takes(&role.syntax.name, role.syntax.parameters.len(), entry.arguments.len(), entry.role.span).map(|()| role)
}

fn takes(declared: &Name, wanted: usize, given: usize, span: Span) -> Verdict {
    if wanted == given {
        return Ok(());
    }
    Err(error(code::ARGUMENTS, format!("`{}` takes {}", declared.text, counted(wanted, "argument")))
        .at(span, format!("this has {given}"))
        .at(declared.span, "declared here"))
}

impl Rules<'_, '_> {
    fn name(&self) -> &str {
        &self.action.syntax.name.text
    }

    fn is_top_level(&self) -> bool {
        matches!(self.action.start, Start::Run | Start::Taken)
    }

    fn exception(&self, name: &Name) -> Verdict {
        self.plan.declarations.exception(name).map(drop)
    }

    fn repeated_names(&self) -> Vec<Diagnostic> {
        let ast::Action { uses, signals, members, .. } = self.action.syntax;
        let mut groups: [Vec<&Name>; 8] = Default::default();
        (groups[6], groups[7]) = (uses.iter().collect(), signals.iter().collect());
        for member in members {
            match member {
                ActionMember::Core(ast::Member { kind: MemberKind::Message(message), .. }) => {
                    groups[message.kind as usize].push(&message.name);
                }
                ActionMember::Role(role) => groups[4].push(&role.name),
                ActionMember::Requires(name, _) | ActionMember::Ensures(name, ..) => groups[5].push(name),
                _ => {}
            }
        }
        groups.into_iter().flat_map(repeated).collect()
    }

    fn header(&self) -> Verdict {
        match self.action.syntax.signals.first() {
            _ if self.action.roles.is_empty() => {
                Err(error(code::ACTION_ROLES, format!("`{}` has no role", self.name()))
                    .at(self.action.syntax.name.span, "nobody does its work")
                    .help("add one: `role worker { }`"))
            }
            Some(first) if self.is_top_level() => Err(self.signal_at_top(first)),
            _ => Ok(()),
        }
    }

    fn signal_at_top(&self, exception: &Name) -> Diagnostic {
        error(code::ACTION_SIGNAL, format!("the top-level action `{}` signals an exception", self.name()))
            .at(exception.span, "no action is there to receive it")
            .help("handle it in every role")
    }

    fn used_object(&self, name: &Name) -> Verdict {
        let declarations = self.plan.declarations;
        let names = declarations.externals.iter().map(|external| external.name.text.as_str());
        let external = declarations.external(&name.text).ok_or_else(|| unknown("external object", name, names))?;
        let holds = |action: &&Action| action.externals.contains(&external);
        let (outer, message, help) = match self.action.start {
            Start::Nested(parent) if !holds(&&self.plan.actions[parent]) => (
                &self.plan.actions[parent],
                "does not use",
                "the objects of a nested action are among its parent's; add it there, or make this a composed action",
            ),
            Start::Called(caller) => match self.plan.outwards(caller).find(holds) {
                Some(holder) => (holder, "holds", "a composed action has its own objects; nest this one with `enter`"),
                None => return Ok(()),
            },
            _ => return Ok(()),
        };
        let outer = &outer.syntax.name;
        Err(error(
            code::ACTION_OBJECTS,
            format!("`{}` uses `{}`, which `{}` {message}", self.name(), name.text, outer.text),
        )
        .at(name.span, "used here")
        .at(outer.span, "it runs inside this action")
        .help(help))
    }

    fn member(&self, member: &ActionMember) -> Verdict {
        match member {
            ActionMember::Core(ast::Member { kind: MemberKind::Message(message), span }) => {
                if message.kind == MessageKind::Sync || message.from.is_some() || message.result.is_some() {
                    Err(error(code::MESSAGE_USE, "a message of an action is asynchronous, and has no `from`")
                        .at(*span, "declared here")
                        .help("a receive names its sender, as in `client?number(n);`"))
                } else if message.kind == MessageKind::Async && PROTOCOL_MESSAGES.contains(&message.name.text.as_str())
                {
                    Err(error(code::DUPLICATE, format!("the protocol has a message `{}`", message.name.text))
                        .at(message.name.span, "pick another name"))
                } else {
                    Ok(())
                }
            }
            ActionMember::Core(member) => Err(error(code::MISPLACED, "this does not belong in an action")
                .at(member.span, "expected a role, a message, a contract or a nested action")
                .help("roles share data through an `external` object, and keep their own in a `var` of the role")),
            ActionMember::Ensures(_, Some(exception), _) => self.exception(exception),
            _ => Ok(()),
        }
    }

    fn entry(&self, role: &Role) -> Verdict {
        let ast::Role { name, parameters, taker, .. } = role.syntax;
        let (span, label, help) = match (self.action.start, taker, parameters.first()) {
            (Start::Nested(_) | Start::Called(_), Some(taker), _) => {
                (taker.name.span, "an object cannot take it", "only a role of a top-level action has `by`".to_owned())
            }
            (Start::Nested(_), ..) if self.plan.takers(self.id, role).is_empty() => {
                let help = format!("a role of the parent takes it with `enter {}.{}(..);`", self.name(), name.text);
                (name.span, "no role of the parent enters it", help)
            }
            (Start::Run | Start::Taken | Start::Called(_), None, Some(first)) => {
                let help =
                    "a role gets arguments from an `enter`: in a role of its parent, or in the object after `by`";
                (first.name.span, "so nothing gives this a value", help.to_owned())
            }
            _ => return Ok(()),
        };
        let message = format!("nobody takes the role `{}` of `{}`", name.text, self.name());
        Err(error(code::ACTION_ROLES, message).at(span, label).help(help))
    }

    fn clauses(&self, role: &ast::Role) -> Verdict {
        let mut names = Vec::new();
        for clause in &role.clauses {
            match clause {
                RoleClause::Handle(handler) => {
                    handler.exceptions.iter().try_for_each(|name| self.exception(name))?;
                    names.extend(&handler.exceptions);
                }
                RoleClause::On(word, _) if ["abort", "commit"].contains(&word.text.as_str()) => names.push(word),
                RoleClause::On(word, _) => {
                    return Err(error(code::SYNTAX, format!("expected `abort` or `commit`, found `{}`", word.text))
                        .at(word.span, "not expected here"));
                }
            }
        }
        let twice = |first: Diagnostic| Diagnostic { message: "a role has two blocks for this".to_owned(), ..first };
        repeated(names).into_iter().next().map(twice).map_or(Ok(()), Err)
    }

    fn point(&self, role: &Role, point: &Point) -> Verdict {
        let Some(step) = point.step else { return Ok(()) };
        self.fits_part(point)?;
        for (name, span) in point.expressions().into_iter().flat_map(names_in) {
            let external = self.plan.declarations.external(name).filter(|_| role.script.local(point, name).is_none());
            if external.is_some_and(|external| !self.action.externals.contains(&external) || point.part == Part::Commit)
            {
                let help = match point.part {
                    Part::Commit => {
                        "`on commit` runs after the transaction; copy the value to a `var` before".to_owned()
                    }
                    _ => format!("say so: `action {} uses {name}`", self.name()),
                };
                let message = format!("`{}` does not hold `{name}`", self.name());
                return Err(error(code::ACTION_OBJECTS, message).at(span, "used here").help(help));
            }
        }
        match &step.kind {
            StepKind::Raise(name) | StepKind::MayRaise(name) => self.exception(name),
            StepKind::Signal(name) => self.signal(name),
            StepKind::Core(statement) => self.statement(role, point, statement),
            _ => Ok(()),
        }
    }

    fn fits_part(&self, point: &Point) -> Verdict {
        let (message, help) = match (point.part, point.step.map(|step| &step.kind)) {
            (Part::Commit, _) => match point.statement() {
                Some(StatementKind::Do(Expr { kind: ExprKind::Message(_, message), .. })) if !message.is_call => {
                    return Ok(());
                }
                _ => ("`on commit` only sends messages", "it runs in the firing that ends the action"),
            },
            (Part::Body, Some(StepKind::Signal(_))) => {
                ("only a handler can `signal`", "write `raise`; the action passes on whatever it lists after `signals`")
            }
            (Part::Abort, Some(StepKind::Raise(_) | StepKind::MayRaise(_) | StepKind::Signal(_))) => {
                ("`on abort` cannot raise or signal", "the action is already being rolled back")
            }
            (Part::Abort, _) if Reference::of(point).is_some() => {
                ("`on abort` cannot start an action", "the action is already being rolled back")
            }
            _ => return Ok(()),
        };
        Err(error(code::MISPLACED, message).at(point.span, "not allowed here").help(help))
    }

    fn signal(&self, name: &Name) -> Verdict {
        let exception = self.plan.declarations.exception(name)?;
        if self.is_top_level() {
            Err(self.signal_at_top(name))
        } else if exception == ExceptionTree::FAILURE
            || self.plan.declarations.tree.is_under(exception, &self.action.signals)
        {
            Ok(())
        } else {
            Err(error(code::ACTION_SIGNAL, format!("`{}` does not say that it signals `{}`", self.name(), name.text))
                .at(name.span, "signalled here")
                .help(format!("say so: `action {} .. signals {}`", self.name(), name.text)))
        }
    }

    fn statement(&self, role: &Role, point: &Point, statement: &ast::Statement) -> Verdict {
        match &statement.kind {
            StatementKind::When(_) | StatementKind::Choose(_) | StatementKind::Assert(..) => Ok(()),
            StatementKind::Let(line) => match &line.value.kind {
                ExprKind::Message(target, _) if !role.is_taker(target) => Err(self.outsider(target)),
                ExprKind::New(..) | ExprKind::Clone(_) => Err(not_in_role(statement.span)),
                _ => Ok(()),
            },
            StatementKind::Do(Expr { kind: ExprKind::New(..) | ExprKind::Clone(_), .. }) => {
                Err(not_in_role(statement.span))
            }
            StatementKind::Do(Expr { kind: ExprKind::Message(target, sent), .. }) if !role.is_taker(target) => {
                let kind = self.channel(role, target, MessageKind::Output)?;
                if sent.is_call || kind == MessageKind::Async && point.part == Part::Commit {
                    return Err(error(code::MESSAGE_USE, "this cannot be sent here")
                        .at(statement.span, "roles send with a dot, and to each other only while the action runs"));
                }
                self.message(kind, &sent.name, sent.arguments.len())
            }
            StatementKind::Do(_) => Ok(()),
            StatementKind::Receive(receive) => {
                let named = receive.sender.as_ref().filter(|sender| !matches!(sender.kind, ExprKind::Wildcard));
                if let Some(sender) = named.filter(|sender| role.is_taker(sender)) {
                    return Err(error(code::ACTION_TALK, "a role does not receive from the object that took it")
                        .at(sender.span, "this object")
                        .help("ask it with a sync message: `let answer = agent!question();`"));
                }
                let kind = named.map_or(Ok(MessageKind::Async), |it| self.channel(role, it, MessageKind::Input))?;
                self.message(kind, &receive.name, receive.arguments.len())
            }
            StatementKind::Enter(entry) => match self.plan.target(self.id, Reference::Enter(entry)) {
                Some(inner) => entered_role(&self.plan.actions[inner], entry).map(drop),
                None => Ok(()),
            },
            StatementKind::Assign(target, ..) => self.assignment(role, point, target),
            _ => Err(not_in_role(statement.span)),
        }
    }

    /// The kind of message that a role exchanges with `party`.
    fn channel(&self, role: &Role, party: &Expr, with_env: MessageKind) -> Result<MessageKind, Diagnostic> {
        match &party.kind {
            ExprKind::Env => Ok(with_env),
            ExprKind::Name(name) if *name == role.syntax.name.text => {
                Err(error(code::ACTION_TALK, "a role does not talk to itself").at(party.span, "this is the role"))
            }
            ExprKind::Name(name) if self.action.role(name).is_some() => Ok(MessageKind::Async),
            _ => Err(self.outsider(party)),
        }
    }

    fn outsider(&self, party: &Expr) -> Diagnostic {
        let names: Vec<_> = self.action.roles.iter().map(|role| role.syntax.name.text.as_str()).collect();
        error(code::ACTION_TALK, "roles talk only inside their action")
            .at(party.span, format!("expected `env` or a role of `{}`, and a message without a result", self.name()))
            .help(format!("its roles are `{}`", names.join("`, `")))
    }

    fn message(&self, kind: MessageKind, name: &Name, arguments: usize) -> Verdict {
        if let Some((_, message)) = self.action.message(kind, &name.text) {
            return takes(&message.name, message.parameters.len(), arguments, name.span);
        }
        let noun = match kind {
            MessageKind::Input => "input",
            MessageKind::Output => "output",
            _ => "message",
        };
        Err(unknown(noun, name, self.action.messages(kind).map(|(_, message)| message.name.text.as_str()))
            .or_help(format!("declare it in `{}`: `{noun} {}(..);`", self.name(), name.text)))
    }

    fn assignment(&self, role: &Role, point: &Point, target: &Expr) -> Verdict {
        let name = root(target).map_or("", |(name, _)| name);
        let refusal = error(code::WRONG_KIND, "this cannot be assigned")
            .at(target.span, "neither a `var` of the role nor a variable of an external object");
        match role.script.local(point, name).map(|local| &role.script.locals[local]) {
            Some(local) if local.is_mutable => Ok(()),
            Some(local) => Err(refusal
                .at(local.span, "bound here, once and for all")
                .help(format!("declare it as `var {name}: Type = ..;`"))),
            None if self.plan.declarations.external(name).is_some() && !matches!(target.kind, ExprKind::Name(_)) => {
                Ok(())
            }
            None => Err(refusal),
        }
    }
}

impl Role<'_> {
    pub fn is_taker(&self, party: &Expr) -> bool {
        matches!((&party.kind, &self.syntax.taker), (ExprKind::Name(name), Some(taker)) if *name == taker.name.text)
    }
}

fn not_in_role(span: Span) -> Diagnostic {
    error(code::MISPLACED, "a role cannot do this")
        .at(span, "this belongs in a transition of a class")
        .help("a role has no places or links, and makes no objects")
}
