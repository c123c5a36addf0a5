//! Objects under other names, and what can be said of an object without the names.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rpoo_ir::{InboxOrder, Model, Object, ObjectId, Pending, State, Value};
use rustc_hash::FxBuildHasher;

use super::Symmetry;

type Names<'a> = &'a dyn Fn(ObjectId) -> ObjectId;

/// Hashes of an object's state that stay the same when interchangeable objects trade names.
/// They only guide the choice of names, so a collision costs states and never a result.
pub struct Description {
    pub own: u64,
    /// Each interchangeable object that it mentions, with a hash of where it does.
    pub mentions: Vec<(ObjectId, u64)>,
}

impl Symmetry {
    pub fn describe(&self, object: &Object, order: InboxOrder) -> Description {
        let mut mentioned = BTreeSet::new();
        object.visit_references(&mut |other| mentioned.extend(self.cell_of(other).map(|_| other)));
        let hash = |marked| Blurred { symmetry: self, marked }.object(object, order);
        Description { own: hash(None), mentions: mentioned.into_iter().map(|it| (it, hash(Some(it)))).collect() }
    }
}

/// Sees only the cell of an interchangeable object, and whether it is the marked one.
struct Blurred<'a> {
    symmetry: &'a Symmetry,
    marked: Option<ObjectId>,
}

impl Blurred<'_> {
    fn object(&self, object: &Object, order: InboxOrder) -> u64 {
        let pending = |it: &Pending| mix((it.message, it.sender.map(|it| self.name(it)), self.values(&it.arguments)));
        let queues = object.inbox.chunk_by(|a, b| match order {
            InboxOrder::Unordered => false,
            InboxOrder::Fifo => true,
            InboxOrder::FifoPerSender => a.sender == b.sender,
        });
        let places =
            object.places.iter().map(|it| bag(it.iter().map(|(token, count)| mix((self.value(token), count)))));
        mix((
            self.values(&object.parameters),
            self.values(&object.variables),
            row(places),
            bag(queues.map(|queue| row(queue.iter().map(pending)))),
            bag(object.links.iter().map(|other| self.name(*other))),
        ))
    }

    fn values(&self, values: &[Value]) -> u64 {
        row(values.iter().map(|value| self.value(value)))
    }

    fn value(&self, value: &Value) -> u64 {
        match value {
            Value::Ref(object) => self.name(*object),
            Value::Set(elements) => bag(elements.iter().map(|element| self.value(element))),
            Value::Tuple(parts) | Value::List(parts) => self.values(parts),
            Value::Variant(tag, payload) => mix((tag, self.values(payload))),
            Value::Bool(_) | Value::Int(_) | Value::String(_) => mix(value),
        }
    }

    fn name(&self, object: ObjectId) -> u64 {
        mix((self.symmetry.cell_of(object).ok_or(object), self.marked == Some(object)))
    }
}

fn row(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(1, |before, hash| mix((before, hash)))
}

fn bag(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.map(mix).fold(2, u64::wrapping_add)
}

/// The hasher alone is almost linear, so that sums of its hashes would often be equal.
#[inline]
pub fn mix(value: impl Hash) -> u64 {
    blend(FxBuildHasher.hash_one((1, value)), 0)
}

#[inline]
pub fn blend(first: u64, second: u64) -> u64 {
    let product = u128::from(first ^ 0x243f_6a88_85a3_08d3) * u128::from(second ^ 0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> 64) as u64
}

pub fn rename_state(model: &Model, state: &State, names: Names) -> State {
    let objects = state.objects.iter().map(|(id, object)| {
        let (name, mut renamed) = (names(*id), rename(object, model.class(model.class_of(*id)).inbox.order, names));
        // Interchangeable objects may differ in parameters that no code reads any more.
        if let ObjectId::Declared(index) = name {
            renamed.parameters = model.objects[index as usize].arguments.clone();
        }
        (name, Arc::new(renamed))
    });
    State { objects: objects.collect() }
}

/// `names` must be one to one.
pub fn rename(object: &Object, order: InboxOrder, names: Names) -> Object {
    let values = |values: &[Value]| Vec::from_iter(values.iter().map(|value| rename_value(value, names)));
    let mut places: Vec<Vec<_>> = object
        .places
        .iter()
        .map(|it| it.iter().map(|(token, count)| (rename_value(token, names), *count)).collect())
        .collect();
    places.iter_mut().for_each(|marking| marking.sort_unstable());
    let mut inbox = Vec::from_iter(object.inbox.iter().map(|pending| Pending {
        message: pending.message,
        sender: pending.sender.map(names),
        arguments: values(&pending.arguments),
    }));
    match order {
        InboxOrder::Unordered => inbox.sort_unstable(),
        InboxOrder::Fifo => {}
        InboxOrder::FifoPerSender => inbox.sort_by_key(|pending| pending.sender),
    }
    let links = object.links.iter().copied().map(names).collect();
    Object { parameters: values(&object.parameters), variables: values(&object.variables), places, inbox, links }
}

pub fn rename_value(value: &Value, names: Names) -> Value {
    let parts = || value.parts().iter().map(|part| rename_value(part, names));
    match value {
        Value::Ref(object) => Value::Ref(names(*object)),
        Value::Tuple(_) => Value::Tuple(parts().collect()),
        Value::Variant(tag, _) => Value::Variant(*tag, parts().collect()),
        Value::List(_) => Value::List(parts().collect()),
        Value::Set(_) => Value::Set(BTreeSet::from_iter(parts()).into_iter().collect()),
        Value::Bool(_) | Value::Int(_) | Value::String(_) => value.clone(),
    }
}
