//! Follows the events of each action, and says which property one of them breaks.
//!
//! Only the order of events counts, not how firings group them, so the same rules judge a model and a log.

use rpoo_ir::{Atomic, AtomicAction, ExceptionTree, Model, Moment, Span, Start, Value};

use crate::event::{Ending, Event, RoleEvent, TransactionEvent};

/// A property that does not hold.
#[derive(Clone, Debug)]
pub struct Breach {
    /// As `check --json` calls it.
    pub kind: &'static str,
    pub property: String,
    pub message: String,
    pub span: Span,
}

/// One bit for each role of an action.
type Roles = u64;

/// What has happened in an action since it last ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Watch {
    entered: Roles,
    started: Roles,
    finished: Roles,
    suspended: Roles,
    handling: Roles,
    aborting: Roles,
    left: Roles,
    /// What was raised before any handler ran, resolved.
    raised: Option<usize>,
    /// What the handlers have signalled, ascending, with `Failure` for a raise.
    failures: Vec<usize>,
    is_interrupted: bool,
    ending: Option<Ending>,
    transactions: Vec<Transaction>,
    /// Only kept for an action that is run, and so ends once.
    has_ended: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Transaction {
    last: Option<TransactionEvent>,
    /// The values that the object next tells are those after `last`.
    awaits_values: bool,
    at_start: Option<Value>,
}

/// The moment has come for some contracts of an action.
pub struct Due {
    pub action: usize,
    pub moment: Moment,
    /// What each of its objects held at the start, if it has told.
    pub at_start: Vec<Option<Value>>,
}

/// The observers of all actions.
pub struct Observers<'m> {
    model: &'m Model,
    pub watches: Vec<Watch>,
    pub due: Vec<Due>,
}

/// The observer of one action, with those of the others to look at.
struct Observer<'a> {
    atomic: &'a Atomic,
    id: usize,
    action: &'a AtomicAction,
    watches: &'a [Watch],
    watch: &'a Watch,
}

type Verdict = Result<(), Breach>;

impl<'m> Observers<'m> {
    pub fn new(model: &'m Model) -> Self {
        Observers { model, watches: model.atomic.actions.iter().map(Watch::new).collect(), due: Vec::new() }
    }

