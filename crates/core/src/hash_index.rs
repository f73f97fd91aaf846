//! A hash index for a vector that only grows.

/// Ends a chain, by being no position.
const END: u32 = u32::MAX;

/// The positions of a vector's entries, chained by their hashes. It takes half the time of a general
/// hash table, and the order of a chain is the same on every host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HashIndex {
    /// The latest entry of each chain. Their number is a power of two.
    latest: Vec<u32>,
    /// The one before each entry in its chain.
    earlier: Vec<u32>,
    shift: u32,
}

impl HashIndex {
    /// An empty index that stays quick for up to `capacity` entries.
    pub fn with_capacity(capacity: usize) -> Self {
        let chains = capacity.max(2).next_power_of_two();
        let shift = u32::BITS.saturating_sub(chains.ilog2());
        Self { latest: vec![END; chains], earlier: Vec::with_capacity(capacity), shift }
    }

    /// An index of the entries with these `hashes`, and with room for `capacity` in all.
    pub fn of(hashes: impl Iterator<Item = u32>, capacity: usize) -> Self {
        let mut index = Self::with_capacity(capacity);
        hashes.for_each(|hash| index.push(hash));
        index
    }

    /// Whether more entries would make it slow.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.earlier.len() >= self.latest.len()
    }

    #[inline]
    fn chain(&self, hash: u32) -> usize {
        (hash.wrapping_mul(0x9E37_79B9) >> self.shift) as usize
    }

    /// Adds the next entry.
    #[inline]
    pub fn push(&mut self, hash: u32) {
        let (chain, position) = (self.chain(hash), self.earlier.len() as u32);
        self.earlier.push(std::mem::replace(&mut self.latest[chain], position));
    }

    /// The latest position that `matches`, among those that may have `hash`.
    #[inline]
    pub fn find(&self, hash: u32, matches: impl Fn(usize) -> bool) -> Option<usize> {
        let mut position = self.latest[self.chain(hash)] as usize;
        loop {
            let earlier = *self.earlier.get(position)?;
            if matches(position) {
                return Some(position);
            }
            position = earlier as usize;
        }
    }
}
