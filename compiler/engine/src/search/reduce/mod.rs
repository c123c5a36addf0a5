//! The search with reductions. What may be left out is proved in `rpoo_reduce`; this applies it to packed states.

mod ample;
mod canon;
mod catalogue;
mod lessons;
mod lift;
mod policy;
mod proviso;

use crate::compiled::Compiled;
use crate::stepper::Stepper;
use ample::Ample;
pub use canon::Canon;
use lessons::Lessons;
pub use lift::real_path;
pub use policy::search;
pub use proviso::Ledger;

/// Which successors of a state are stored.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pass {
    /// Those that can go first, if any can.
    #[default]
    First,
    /// Those that the first pass has left out.
    Rest,
    All,
}

/// One thread's part in the reductions.
pub struct Reducer<'m> {
    ample: Option<Ample<'m>>,
    canon: Option<Canon<'m>>,
    /// The parents in this batch that have lost successors.
    cut: Vec<usize>,
    /// The key of each such parent in this level, followed by that of a successor that it has kept.
    pub debts: Vec<u64>,
    /// Whether any state has lost a successor.
    pub has_cut: bool,
    /// Those from earlier layouts.
    lessons: Lessons,
}

impl<'m> Reducer<'m> {
    /// `None` if the search is exact.
    pub fn new(compiled: &Compiled<'m>) -> Option<Box<Reducer<'m>>> {
        compiled.reductions.as_ref()?;
        let (ample, canon) = (Ample::new(compiled), Canon::new(compiled));
        Some(Box::new(Reducer {
            ample,
            canon,
            cut: Vec::new(),
            debts: Vec::new(),
            has_cut: false,
            lessons: Lessons::default(),
        }))
    }

    /// Moves to a wider layout.
    pub fn adopt(&mut self, compiled: &Compiled<'m>) {
        self.lessons = self.take_lessons();
        (self.ample, self.canon) = (Ample::new(compiled), Canon::new(compiled));
    }

    pub fn selects(&self) -> bool {
        self.ample.is_some()
    }

    pub fn begin_batch(&mut self) {
        self.cut.clear();
    }

    /// Drops some of the successors that the stepper has just written for the parent with this index in the batch.
    /// Returns the length of the others.
    pub fn select(&mut self, pass: Pass, stepper: &Stepper, parent: (usize, &[u64]), successors: &mut [u64]) -> usize {
        let ample = self.ample.as_mut().filter(|_| pass != Pass::All);
        let kept = ample.and_then(|ample| ample.keep(pass == Pass::First, stepper, parent.1, successors));
        self.cut.extend((kept.is_some() && pass == Pass::First).then_some(parent.0));
        kept.unwrap_or(successors.len())
    }

    pub fn rename(&mut self, successors: &mut [u64]) {
        self.canon.iter_mut().for_each(|canon| canon.apply_to_all(successors));
    }

    /// `first_key` gives the key of the first successor of a parent.
    pub fn end_batch<'k>(&mut self, parent_keys: &[u64], key_words: usize, first_key: impl Fn(usize) -> &'k [u64]) {
        for &parent in &self.cut {
            self.debts.extend_from_slice(&parent_keys[parent * key_words..][..key_words]);
            self.debts.extend_from_slice(first_key(parent));
            self.has_cut = true;
        }
    }

    /// Those since the last call.
    pub fn take_lessons(&mut self) -> Lessons {
        let mut all = std::mem::take(&mut self.lessons);
        self.canon.iter_mut().for_each(|canon| all.take_from(&mut canon.catalogue.lessons));
        self.ample.iter_mut().for_each(|ample| all.take_from(&mut ample.lessons));
        all
    }
}
