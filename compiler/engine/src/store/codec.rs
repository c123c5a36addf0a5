//! Lossless compression of wide states into short keys.
//!
//! Each word of a wide state holds about one object, and takes few of its possible values. A key holds the number
//! of each word's value in a dictionary, so a successor's key is its parent's with a few fields replaced.

use rpoo_jit::Layout;

use super::dictionary::Dictionary;
use super::vector::{self, Compare, Kernel};

/// A word with more values than this is kept as it is: its dictionary would miss the cache and save little.
const MAX_VALUES: usize = 1 << 20;
/// Buffers of states have this many words more, so that they can be compared by whole cache lines.
pub const PADDING: usize = 8;

pub struct Codec {
    state_words: usize,
    key_words: usize,
    /// One for each word of the state; none if a key is the state itself.
    columns: Vec<Column>,
}

struct Column {
    /// `None` if the word is kept as it is.
    dictionary: Option<Dictionary>,
    used_bits: u32,
    field: Field,
}

#[derive(Clone, Copy, Default)]
struct Field {
    word: usize,
    shift: u32,
    mask: u64,
}

/// A dictionary or a field is full; see [`Codec::make_room`].
#[derive(Debug)]
pub struct Crowded;

/// Rewrites keys after their fields have moved.
pub struct Rekeying {
    old_words: usize,
    /// For each column, its old field, and its old dictionary if it has lost that.
    old: Vec<(Field, Option<Dictionary>)>,
}

impl Field {
    #[inline(always)]
    fn get(self, key: &[u64]) -> u64 {
        key[self.word] >> self.shift & self.mask
    }

    #[inline(always)]
    fn set(self, key: &mut [u64], number: u64) {
        key[self.word] = key[self.word] & !(self.mask << self.shift) | number << self.shift;
    }
}

impl Column {
    #[inline(always)]
    fn encode(&self, value: u64, key: &mut [u64]) -> Result<(), Crowded> {
        let number = match &self.dictionary {
            Some(dictionary) => dictionary.number(value, self.field.mask).ok_or(Crowded)?,
            None => value,
        };
        self.field.set(key, number);
        Ok(())
    }

    /// The bits for its values so far and one more, and `slack` bits beyond.
    fn width(&self, slack: u32) -> u32 {
        self.dictionary.as_ref().map_or(u32::MAX, |dictionary| dictionary.len().ilog2() + 1 + slack).min(self.used_bits)
    }
}

impl Codec {
    /// A codec that can encode every state that `states` hands to its argument.
    pub fn new(layout: &Layout, states: impl FnOnce(&mut dyn FnMut(&[u64]))) -> Codec {
        let mut codec = Codec { state_words: layout.words(), key_words: layout.words(), columns: Vec::new() };
        if layout.is_direct() {
            return codec;
        }
        let column = |bits: &usize| Column {
            dictionary: Some(Dictionary::new()),
            used_bits: *bits as u32,
            field: Field::default(),
        };
        codec.columns = layout.used_bits().iter().map(column).collect();
        states(&mut |state| {
            for (column, value) in codec.columns.iter_mut().zip(state) {
                while let Some(dictionary) =
                    column.dictionary.as_mut().filter(|known| known.number(*value, u64::MAX).is_none())
                {
                    if dictionary.len() < MAX_VALUES { dictionary.make_room() } else { column.dictionary = None }
                }
            }
        });
        codec.arrange(0);
        codec
    }

    pub fn key_words(&self) -> usize {
        self.key_words
    }

    /// Answers [`Crowded`]. If fields have to move, each gets at least `slack` bits to spare.
    pub fn make_room(&mut self, slack: u32) -> Option<Rekeying> {
        let (mut old, mut must_move) = (Vec::new(), false);
        for column in &mut self.columns {
            let lost = column.dictionary.take_if(|dictionary| dictionary.len() >= MAX_VALUES);
            column.dictionary.iter_mut().for_each(Dictionary::make_room);
            must_move |= lost.is_some() || column.width(0) > column.field.mask.count_ones();
            old.push((column.field, lost));
        }
        let old_words = self.key_words;
        must_move.then(|| self.arrange(slack))?;
        Some(Rekeying { old_words, old })
    }

    /// Spreads the fields evenly over as few words as hold them, and shares out the bits that are left.
    fn arrange(&mut self, slack: u32) {
        let mut widths: Vec<u32> = self.columns.iter().map(|column| column.width(slack)).collect();
        let mut order: Vec<usize> = (0..widths.len()).collect();
        order.sort_by_key(|column| std::cmp::Reverse(widths[*column]));
        let mut words = (widths.iter().sum::<u32>() as usize).div_ceil(64).max(1);
        let groups = loop {
            match spread(&order, &widths, words) {
                Some(groups) => break groups,
                None => words += 1 + words / 8,
            }
        };
        for (word, group) in groups.iter().enumerate() {
            let mut spare = 64 - group.iter().map(|column| widths[*column]).sum::<u32>();
            for column in group.iter().cycle().take(64 * group.len()) {
                let extra = u32::from(spare > 0 && widths[*column] < self.columns[*column].used_bits);
                (widths[*column], spare) = (widths[*column] + extra, spare - extra);
            }
            let mut shift = 0;
            for column in group {
                self.columns[*column].field = Field { word, shift, mask: u64::MAX >> (64 - widths[*column]) };
                shift += widths[*column];
            }
        }
        self.key_words = words;
    }

