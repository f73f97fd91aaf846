//! Ids, and tables keyed by them.

use rustc_hash::FxHashMap;
use std::fmt;
use std::ops::{Index, IndexMut};

/// A SPIR-V id: the name of a value, type, block or function.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u32);

impl Id {
    /// Id 0, which SPIR-V never defines. Queries give it for "no result" and "no type", and take
    /// it like any other undefined id, so a chain of queries needs one check at its end.
    pub const NONE: Id = Id(0);

    /// The id with this number.
    #[inline]
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0
    }

    /// Its number, as an index into a table.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Itself, unless it is [`Id::NONE`].
    #[inline]
    pub fn some(self) -> Option<Id> {
        (self != Self::NONE).then_some(self)
    }
}

impl From<Id> for u32 {
    #[inline]
    fn from(id: Id) -> u32 {
        id.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Ids below this always get a place in the vector of an [`IdMap`].
const ALWAYS_DENSE: usize = 1 << 16;

/// The vector grows further once one in so many of the ids that it would cover has been written.
const MAX_SPARSENESS: usize = 8;

/// A vector indexed by id, in which every id starts at `T::default()`.
///
/// It takes space for many ids that are not written, so make one for a pass, not for each function.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    entries: Vec<T>,
    /// The ids past the end of `entries`. A tiny module may have a huge id.
    outliers: FxHashMap<Id, T>,
    absent: T,
}

impl<T: Clone + Default> IdMap<T> {
    /// A map with no entry written.
    pub fn new() -> Self {
        Self::default()
    }

    /// A map with room for the ids below `limit`.
    #[doc(hidden)]
    pub fn with_limit(limit: u32) -> Self {
        Self { entries: vec![T::default(); limit as usize], ..Self::default() }
    }

    /// Every id that has been written, and some that have not, in ascending order.
    #[doc(hidden)]
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<T> {
        let mut outliers: Vec<Id> = self.outliers.keys().copied().collect();
        outliers.sort_unstable();
        (1..self.entries.len() as u32).map(Id).chain(outliers)
    }

    #[cold]
    fn write_past_the_end(&mut self, id: Id) -> &mut T {
        if id.index() < ALWAYS_DENSE && self.outliers.is_empty() {
            self.entries.resize(id.index() + 64, T::default());
        } else if id.index() < ALWAYS_DENSE.max(MAX_SPARSENESS * self.outliers.len()) {
            self.entries.resize(2 * id.index() + 1, T::default());
            let covered = self.entries.len();
            for (id, value) in self.outliers.extract_if(|id, _| id.index() < covered) {
                self.entries[id.index()] = value;
            }
        } else {
            return self.outliers.entry(id).or_default();
        }
        &mut self.entries[id.index()]
    }
}

impl<T> IdMap<T> {
    #[cold]
    fn read_past_the_end(&self, id: Id) -> &T {
        self.outliers.get(&id).unwrap_or(&self.absent)
    }
}

impl<T> Index<Id> for IdMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        match self.entries.get(id.index()) {
            Some(entry) => entry,
            None if self.outliers.is_empty() => &self.absent,
            None => self.read_past_the_end(id),
        }
    }
}

impl<T: Clone + Default> IndexMut<Id> for IdMap<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        if id.index() >= self.entries.len() {
            return self.write_past_the_end(id);
        }
        &mut self.entries[id.index()]
    }
}

/// A set of ids, one bit each.
#[derive(Clone, Debug, Default)]
pub struct IdSet(IdMap<u64>);

impl IdSet {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    #[inline]
    fn locate(id: Id) -> (Id, u64) {
        (Id(id.0 / 64), 1 << (id.0 % 64))
    }

    /// Whether it holds `id`.
    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        let (word, bit) = Self::locate(id);
        self.0[word] & bit != 0
    }

    /// Adds `id`, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, id: Id) -> bool {
        let (word, bit) = Self::locate(id);
        let word = &mut self.0[word];
        std::mem::replace(word, *word | bit) & bit == 0
    }

    /// Removes `id`, and returns whether it was there.
    #[inline]
    pub fn remove(&mut self, id: Id) -> bool {
        let (word, bit) = Self::locate(id);
        let word = &mut self.0[word];
        std::mem::replace(word, *word & !bit) & bit != 0
    }
}

impl Extend<Id> for IdSet {
    fn extend<I: IntoIterator<Item = Id>>(&mut self, ids: I) {
        for id in ids {
            self.insert(id);
        }
    }
}

impl FromIterator<Id> for IdSet {
    fn from_iter<I: IntoIterator<Item = Id>>(ids: I) -> Self {
        let mut set = Self::new();
        set.extend(ids);
        set
    }
}