    fn observer(&self, id: usize) -> Observer<'_> {
        let atomic = &self.model.atomic;
        Observer { atomic, id, action: &atomic.actions[id], watches: &self.watches, watch: &self.watches[id] }
    }

    pub fn see(&mut self, event: &Event) -> Verdict {
        match *event {
            Event::Role { action, role, kind } => {
                self.observer(action).role_event(role, kind)?;
                self.note_role_event(action, 1 << role, kind);
            }
            Event::Transaction { action, object, kind } => {
                self.observer(action).transaction(object, kind)?;
                self.stop_awaiting(self.model.atomic.actions[action].externals[object]);
                let transaction = &mut self.watches[action].transactions[object];
                (transaction.last, transaction.awaits_values) = (Some(kind), true);
            }
            Event::Holds { external, ref values } => {
                let Some((action, object)) = self.stop_awaiting(external) else { return Ok(()) };
                self.observer(action).values(self.model, object, values)?;
                self.watches[action].transactions[object].at_start.get_or_insert_with(|| values.clone());
            }
            Event::Interrupt { action } => self.watches[action].is_interrupted = self.watches[action].started != 0,
        }
        Ok(())
    }

    /// Gives the transaction that was waiting for the values of an external object.
    fn stop_awaiting(&mut self, external: usize) -> Option<(usize, usize)> {
        self.model.atomic.actions.iter().zip(&mut self.watches).enumerate().find_map(|(id, (action, watch))| {
            let object = action.externals.iter().position(|&used| used == external)?;
            std::mem::take(&mut watch.transactions[object].awaits_values).then_some((id, object))
        })
    }

    fn note_role_event(&mut self, id: usize, role: Roles, kind: RoleEvent) {
        let (atomic, watch) = (&self.model.atomic, &mut self.watches[id]);
        match kind {
            RoleEvent::Enter => watch.entered |= role,
            RoleEvent::Withdraw => watch.entered &= !role,
            RoleEvent::Finish => watch.finished |= role,
            RoleEvent::Raise(exception) => watch.raise(exception, &atomic.exceptions),
            RoleEvent::Signal(exception) => watch.fail(exception),
            RoleEvent::Suspend => (watch.suspended, watch.finished) = (watch.suspended | role, watch.finished & !role),
            RoleEvent::Handle(_) => {
                (watch.handling, watch.suspended) = (watch.handling | role, watch.suspended & !role)
            }
            RoleEvent::RunAbort => (watch.aborting, watch.finished) = (watch.aborting | role, watch.finished & !role),
            RoleEvent::Start => {
                let is_first = watch.started == 0;
                watch.started |= role;
                if is_first {
                    self.fall_due(id, Moment::Start);
                }
            }
            RoleEvent::End(ending) => self.note_end(id, role, ending),
        }
    }

    fn note_end(&mut self, id: usize, role: Roles, ending: Ending) {
        let (atomic, action) = (&self.model.atomic, &self.model.atomic.actions[id]);
        match ending {
            _ if self.watches[id].ending.replace(ending).is_some() => {}
            Ending::Normal => self.fall_due(id, Moment::NormalEnd),
            Ending::Exceptional(exception) => {
                self.fall_due(id, Moment::ExceptionalEnd(exception));
                // It counts as raised there, whether or not the coordinator passes it on.
                if let Start::Nested(parent) = action.start {
                    self.watches[parent].raise(exception, &atomic.exceptions);
                }
            }
            Ending::Aborted => {}
        }
        let watch = &mut self.watches[id];
        (watch.left, watch.entered) = (watch.left | role, watch.entered & !role);
        if watch.left == everyone(action) {
            *watch = Watch { entered: watch.entered, has_ended: action.start == Start::Run, ..Watch::new(action) };
        }
    }

    fn fall_due(&mut self, action: usize, moment: Moment) {
        if !self.model.atomic.actions[action].contracts.is_empty() {
            let at_start = self.watches[action].transactions.iter().map(|it| it.at_start.clone()).collect();
            self.due.push(Due { action, moment, at_start });
        }
    }

    pub fn is_running(&self, action: usize) -> bool {
        self.watches[action].started != 0
    }

    /// Whether it is running, or has been `run` and is yet to start.
    pub fn owes_end(&self, action: usize) -> bool {
        self.is_running(action)
            || self.model.atomic.actions[action].start == Start::Run && !self.watches[action].has_ended
    }

    /// For a run that goes no further: an exception that nothing keeps the coordinator from acting on.
    pub fn ignored_exception(&self) -> Option<Breach> {
        (0..self.watches.len()).rev().map(|id| self.observer(id)).find_map(|observer| {
            let exception = observer.watch.outstanding().filter(|_| observer.running_inner().is_none())?;
            let is_waiting = observer.watch.aborting & !observer.watch.finished != 0;
            let what = || format!("neither handles nor signals `{}`", observer.exception(exception));
            observer.require(is_waiting, "recovery", what).err()
        })
    }

    pub fn never_ends(&self, action: usize) -> Breach {
        let what = if self.is_running(action) { "can no longer end" } else { "can no longer start, and so never ends" };
        Breach { kind: "ltl", ..self.observer(action).breach("termination", what) }
    }
}

impl Watch {
    fn new(action: &AtomicAction) -> Watch {
        Watch { transactions: vec![Transaction::default(); action.externals.len()], ..Watch::default() }
    }

    fn raise(&mut self, exception: usize, tree: &ExceptionTree) {
        match self.handling {
            0 => self.raised = Some(tree.resolve(self.raised.unwrap_or(exception), exception)),
            _ => self.fail(ExceptionTree::FAILURE),
        }
    }

    fn fail(&mut self, exception: usize) {
        if let Err(position) = self.failures.binary_search(&exception) {
            self.failures.insert(position, exception);
        }
    }

    /// An exception for which no handler has been started.
    fn outstanding(&self) -> Option<usize> {
        self.failures.first().copied().or(self.raised.filter(|_| self.handling == 0))
    }
}

fn everyone(action: &AtomicAction) -> Roles {
    Roles::MAX >> (Roles::BITS as usize - action.roles.len())
}

