//! Making sure that no firing is put off for ever.
//!
//! A state may keep only some successors if one of them is in the next level. Following those from any state must
//! end, as the levels do, and so leads to a state that has kept all. Every other state gets the rest in a second pass.

use rpoo_lts::Limit;
use rustc_hash::FxHashSet;

use super::Pass;
use crate::search::Search;

/// Where the levels never end, one object could go first all the way. So one level in this many keeps everything.
const LEVELS_BETWEEN_FULL_ONES: u64 = 256;

impl Search<'_, '_> {
    /// Follows the first pass over a level.
    pub(in crate::search) fn settle_debts(&mut self) -> Result<(), Limit> {
        let (states, owed) = (self.level.len() / self.keys.codec.key_words(), self.take_overdue()?);
        if !owed.is_empty() {
            self.level.extend(owed);
            (self.progress.pass, *self.progress.claimed.get_mut()) = (Pass::Rest, states);
            let threads = self.threads_for(self.level.len() / self.keys.codec.key_words() - states);
            self.finish_level(threads)?;
            self.level.truncate(states * self.keys.codec.key_words());
        }
        let is_full = (self.depth + 2).is_multiple_of(LEVELS_BETWEEN_FULL_ONES);
        self.progress.pass = if is_full { Pass::All } else { Pass::First };
        Ok(())
    }

    /// The keys of the states whose kept successor was known before.
    fn take_overdue(&mut self) -> Result<Vec<u64>, Limit> {
        let debts = Vec::from_iter(self.reducers().map(|reducer| std::mem::take(&mut reducer.debts)));
        if debts.iter().all(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let key_words = self.keys.codec.key_words();
        let count = self.workers.iter().map(|worker| worker.fresh.len() / key_words).sum();
        if count > 1 << 14 {
            self.options.budget.reserve(count * 3 * size_of::<&[u64]>())?;
        }
        let mut next = FxHashSet::with_capacity_and_hasher(count, Default::default());
        self.workers.iter().for_each(|worker| next.extend(worker.fresh.chunks_exact(key_words)));
        let debts = debts.iter().flat_map(|debts| debts.chunks_exact(2 * key_words)).map(|it| it.split_at(key_words));
        Ok(debts.filter(|(_, kept)| !next.contains(kept)).flat_map(|(parent, _)| parent).copied().collect())
    }
}
