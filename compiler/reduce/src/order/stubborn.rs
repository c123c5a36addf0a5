//! Closing a set of transitions until nothing outside it can disturb it.
//!
//! A transition is **frozen** if it gets no new firing, and no new fault, until one of the set has fired. It is
//! **fenced** if its new firings all use tokens or messages that are not there yet, and so compete with none of the set.

use std::sync::Arc;

use rpoo_ir::{Class, Condition, ConditionKind, InboxOrder, MessageId, Object, ObjectId, State, Value};

use super::senders::Party;
use super::{Independence, Traits, Transitions, set_of};
use crate::facts::{in_exprs, reads_locals};
use crate::footprint::{Footprint, Slot, Slots};

/// The transitions that must be frozen, and those that must be fenced.
#[derive(Clone, Copy, Default, PartialEq)]
struct Demands {
    frozen: Transitions,
    fenced: Transitions,
}

struct Problem<'a, 'm> {
    independence: &'a Independence<'m>,
    class: &'m Class,
    traits: &'a [Traits<'m>],
    id: ObjectId,
    /// With this object alone.
    state: State,
    enabled: Transitions,
}

pub fn smallest(independence: &Independence, id: ObjectId, object: Object, enabled: Transitions) -> Transitions {
    let class = independence.model.class_of(id);
    let problem = Problem {
        independence,
        class: independence.model.class(class),
        traits: &independence.classes[class.0 as usize],
        id,
        state: State { objects: [(id, Arc::new(object))].into() },
        enabled,
    };
    let ways: Vec<[Vec<Demands>; 2]> = (0..problem.traits.len()).map(|index| problem.ways(index)).collect();
    let mut possible = Demands { frozen: Transitions::MAX, fenced: Transitions::MAX };
    loop {
        let can = |kind: usize| set_of(ways.iter().map(|ways| ways[kind].iter().any(|way| way.is_within(possible))));
        let narrower = Demands { frozen: can(0), fenced: can(1) };
        if std::mem::replace(&mut possible, narrower) == narrower {
            break;
        }
    }
    let closures = members(enabled & possible.fenced).map(|seed| close(&ways, possible, seed) & enabled);
    closures.min_by_key(|set| set.count_ones()).unwrap_or(0)
}

fn close(ways: &[[Vec<Demands>; 2]], possible: Demands, seed: usize) -> Transitions {
    let (mut asked, mut met) = (Demands { frozen: 0, fenced: 1 << seed }, Demands::default());
    while asked != met {
        let frozen = members(asked.frozen & !met.frozen).map(|index| &ways[index][0]);
        let fenced = members(asked.fenced & !met.fenced).map(|index| &ways[index][1]);
        met = asked;
        for ways in frozen.chain(fenced) {
            let open = ways.iter().filter(|way| way.is_within(possible));
            let way = open.min_by_key(|way| (way.frozen & !asked.frozen).count_ones()).expect("it is possible");
            asked = Demands { frozen: asked.frozen | way.frozen, fenced: asked.fenced | way.fenced };
        }
    }
    asked.frozen | asked.fenced
}

impl Problem<'_, '_> {
    /// The ways to freeze a transition, and those to fence it.
    fn ways(&self, index: usize) -> [Vec<Demands>; 2] {
        let traits = &self.traits[index];
        let guards = if self.enabled >> index & 1 == 1 { &[] } else { traits.guards };
        let blocked =
            guards.iter().filter_map(|guard| self.enablers(guard)).map(|frozen| Demands { frozen, fenced: 0 });
        [None, traits.source].map(|exempt| blocked.clone().chain(self.hold_still(index, exempt)).collect())
    }

