//! Numbers for the values that one word of the state takes. Threads look up without a lock.

use std::sync::atomic::{AtomicU64, Ordering::*};
use std::sync::{Mutex, PoisonError};

/// Sparse slots make the first probe almost always hit, which the processor can then predict.
const SLOTS_PER_VALUE: usize = 4;
const FIRST_CAPACITY: usize = 256;

pub struct Dictionary {
    /// A value and its number. The value 0 has the number 0, so a free slot is a correct answer for it.
    slots: Box<[[AtomicU64; 2]]>,
    shift: u32,
    values: Box<[AtomicU64]>,
    len: Mutex<usize>,
}

impl Dictionary {
    pub fn new() -> Dictionary {
        Dictionary::with_capacity(FIRST_CAPACITY)
    }

    fn with_capacity(capacity: usize) -> Dictionary {
        let slots = capacity * SLOTS_PER_VALUE;
        Dictionary {
            slots: (0..slots).map(|_| Default::default()).collect(),
            shift: 64 - slots.trailing_zeros(),
            values: (0..capacity).map(|_| AtomicU64::new(0)).collect(),
            len: Mutex::new(1),
        }
    }

    pub fn len(&self) -> usize {
        *self.len.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    pub fn value(&self, number: u64) -> u64 {
        self.values[number as usize].load(Relaxed)
    }

    /// `None` if the value is new and either the dictionary is full or its number would be above `highest`.
    #[inline(always)]
    pub fn number(&self, value: u64, highest: u64) -> Option<u64> {
        match self.probe(value) {
            Ok(number) => Some(number),
            Err(_) => self.add(value, highest),
        }
    }

    /// The value's number, or else the free slot for it.
    #[inline(always)]
    fn probe(&self, value: u64) -> Result<u64, usize> {
        let mut at = (super::hash(&[value]) >> self.shift) as usize;
        loop {
            let [held, number] = &self.slots[at];
            match held.load(Acquire) {
                // Another thread may be filling this free slot, so its number is not to be read.
                held if held == value => {
                    return Ok(std::hint::select_unpredictable(value == 0, 0, number.load(Relaxed)));
                }
                0 => return Err(at),
                _ => at = (at + 1) & (self.slots.len() - 1),
            }
        }
    }

    #[cold]
    fn add(&self, value: u64, highest: u64) -> Option<u64> {
        let mut len = self.len.lock().unwrap_or_else(PoisonError::into_inner);
        let (at, number) = match self.probe(value) {
            Ok(number) => return Some(number),
            Err(at) => (at, Some(*len as u64).filter(|number| *number <= highest)?),
        };
        self.values.get(*len)?.store(value, Relaxed);
        *len += 1;
        self.slots[at][1].store(number, Relaxed);
        self.slots[at][0].store(value, Release);
        Some(number)
    }

    /// Makes sure that another value fits. Numbers stay.
    pub fn make_room(&mut self) {
        let len = self.len();
        if len == self.values.len() {
            let larger = Dictionary::with_capacity(2 * len);
            self.values[1..].iter().for_each(|value| _ = larger.add(value.load(Relaxed), u64::MAX));
            *self = larger;
        }
    }
}
