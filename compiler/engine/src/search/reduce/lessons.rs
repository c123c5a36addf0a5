//! What it has taken to unpack objects, which is the dear part of a reduced search.

use std::hash::{BuildHasher, Hash};

use rpoo_ir::{Object, Value};
use rustc_hash::FxBuildHasher;

/// Beyond these a model is most likely infinite. A reduced search would follow it ever deeper and ever more slowly.
const MOST_PARTS: usize = 256;
const MOST_MADE_OBJECTS: usize = 64;

#[derive(Default)]
pub struct Lessons {
    /// A hash of each value.
    pub values: Vec<u64>,
    pub is_overgrown: bool,
}

impl Lessons {
    /// `kind` is what the value was unpacked for.
    pub fn note(&mut self, kind: impl Hash, object: &Object) {
        self.values.push(FxBuildHasher.hash_one((kind, object)));
        let tokens = object.places.iter().map(Vec::len).sum::<usize>();
        let elements = object.variables.iter().map(elements).sum::<usize>();
        self.is_overgrown |= tokens + elements + object.inbox.len() > MOST_PARTS;
    }

    pub fn note_made_objects(&mut self, count: usize) {
        self.is_overgrown |= count > MOST_MADE_OBJECTS;
    }

    pub fn take_from(&mut self, other: &mut Lessons) {
        self.values.append(&mut other.values);
        self.is_overgrown |= other.is_overgrown;
    }
}

fn elements(value: &Value) -> usize {
    value.parts().iter().map(|part| elements(part).max(1)).sum()
}
