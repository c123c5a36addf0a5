//! In a build without the feature `cluster`, a process can only search alone.

use std::io;

use crate::mesh::Letter;
use crate::net::Link;

pub enum Dataflow {}

impl Dataflow {
    pub fn new(_: usize, _: Vec<Option<Link>>) -> io::Result<Dataflow> {
        Err(io::Error::other("this rpoo was built without `--features cluster`"))
    }

    pub fn round(&mut self, _: Vec<Letter>) -> Vec<Letter> {
        match *self {}
    }

    pub fn close(self) {}
}
