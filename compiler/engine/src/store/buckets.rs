//! A set of keys of one or two words, stored in place in buckets of one cache line.

use std::hint::select_unpredictable;

use rpoo_lts::{Budget, Limit};

use super::pages::Pages;
use super::vector::{self, Compare, Kernel, Line, prefetch};
use super::{PREFETCH_DISTANCE, hash};

const FIRST_BUCKETS: usize = 1 << 8;
/// Below this many buckets the table grows fourfold, and from there on twofold.
const FAST_GROWTH: usize = 1 << 17;

/// A bucket fills from its start and overflows into the next. Zeros mark a free slot.
pub struct Buckets<const K: usize> {
    words: Pages,
    len: usize,
    has_zero: bool,
    /// The keys of the current batch that met a full bucket, each with the bucket to try next.
    deferred: Vec<([u64; K], usize)>,
}

impl<const K: usize> Buckets<K> {
    pub fn new() -> Result<Self, Limit> {
        Ok(Buckets { words: Pages::zeroed(8 * FIRST_BUCKETS)?, len: 0, has_zero: false, deferred: Vec::new() })
    }

    /// Appends the keys that were not yet in the set to `fresh`.
    pub fn insert(&mut self, keys: &[u64], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Limit> {
        self.reserve(keys.len() / K, budget)?;
        let start = fresh.len();
        fresh.resize(start + keys.len(), 0);
        let added =
            vector::run(Insert { set: self, keys: keys.as_chunks().0, fresh: fresh[start..].as_chunks_mut().0 });
        fresh.truncate(start + added * K);
        self.len += added;
        Ok(())
    }

    pub fn reserve(&mut self, additional: usize, budget: &Budget) -> Result<(), Limit> {
        let mut buckets = self.words.len() / 8;
        while 5 * (self.len + additional) > 4 * (buckets * 8 / K) {
            buckets *= if buckets < FAST_GROWTH { 4 } else { 2 };
        }
        if 8 * buckets == self.words.len() {
            return Ok(());
        }
        // Both tables are in the order of the hash, so one is written as the other is read and given back.
        budget.reserve(64 * buckets - 8 * self.words.len())?;
        let old = std::mem::replace(&mut self.words, Pages::zeroed(8 * buckets)?);
        old.drain(|page| vector::run(Refill { set: self, slots: page.as_chunks().0 }));
        Ok(())
    }

    pub fn for_each(&self, mut visit: impl FnMut(&[u64])) {
        self.words.as_chunks::<K>().0.iter().filter(|key| **key != [0; K]).for_each(|key| visit(key));
        if self.has_zero {
            visit(&[0; K]);
        }
    }
}

/// The bucket of a key, among `buckets`, a power of two.
#[inline(always)]
fn home<const K: usize>(key: &[u64; K], buckets: usize) -> usize {
    (hash(key) >> (64 - buckets.trailing_zeros())) as usize
}

/// One bit for each slot that holds the key, at the slot's first word.
#[inline(always)]
fn holding<const K: usize>(compare: impl Compare, bucket: &Line, key: &[u64; K]) -> u32 {
    let equal = compare.equal(bucket, &std::array::from_fn(|word| key[word % K]));
    if K == 1 { equal } else { equal & equal >> 1 & 0x55 }
}

struct Insert<'a, const K: usize> {
    set: &'a mut Buckets<K>,
    keys: &'a [[u64; K]],
    fresh: &'a mut [[u64; K]],
}

impl<const K: usize> Kernel for Insert<'_, K> {
    type Output = usize;

    /// Whether a key is new cannot be predicted, so nothing here branches on it.
    #[inline(always)]
    fn run(self, compare: impl Compare) -> usize {
        let Insert { set: Buckets { words, has_zero, deferred, .. }, keys, fresh } = self;
        let lines = words.as_chunks_mut::<8>().0;
        let (buckets, mut added) = (lines.len(), 0);
        let mut homes = [0; PREFETCH_DISTANCE];
        for (key, slot) in keys.iter().zip(&mut homes) {
            *slot = home(key, buckets);
            prefetch(lines.as_flattened(), 8 * *slot);
        }
        for (index, key) in keys.iter().enumerate() {
            let bucket = homes[index % PREFETCH_DISTANCE];
            if let Some(later) = keys.get(index + PREFETCH_DISTANCE) {
                homes[index % PREFETCH_DISTANCE] = home(later, buckets);
                prefetch(lines.as_flattened(), 8 * homes[index % PREFETCH_DISTANCE]);
            }
            fresh[added] = *key;
            if *key == [0; K] {
                added += usize::from(!std::mem::replace(has_zero, true));
                continue;
            }
            match place(compare, &mut lines[bucket], key) {
                Some(is_new) => added += usize::from(is_new),
                None => {
                    // The next bucket is another miss, which is not worth waiting for.
                    prefetch(lines.as_flattened(), 8 * (bucket + 1));
                    deferred.push((*key, bucket + 1));
                }
            }
        }
        for (key, mut bucket) in deferred.drain(..) {
            fresh[added] = key;
            loop {
                if let Some(is_new) = place(compare, &mut lines[bucket & (buckets - 1)], &key) {
                    added += usize::from(is_new);
                    break;
                }
                bucket += 1;
            }
        }
        added
    }
}

/// Puts the key into the bucket and says whether it is new. `None` if the bucket is full of others.
#[inline(always)]
fn place<const K: usize>(compare: impl Compare, bucket: &mut Line, key: &[u64; K]) -> Option<bool> {
    let (found, free) = (holding(compare, bucket, key), holding(compare, bucket, &[0; K]));
    let slot = bucket.as_chunks_mut::<K>().0.get_mut((found | free).trailing_zeros() as usize / K)?;
    // A bucket that is only read need not be written back to memory.
    *select_unpredictable(found == 0, slot, &mut [0; K]) = *key;
    Some(found == 0)
}

/// Adds the keys in the slots of a smaller table.
struct Refill<'a, const K: usize> {
    set: &'a mut Buckets<K>,
    slots: &'a [[u64; K]],
}

impl<const K: usize> Kernel for Refill<'_, K> {
    type Output = ();

    #[inline(always)]
    fn run(self, compare: impl Compare) {
        let lines = self.set.words.as_chunks_mut::<8>().0;
        for key in self.slots.iter().filter(|key| **key != [0; K]) {
            let mut bucket = home(key, lines.len());
            loop {
                let free = holding(compare, &lines[bucket], &[0; K]);
                if free != 0 {
                    lines[bucket].as_chunks_mut::<K>().0[free.trailing_zeros() as usize / K] = *key;
                    break;
                }
                bucket = (bucket + 1) & (lines.len() - 1);
            }
        }
    }
}