    /// Appends the key of a state.
    pub fn encode(&self, state: &[u64], keys: &mut Vec<u64>) -> Result<(), Crowded> {
        let start = keys.len();
        if self.columns.is_empty() {
            keys.extend_from_slice(state);
            return Ok(());
        }
        keys.resize(start + self.key_words, 0);
        self.columns.iter().zip(state).try_for_each(|(column, value)| column.encode(*value, &mut keys[start..]))
    }

    /// Replaces `states` with those of the keys, and [`PADDING`].
    pub fn decode(&self, keys: &[u64], states: &mut Vec<u64>) {
        states.clear();
        if self.columns.is_empty() {
            states.extend_from_slice(keys);
        } else {
            states.resize(keys.len() / self.key_words * self.state_words, 0);
            for (index, Column { dictionary, field, .. }) in self.columns.iter().enumerate() {
                for (key, state) in keys.chunks_exact(self.key_words).zip(states.chunks_exact_mut(self.state_words)) {
                    state[index] = dictionary.as_ref().map_or(field.get(key), |known| known.value(field.get(key)));
                }
            }
        }
        states.extend([0; PADDING]);
    }

    /// Appends the keys of the successors; none after an error.
    pub fn encode_successors(&self, families: Families, keys: &mut Vec<u64>) -> Result<(), Crowded> {
        let (start, end) = (keys.len(), families.ends.last().copied().unwrap_or(0));
        if self.columns.is_empty() {
            keys.extend_from_slice(&families.successors[..end]);
            return Ok(());
        }
        keys.resize(start + end / self.state_words * self.key_words, 0);
        let room = &mut keys[start..];
        let outcome = match self.key_words {
            1 => vector::run(Patch::<1> { codec: self, families, room }),
            2 => vector::run(Patch::<2> { codec: self, families, room }),
            _ => vector::run(Patch::<0> { codec: self, families, room }),
        };
        outcome.inspect_err(|_| keys.truncate(start))
    }
}

/// Gives each column, in order, to the word with the most room. `None` if one does not fit.
fn spread(order: &[usize], widths: &[u32], words: usize) -> Option<Vec<Vec<usize>>> {
    let mut room: std::collections::BinaryHeap<(u32, usize)> = (0..words).map(|word| (64, word)).collect();
    let mut groups = vec![Vec::new(); words];
    for column in order {
        let mut roomiest = room.peek_mut()?;
        roomiest.0 = roomiest.0.checked_sub(widths[*column])?;
        groups[roomiest.1].push(*column);
    }
    Some(groups)
}

impl Rekeying {
    pub fn old_key_words(&self) -> usize {
        self.old_words
    }

    /// Appends the key that `old` has become.
    pub fn apply(&self, codec: &Codec, old: &[u64], keys: &mut Vec<u64>) {
        let start = keys.len();
        keys.resize(start + codec.key_words, 0);
        for ((field, lost), column) in self.old.iter().zip(&codec.columns) {
            let number = lost.as_ref().map_or(field.get(old), |dictionary| dictionary.value(field.get(old)));
            keys[start + column.field.word] |= number << column.field.shift;
        }
    }
}

/// Some states with their successors. Both buffers of states have [`PADDING`].
#[derive(Clone, Copy)]
pub struct Families<'a> {
    pub parent_keys: &'a [u64],
    pub parents: &'a [u64],
    pub successors: &'a [u64],
    /// For each parent, the word at which its successors end.
    pub ends: &'a [usize],
}

/// `K` is the length of a key, or 0 for any.
struct Patch<'a, const K: usize> {
    codec: &'a Codec,
    families: Families<'a>,
    room: &'a mut [u64],
}

impl<const K: usize> Kernel for Patch<'_, K> {
    type Output = Result<(), Crowded>;

    #[inline(always)]
    fn run(self, compare: impl Compare) -> Self::Output {
        let Patch { codec, families, room } = self;
        let (words, key_words) = (codec.state_words, if K == 0 { codec.key_words } else { K });
        let (mut keys, mut at) = (room.chunks_exact_mut(key_words), 0);
        for (index, end) in families.ends.iter().enumerate() {
            let (parent, parent_key) =
                (&families.parents[index * words..], &families.parent_keys[index * key_words..][..key_words]);
            while at < *end {
                let (successor, key) = (&families.successors[at..], keys.next().expect("there is a key for each"));
                key.copy_from_slice(parent_key);
                for first in (0..words).step_by(64) {
                    let mut changed =
                        differences(compare, &parent[first..], &successor[first..], (words - first).min(64));
                    while changed != 0 {
                        let word = first + changed.trailing_zeros() as usize;
                        codec.columns[word].encode(successor[word], key)?;
                        changed &= changed - 1;
                    }
                }
                at += words;
            }
        }
        Ok(())
    }
}

/// A bit for each of the first `words` words, at most 64, that differ.
#[inline(always)]
fn differences(compare: impl Compare, a: &[u64], b: &[u64], words: usize) -> u64 {
    let lines = words.div_ceil(8);
    let (a, b) = (&a.as_chunks().0[..lines], &b.as_chunks().0[..lines]);
    let mut equal = 0;
    for line in 0..lines {
        equal |= u64::from(compare.equal(&a[line], &b[line])) << (8 * line);
    }
    !equal & u64::MAX >> (64 - words)
}
