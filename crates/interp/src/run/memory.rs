//! Bytes that know whether they are defined.

use crate::address::Address;
use crate::inputs::Inputs;
use crate::layout::Leaf;
use crate::scalar::{Cell, Scalar, Tags};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Every access moves this many bytes, and masks off those that it does not want.
const CHUNK: usize = 8;

/// The variables of an invocation or a workgroup.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arena {
    bytes: Vec<u8>,
    /// The [`Tags`] of each byte.
    tags: Vec<u8>,
}

#[inline]
fn chunk(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + CHUNK].try_into().expect("the range is one chunk long"))
}

#[inline]
fn blend(bytes: &mut [u8], at: usize, bits: u64, mask: u64) {
    let blended = chunk(bytes, at) & !mask | bits & mask;
    bytes[at..at + CHUNK].copy_from_slice(&blended.to_le_bytes());
}

/// `tags` in every byte.
#[inline]
fn spread(tags: Tags) -> u64 {
    u64::from_le_bytes([tags.bits(); CHUNK])
}

/// The tags of all bytes together.
#[inline]
fn gather(tags: u64) -> Tags {
    let halves = tags | tags >> 32;
    let quarters = halves | halves >> 16;
    Tags::from_bits_retain((quarters | quarters >> 8) as u8)
}

impl Arena {
    /// Makes room for `size` bytes. New ones are undefined.
    pub fn grow(&mut self, size: usize) {
        let size = self.bytes.len().max(size + CHUNK);
        self.bytes.resize(size, 0);
        self.tags.resize(size, Tags::UNDEFINED.bits());
    }

    /// Makes room for `size` bytes, and copies `initial` over the first.
    pub fn reset(&mut self, initial: &Arena, size: usize) {
        self.grow(size);
        self.bytes[..initial.bytes.len()].copy_from_slice(&initial.bytes);
        self.tags[..initial.bytes.len()].copy_from_slice(&initial.tags);
    }

    pub fn forget(&mut self, range: Range<usize>) {
        self.tags[range].fill(Tags::UNDEFINED.bits());
    }

    #[inline]
    pub fn read(&self, start: usize, leaf: &Leaf) -> Cell {
        let at = start + leaf.offset as usize;
        Cell {
            bits: chunk(&self.bytes, at) & leaf.byte_mask,
            tags: gather(chunk(&self.tags, at) & leaf.byte_mask),
        }
    }

    #[inline]
    pub fn write(&mut self, start: usize, leaf: &Leaf, cell: Cell) {
        let at = start + leaf.offset as usize;
        blend(&mut self.bytes, at, cell.bits, leaf.byte_mask);
        blend(&mut self.tags, at, spread(cell.tags), leaf.byte_mask);
    }
}

/// An aligned chunk of external memory that was written to. Masks have ones for whole bytes.
#[derive(Clone, Copy, Debug, Default)]
struct Written {
    bits: u64,
    written: u64,
    flaws: u64,
    /// The type of the latest store that starts at each byte.
    stores: [Option<Scalar>; CHUNK],
}

/// What a run has written to memory that outlives it. All else holds the inputs.
#[derive(Debug, Default)]
pub(crate) struct External(FxHashMap<u64, Written>);

/// The chunks that a scalar at `address` touches, each with the shift that lines the two up.
fn chunks(address: Address, leaf: &Leaf) -> impl Iterator<Item = (u64, Shift)> {
    let (index, bits) = (address.0 / CHUNK as u64, (address.0 % CHUNK as u64 * 8) as u32);
    let straddles = u64::from(bits) + leaf.scalar.size() * 8 > 64;
    std::iter::once((index, Shift(64 + bits))).chain(straddles.then_some((index + 1, Shift(bits))))
}

/// The position of a scalar's lowest bit, counted from the start of the chunk before.
#[derive(Clone, Copy)]
struct Shift(u32);

impl Shift {
    fn to_chunk(self, bits: u64) -> u64 {
        (u128::from(bits) << self.0 >> 64) as u64
    }

    fn to_scalar(self, bits: u64) -> u64 {
        (u128::from(bits) << 64 >> self.0) as u64
    }
}

impl External {
    pub fn read(&self, inputs: &Inputs, base: Address, leaf: &Leaf) -> Cell {
        let address = base.plus(leaf.offset);
        let mut cell = Cell::new(inputs.memory(address, leaf));
        for (index, shift) in chunks(address, leaf) {
            if let Some(chunk) = self.0.get(&index) {
                let written = shift.to_scalar(chunk.written) & leaf.byte_mask;
                cell.bits = cell.bits & !written | shift.to_scalar(chunk.bits) & written;
                cell.tags |= gather(shift.to_scalar(chunk.flaws) & written);
            }
        }
        cell
    }

    pub fn write(&mut self, base: Address, leaf: &Leaf, cell: Cell) {
        let address = base.plus(leaf.offset);
        let mut starts_here = Some(leaf.scalar);
        for (index, shift) in chunks(address, leaf) {
            let (chunk, mask) = (self.0.entry(index).or_default(), shift.to_chunk(leaf.byte_mask));
            chunk.bits = chunk.bits & !mask | shift.to_chunk(cell.bits) & mask;
            chunk.written |= mask;
            chunk.flaws = chunk.flaws & !mask | spread(cell.tags & Tags::FLAWS) & mask;
            for (store, byte) in chunk.stores.iter_mut().zip(mask.to_le_bytes()) {
                if byte != 0 {
                    *store = starts_here.take();
                }
            }
        }
    }

    /// The place and type of each scalar that was stored, in no particular order.
    pub fn stores(&self) -> impl Iterator<Item = (Address, Scalar)> {
        self.0.iter().flat_map(|(index, chunk)| {
            let start = Address(index.wrapping_mul(CHUNK as u64));
            (0..)
                .zip(chunk.stores)
                .filter_map(move |(byte, scalar)| Some((start.plus(byte), scalar?)))
        })
    }
}
