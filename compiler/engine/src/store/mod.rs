//! The store of visited states. Keys are compared whole: a hash alone is never taken for a state.

#![allow(unsafe_code)]

mod buckets;
mod codec;
mod dictionary;
mod fields;
mod numbered;
mod pages;
mod patch;
mod recent;
mod recode;
mod vector;

use std::sync::{Mutex, PoisonError};

use rpoo_lts::{Budget, Limit};

use buckets::Buckets;
pub use codec::{Codec, Crowded, PADDING};
pub use fields::Field;
pub use numbered::Numbered;
pub use patch::{Families, Patcher};
pub use recent::Recent;
pub use recode::{Keys, Recoding};

/// How many probes ahead memory is asked for.
const PREFETCH_DISTANCE: usize = 32;
/// The keys that a thread gathers for a shard before it takes the lock.
const BATCH: usize = 1024;

/// Tables use the top bits of the hash, and shards others.
#[inline(always)]
fn hash(key: &[u64]) -> u64 {
    let mixed = key.iter().fold(0x243f_6a88_85a3_08d3, |hash: u64, word| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    });
    mixed.wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// Threads share it shard by shard, so a probe needs no atomic instruction and a shard grows while others work.
pub struct Store {
    key_words: usize,
    shards: Vec<Mutex<Shard>>,
}

#[repr(align(128))]
enum Shard {
    One(Buckets<1>),
    Two(Buckets<2>),
    Many(Numbered),
}

/// One thread's keys on their way into the store.
#[derive(Default)]
pub struct Outbox {
    pub keys: Vec<u64>,
    by_shard: Vec<Vec<u64>>,
}

impl Store {
    pub fn new(key_words: usize, threads: usize) -> Result<Store, Limit> {
        let shards = if threads == 1 { 1 } else { (4 * threads).next_power_of_two().min(256) };
        let shard = |_| match key_words {
            1 => Buckets::new(shards).map(Shard::One),
            2 => Buckets::new(shards).map(Shard::Two),
            _ => Numbered::new(key_words).map(Shard::Many),
        };
        Ok(Store {
            key_words,
            shards: (0..shards).map(|index| shard(index).map(Mutex::new)).collect::<Result<_, _>>()?,
        })
    }

    /// Inserts the full batches in the outbox, or with `all` everything. Appends the new keys to `fresh`.
    pub fn insert(&self, outbox: &mut Outbox, all: bool, fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Limit> {
        let batch = BATCH * self.key_words.min(4);
        if let [shard] = &self.shards[..] {
            if all || outbox.keys.len() >= batch {
                lock(shard).insert(&mut outbox.keys, fresh, budget)?;
            }
            return Ok(());
        }
        outbox.by_shard.resize(self.shards.len(), Vec::new());
        match self.key_words {
            1 => outbox.scatter(1),
            2 => outbox.scatter(2),
            words => outbox.scatter(words),
        }
        for (shard, keys) in self.shards.iter().zip(&mut outbox.by_shard) {
            if (all && !keys.is_empty()) || keys.len() >= 64 * batch {
                lock(shard).insert(keys, fresh, budget)?;
            } else if keys.len() >= batch
                && let Ok(mut shard) = shard.try_lock()
            {
                shard.insert(keys, fresh, budget)?;
            }
        }
        Ok(())
    }

    /// Prepares an empty store for this many keys.
    pub fn reserve(&mut self, keys: usize, budget: &Budget) -> Result<(), Limit> {
        let share = keys / self.shards.len();
        self.shards.iter().try_for_each(|shard| match &mut *lock(shard) {
            Shard::One(set) => set.reserve(share, budget),
            Shard::Two(set) => set.reserve(share, budget),
            Shard::Many(set) => set.reserve(share, budget),
        })
    }

    /// Empties the store into `visit`, some keys at a time.
    fn drain(&mut self, mut visit: impl FnMut(&[u64])) {
        self.shards.drain(..).for_each(|shard| match shard.into_inner().unwrap_or_else(PoisonError::into_inner) {
            Shard::One(set) => set.drain(&mut visit),
            Shard::Two(set) => set.drain(&mut visit),
            Shard::Many(set) => set.keys().chunks(BATCH * self.key_words).for_each(&mut visit),
        });
    }

    pub fn for_each(&self, mut visit: impl FnMut(&[u64])) {
        self.shards.iter().for_each(|shard| match &*lock(shard) {
            Shard::One(set) => set.for_each(&mut visit),
            Shard::Two(set) => set.for_each(&mut visit),
            Shard::Many(set) => set.keys().chunks_exact(self.key_words).for_each(&mut visit),
        });
    }
}

impl Shard {
    /// Empties `keys`.
    fn insert(&mut self, keys: &mut Vec<u64>, fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Limit> {
        match self {
            Shard::One(set) => set.insert(keys, fresh, budget)?,
            Shard::Two(set) => set.insert(keys, fresh, budget)?,
            Shard::Many(set) => {
                let known = set.keys().len();
                set.insert(keys, budget, |_| ())?;
                fresh.extend_from_slice(&set.keys()[known..]);
            }
        }
        keys.clear();
        Ok(())
    }
}

impl Outbox {
    #[inline(always)]
    fn scatter(&mut self, key_words: usize) {
        let last = self.by_shard.len() - 1;
        for key in self.keys.chunks_exact(key_words) {
            self.by_shard[(hash(key) >> 24) as usize & last].extend_from_slice(key);
        }
        self.keys.clear();
    }
}

fn lock(shard: &Mutex<Shard>) -> std::sync::MutexGuard<'_, Shard> {
    shard.lock().unwrap_or_else(PoisonError::into_inner)
}