    /// If a guard fails whatever was bound before it, and only this object can change that: the transitions that can.
    fn enablers(&self, guard: &Condition) -> Option<Transitions> {
        let object = self.object();
        match &guard.kind {
            ConditionKind::Take { place, .. } if object.places[*place].is_empty() => {
                Some(self.those(|other| other.puts.contains(&Slot::Place(*place))))
            }
            ConditionKind::Receive { message, .. } => {
                let is_absent = object.inbox.iter().all(|pending| pending.message != *message);
                (is_absent && self.senders_of(*message).next().is_none()).then_some(0)
            }
            ConditionKind::When(claim) if !reads_locals(claim) => {
                let read = Footprint::of(self.class, in_exprs([claim])).tests;
                let value = rpoo_interp::value_inside(self.independence.model, &self.state, self.id, claim);
                (value == Ok(Value::Bool(false)) && !read.contains(&Slot::Inbox)).then(|| self.changers(&read))
            }
            _ => None,
        }
    }

    /// Keeps all that a transition looks at as it is, except that more may come into `exempt`.
    fn hold_still(&self, index: usize, exempt: Option<Slot>) -> Option<Demands> {
        let (traits, is_enabled) = (&self.traits[index], self.enabled >> index & 1 == 1);
        let footprint = &traits.footprint;
        if footprint.reaches_out
            || footprint.tests.contains(&Slot::Inbox)
            || (is_enabled && self.independence.candidates(self.id) >> index & 1 == 0)
        {
            return None;
        }
        let mut demands = Demands { frozen: self.changers(&footprint.tests), fenced: 0 };
        for slot in footprint.needs.iter().filter(|slot| Some(**slot) != exempt) {
            demands.frozen |= match slot {
                Slot::Message(message) => self.has_enough_of(*message, traits.receives).then_some(0)?,
                Slot::Inbox => self.has_full_queues(traits.receives).then(|| self.those(Footprint::receives))?,
                _ => self.those(|other| other.puts.contains(slot)),
            };
        }
        if is_enabled {
            demands.frozen |= traits.interfering;
            for (other_index, other) in self.traits.iter().enumerate() {
                for slot in footprint.contested(&other.footprint) {
                    let set = if other.source == Some(slot) { &mut demands.fenced } else { &mut demands.frozen };
                    *set |= 1 << other_index;
                }
            }
        }
        Some(demands)
    }

    /// Whether no further message of this kind can give a new firing: there is none, or all are alike.
    fn has_enough_of(&self, message: MessageId, receives: Option<usize>) -> bool {
        let signature = self.independence.model.message(message);
        let present = self.object().inbox.iter().filter(|pending| pending.message == message).count();
        self.senders_of(message).next().is_none()
            || (signature.parameters.is_empty() && signature.from.is_none() && receives.is_some_and(|n| n <= present))
    }

    /// Whether each queue that can grow already holds all that a firing can see of it.
    fn has_full_queues(&self, receives: Option<usize>) -> bool {
        let inbox = &self.object().inbox;
        self.independence.senders.to(self.independence.model, self.id).all(|(sender, _)| {
            let length = match (self.class.inbox.order, sender) {
                (InboxOrder::Fifo, _) => inbox.len(),
                (_, Party::One(sender)) => inbox.iter().filter(|pending| pending.sender == Some(sender)).count(),
                (_, Party::Any(_)) => 0,
            };
            receives.is_some_and(|receives| receives <= length)
        })
    }

    fn senders_of(&self, message: MessageId) -> impl Iterator<Item = (Party, MessageId)> {
        self.independence.senders.to(self.independence.model, self.id).filter(move |(_, sent)| *sent == message)
    }

    fn changers(&self, slots: &Slots) -> Transitions {
        self.those(|other| other.changes_any(slots))
    }

    fn those(&self, is_one: impl Fn(&Footprint) -> bool) -> Transitions {
        set_of(self.traits.iter().map(|traits| is_one(&traits.footprint)))
    }

    fn object(&self) -> &Object {
        &self.state.objects[&self.id]
    }
}

impl Demands {
    fn is_within(self, possible: Demands) -> bool {
        self.frozen & !possible.frozen == 0 && self.fenced & !possible.fenced == 0
    }
}

fn members(set: Transitions) -> impl Iterator<Item = usize> {
    (0..Transitions::BITS as usize).filter(move |index| set >> index & 1 == 1)
}
