//! Ids, and dense tables keyed by them.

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

/// A vector indexed by id, in which every id starts at `T::default()`.
///
/// It takes space up to the highest id written, so make one for a pass, not for each function.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    entries: Vec<T>,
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
        Self { entries: vec![T::default(); limit as usize], absent: T::default() }
    }

    #[cold]
    fn grow(&mut self, id: Id) {
        let length = id.index() + 64;
        if length <= 2 * self.entries.capacity() {
            return self.entries.resize(length, T::default());
        }
        // For numbers this asks for zeroed pages, which take no memory until they are written.
        let mut entries = vec![T::default(); length];
        entries[..self.entries.len()].clone_from_slice(&self.entries);
        self.entries = entries;
    }
}

impl<T> Index<Id> for IdMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        self.entries.get(id.index()).unwrap_or(&self.absent)
    }
}

impl<T: Clone + Default> IndexMut<Id> for IdMap<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        if id.index() >= self.entries.len() {
            self.grow(id);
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
