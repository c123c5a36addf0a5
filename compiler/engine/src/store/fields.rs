//! Arranging bit fields in the words of a key.

use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

#[derive(Clone, Copy, Default)]
pub struct Field {
    pub word: usize,
    pub shift: u32,
    pub mask: u64,
}

impl Field {
    #[inline(always)]
    pub fn get(self, key: &[u64]) -> u64 {
        key[self.word] >> self.shift & self.mask
    }

    /// Like `get`, for a key of `K` words that stays in registers. `K` is 0 for any length.
    #[inline(always)]
    pub fn get_in<const K: usize>(self, key: &[u64]) -> u64 {
        let word = match K {
            1 => key[0],
            2 => select_unpredictable(self.word == 0, key[0], key[1]),
            _ => key[self.word],
        };
        word >> self.shift & self.mask
    }

    #[inline(always)]
    pub fn flip_in<const K: usize>(self, key: &mut [u64], bits: u64) {
        let bits = bits << self.shift;
        match K {
            1 => key[0] ^= bits,
            2 => {
                let low = select_unpredictable(self.word == 0, bits, 0);
                (key[0], key[1]) = (key[0] ^ low, key[1] ^ low ^ bits);
            }
            _ => key[self.word] ^= bits,
        }
    }

    #[inline(always)]
    pub fn set(self, key: &mut [u64], number: u64) {
        key[self.word] = key[self.word] & !(self.mask << self.shift) | number << self.shift;
    }
}

/// The bits that a field needs, and the most that it can ever use.
#[derive(Clone, Copy)]
pub struct Demand {
    pub least: u32,
    pub most: u32,
}

/// Spreads the fields evenly over as few words as hold them, and shares out the bits that are left.
/// Returns the number of words too.
pub fn arrange(demands: &[Demand]) -> (Vec<Field>, usize) {
    let mut widths: Vec<u32> = demands.iter().map(|demand| demand.least).collect();
    let mut words = (widths.iter().sum::<u32>() as usize).div_ceil(64).max(1);
    let groups = loop {
        match spread(&widths, words) {
            Some(groups) => break groups,
            None => words += 1 + words / 8,
        }
    };
    let mut fields = vec![Field::default(); demands.len()];
    for (word, group) in groups.iter().enumerate() {
        let mut spare = 64 - group.iter().map(|field| widths[*field]).sum::<u32>();
        for &field in group.iter().cycle().take(64 * group.len()) {
            let extra = u32::from(spare > 0 && widths[field] < demands[field].most);
            (widths[field], spare) = (widths[field] + extra, spare - extra);
        }
        let mut shift = 0;
        for &field in group {
            fields[field] = Field { word, shift, mask: u64::MAX >> (64 - widths[field]) };
            shift += widths[field];
        }
    }
    (fields, words)
}

/// Gives each field, widest first, to the word with the most room. `None` if one does not fit.
fn spread(widths: &[u32], words: usize) -> Option<Vec<Vec<usize>>> {
    let mut order: Vec<usize> = (0..widths.len()).collect();
    order.sort_by_key(|field| std::cmp::Reverse(widths[*field]));
    let mut room: BinaryHeap<(u32, usize)> = (0..words).map(|word| (64, word)).collect();
    let mut groups = vec![Vec::new(); words];
    for field in order {
        let mut roomiest = room.peek_mut()?;
        roomiest.0 = roomiest.0.checked_sub(widths[field])?;
        groups[roomiest.1].push(field);
    }
    Some(groups)
}
