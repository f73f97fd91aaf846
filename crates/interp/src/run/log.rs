//! The accesses of a run to memory that invocations share, for the questions that need them all.

use crate::address::Address;
use crate::layout::SUBGROUP_SIZE;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Later accesses are left out.
const MAX_ENTRIES: usize = 1 << 21;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub address: Address,
    pub invocation: u32,
    /// How many barriers the invocation had passed.
    pub barriers: u32,
    /// The bits that it wrote, or `None` for a read.
    pub written: Option<u64>,
    pub is_in_critical_section: bool,
}

/// An unbroken stretch of one invocation's accesses to memory that it races for.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    invocation: u32,
    /// Code without races may reuse an earlier load, so a turn that has lost one is another turn.
    reads: BTreeSet<Address>,
    writes: BTreeSet<Address>,
}

#[derive(Debug, Default)]
pub(crate) struct Log(Vec<Entry>);

impl Log {
    pub fn push(&mut self, entry: Entry) {
        if self.0.len() < MAX_ENTRIES {
            self.0.push(entry);
        }
    }

    /// The order in which the invocations of a subgroup got to memory that they race for.
    pub fn turns(&self) -> Vec<Turn> {
        struct Contest {
            first: Entry,
            has_rival: bool,
            has_conflict: bool,
        }
        let key = |entry: &Entry| (entry.address, entry.invocation / SUBGROUP_SIZE, entry.barriers);
        let mut contests = FxHashMap::default();
        for entry in &self.0 {
            let fresh = Contest { first: *entry, has_rival: false, has_conflict: false };
            let contest = contests.entry(key(entry)).or_insert(fresh);
            contest.has_rival |= entry.invocation != contest.first.invocation;
            // Reads do not conflict with each other, nor do writes of one value.
            contest.has_conflict |= entry.written != contest.first.written;
        }
        let is_contested = |entry: &&Entry| {
            contests
                .get(&key(entry))
                .is_some_and(|contest| contest.has_rival && contest.has_conflict)
        };
        let contested: Vec<&Entry> = self.0.iter().filter(is_contested).collect();
        let turn = |entries: &[&Entry]| {
            let addresses = |is_write: bool| {
                let alike = entries.iter().filter(|entry| entry.written.is_some() == is_write);
                alike.map(|entry| entry.address).collect()
            };
            Turn {
                invocation: entries[0].invocation,
                reads: addresses(false),
                writes: addresses(true),
            }
        };
        contested.chunk_by(|a, b| a.invocation == b.invocation).map(turn).collect()
    }

    /// The addresses that are written, and are accessed only inside a critical section.
    pub fn guarded(&self) -> impl Iterator<Item = Address> {
        let mut addresses = FxHashMap::default();
        for entry in &self.0 {
            let (is_written, is_guarded) = addresses.entry(entry.address).or_insert((false, true));
            *is_written |= entry.written.is_some();
            *is_guarded &= entry.is_in_critical_section;
        }
        addresses
            .into_iter()
            .filter(|(_, facts)| *facts == (true, true))
            .map(|(address, _)| address)
    }
}