impl Observer<'_> {
    fn breach(&self, property: &str, what: &str) -> Breach {
        let message = format!("`{}` {what}, which breaks the property `{property}`", self.action.name);
        Breach { kind: "invariant", property: property.to_owned(), message, span: self.action.span }
    }

    fn require<Text: AsRef<str>>(&self, holds: bool, property: &str, what: impl FnOnce() -> Text) -> Verdict {
        if holds { Ok(()) } else { Err(self.breach(property, what().as_ref())) }
    }

    /// Requires every role to be among `roles`. `what` gets the name of one that is not.
    fn require_all(&self, roles: Roles, property: &str, what: impl FnOnce(&str) -> String) -> Verdict {
        let missing = everyone(self.action) & !roles;
        self.require(missing == 0, property, || what(&self.action.roles[missing.trailing_zeros() as usize].name))
    }

    /// Requires each transaction to have come to `wanted`.
    fn require_each(&self, wanted: TransactionEvent, property: &str, what: impl FnOnce(&str) -> String) -> Verdict {
        match self.watch.transactions.iter().position(|transaction| transaction.last != Some(wanted)) {
            Some(object) => Err(self.breach(property, &what(self.object(object)))),
            None => Ok(()),
        }
    }

    fn exception(&self, exception: usize) -> &str {
        self.atomic.exceptions.name(exception)
    }

    fn object(&self, object: usize) -> &str {
        &self.atomic.externals[self.action.externals[object]].name
    }

    fn is_signalled(&self, exception: usize) -> bool {
        self.atomic.exceptions.is_under(exception, &self.action.signals)
    }

    fn running_inner(&self) -> Option<&AtomicAction> {
        let mut actions = self.atomic.actions.iter().zip(self.watches);
        actions
            .find(|(inner, watch)| inner.start.outer() == Some(self.id) && watch.started != 0)
            .map(|(inner, _)| inner)
    }

    fn role_event(&self, role: usize, kind: RoleEvent) -> Verdict {
        let (watch, name, bit) = (self.watch, &self.action.roles[role].name, 1 << role);
        match kind {
            RoleEvent::Enter | RoleEvent::Withdraw => return Ok(()),
            RoleEvent::Start => return self.start(bit),
            _ => {}
        }
        let is_inside = watch.started & !watch.left & bit != 0;
        self.require(is_inside, "alternation", || match kind {
            RoleEvent::End(_) => format!("ends for `{name}` without having started"),
            _ => format!("goes on with `{name}` without having started it"),
        })?;
        self.require_all(watch.started, "synchronous_entry", |late| {
            format!("is under way before it has started `{late}`")
        })?;
        match (kind, watch.ending) {
            (RoleEvent::Handle(exception), _) => self.handle(bit, exception),
            (RoleEvent::Signal(_), _) => self
                .require(watch.handling & bit != 0, "recovery", || format!("lets `{name}` signal outside a handler")),
            (RoleEvent::End(ending), None) => self.end(ending),
            (RoleEvent::End(ending), Some(first)) => self.require(ending == first, "synchronous_exit", || {
                format!("ends for `{name}` in another way than for the others")
            }),
            _ => Ok(()),
        }
    }

    fn start(&self, role: Roles) -> Verdict {
        self.require(self.watch.started & role == 0, "alternation", || "starts again before it has ended")?;
        self.require_all(self.watch.entered, "synchronous_entry", |late| {
            format!("starts before `{late}` has entered")
        })?;
        if let Some(outer) = self.action.start.outer() {
            let what = || format!("starts outside `{}`", self.atomic.actions[outer].name);
            self.require(self.watches[outer].started != 0, "nesting", what)?;
        }
        self.require_each(TransactionEvent::Begin, "begin", |object| {
            format!("starts without a transaction on `{object}`")
        })
    }

    fn handle(&self, role: Roles, exception: usize) -> Verdict {
        let (watch, name) = (self.watch, self.exception(exception));
        self.require(watch.raised == Some(exception), "resolution", || match watch.raised {
            Some(raised) => format!("handles `{name}`, while what was raised resolves to `{}`", self.exception(raised)),
            None => format!("handles `{name}`, while nothing was raised"),
        })?;
        self.require(!self.is_signalled(exception), "recovery", || {
            format!("handles `{name}` in place of signalling it")
        })?;
        self.require(watch.handling & role == 0, "recovery", || "starts a second round of handlers")?;
        self.require_all(watch.suspended | watch.handling, "recovery", |role| {
            format!("handles `{name}` without suspending `{role}`")
        })
    }

    fn transaction(&self, object: usize, kind: TransactionEvent) -> Verdict {
        let (last, name) = (self.watch.transactions[object].last, self.object(object));
        let is_open = last == Some(TransactionEvent::Begin);
        match kind {
            TransactionEvent::Begin => {
                self.require(last.is_none(), "begin", || format!("begins a second transaction on `{name}`"))?;
                let rival = self.rival(self.action.externals[object]);
                self.require(rival.is_none(), "isolation", || {
                    format!("begins on `{name}`, which `{}` holds", rival.unwrap_or_default())
                })
            }
            TransactionEvent::Commit => {
                self.require(is_open, "commit", || format!("commits `{name}` outside a transaction"))?;
                self.require_recovered("commit", &format!("commits `{name}`"))
            }
            TransactionEvent::Rollback => {
                self.require(is_open, "rollback", || format!("rolls `{name}` back outside a transaction"))?;
                let has_cause = self.watch.outstanding().is_some() || self.watch.is_interrupted;
                self.require(has_cause, "rollback", || format!("rolls `{name}` back although nothing has failed"))?;
                self.give_up(&format!("rolls `{name}` back"))
            }
        }
    }

    /// An action that holds an object, and is none of those that this one is nested in.
    fn rival(&self, external: usize) -> Option<&str> {
        let parent =
            |&id: &usize| if let Start::Nested(parent) = self.atomic.actions[id].start { Some(parent) } else { None };
        self.atomic.actions.iter().zip(self.watches).enumerate().find_map(|(id, (other, watch))| {
            let object = other.externals.iter().position(|&used| used == external)?;
            let is_open = watch.transactions[object].last == Some(TransactionEvent::Begin);
            (is_open && !std::iter::successors(Some(self.id), parent).any(|outer| outer == id)).then_some(&*other.name)
        })
    }

    fn values(&self, model: &Model, object: usize, values: &Value) -> Verdict {
        let Transaction { last: Some(TransactionEvent::Rollback), at_start: Some(before), .. } =
            &self.watch.transactions[object]
        else {
            return Ok(());
        };
        self.require(before == values, "rollback", || {
            let [now, before] =
                [values, before].map(|it| crate::story::values(model, self.action.externals[object], it));
            format!("rolls `{}` back to {now}, and not to {before}", self.object(object))
        })
    }

    /// Nothing was raised, or the handlers have been started and none has failed.
    fn require_recovered(&self, property: &str, deed: &str) -> Verdict {
        let Some(exception) = self.watch.outstanding() else { return Ok(()) };
        let name = self.exception(exception);
        Err(self.breach(
            property,
            &match self.watch.failures.is_empty() {
                true if !self.is_signalled(exception) => format!("{deed} although `{name}` was raised and not handled"),
                _ => format!("{deed} although it has to signal `{name}`"),
            },
        ))
    }

    /// What must have happened before a rollback, and before any end but the normal one.
    fn give_up(&self, deed: &str) -> Verdict {
        let watch = self.watch;
        self.require_all(watch.suspended, "recovery", |role| format!("{deed} without suspending `{role}`"))?;
        if let Some(raised) = watch.raised.filter(|_| watch.failures.is_empty() && !watch.is_interrupted) {
            let what = || format!("{deed} without handling `{}`, which it does not signal", self.exception(raised));
            self.require(self.is_signalled(raised), "recovery", what)?;
        }
        let roles = self.action.roles.iter().enumerate();
        let exempt: Roles = roles.filter(|(_, role)| !role.has_abort_block).map(|(index, _)| 1 << index).sum();
        let done = exempt | watch.aborting & watch.finished;
        self.require_all(done, "on_abort", |role| format!("{deed} before the `on abort` block of `{role}` has run"))
    }

    fn end(&self, ending: Ending) -> Verdict {
        let (watch, inner) = (self.watch, self.running_inner());
        self.require(inner.is_none(), "nesting", || {
            format!("ends while `{}` runs inside it", inner.map_or("", |it| &it.name))
        })?;
        let deed = match ending {
            Ending::Normal => return self.normal_end(),
            Ending::Aborted => {
                self.require(watch.is_interrupted, "aborted_end", || "ends aborted without a request from its parent")?;
                "ends aborted".to_owned()
            }
            Ending::Exceptional(exception) => {
                let deed = format!("signals `{}`", self.exception(exception));
                self.require(watch.outstanding().is_some(), "exceptional_end", || {
                    format!("{deed} although nothing has failed")
                })?;
                let is_right = watch.failures.contains(&exception) || watch.outstanding() == Some(exception);
                let due = self.exception(watch.outstanding().unwrap_or_default());
                self.require(is_right, "resolution", || format!("{deed} in place of `{due}`"))?;
                deed
            }
        };
        self.give_up(&deed)?;
        self.require_each(TransactionEvent::Rollback, "rollback", |object| {
            format!("{deed} without rolling `{object}` back")
        })?;
        self.require(self.action.start.outer().is_some(), "no_failure", || format!("is a top-level action and {deed}"))
    }

    fn normal_end(&self) -> Verdict {
        let watch = self.watch;
        self.require_recovered("normal_end", "ends normally")?;
        if watch.raised.is_some() {
            self.require_all(watch.handling, "normal_end", |role| {
                format!("ends normally without a handler of `{role}`")
            })?;
        }
        self.require_all(watch.finished, "synchronous_exit", |role| format!("ends before `{role}` has finished"))?;
        self.require_each(TransactionEvent::Commit, "commit", |object| {
            format!("ends normally without committing `{object}`")
        })
    }
}
