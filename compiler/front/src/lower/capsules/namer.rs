//! Generated names, and what traces and errors say in their place.

use std::cell::RefCell;
use std::collections::HashMap;

use rpoo_ir::UNSPOKEN;

pub struct Namer<'n> {
    fresh: &'n dyn Fn(&str) -> String,
    /// By what was wanted and how it is spoken.
    shared: RefCell<HashMap<(String, String), String>>,
    spoken: RefCell<HashMap<String, String>>,
}

impl<'n> Namer<'n> {
    pub fn new(fresh: &'n dyn Fn(&str) -> String) -> Self {
        Namer { fresh, shared: RefCell::default(), spoken: RefCell::default() }
    }

    /// A name that nothing else has.
    pub fn unique(&self, wanted: &str, spoken: &str) -> String {
        let name = (self.fresh)(wanted);
        self.spoken.borrow_mut().insert(name.clone(), spoken.to_owned());
        name
    }

    /// The same name each time, for what lives in one class or one block.
    pub fn shared(&self, wanted: &str, spoken: &str) -> String {
        let key = (wanted.to_owned(), spoken.to_owned());
        self.shared.borrow_mut().entry(key).or_insert_with(|| self.unique(wanted, spoken)).clone()
    }

    /// A shared name that traces leave out.
    pub fn hidden(&self, wanted: &str) -> String {
        self.shared(wanted, UNSPOKEN)
    }

    /// Any name, as its author knows it.
    pub fn spoken(&self, name: &str) -> String {
        self.spoken.borrow().get(name).map_or(name, String::as_str).to_owned()
    }

    pub fn into_spoken(self) -> HashMap<String, String> {
        self.spoken.into_inner()
    }
}
