//! How much memory a module needs, and whether that can be had.
//!
//! An allocation that fails ends the process. So before work on a large module, the whole estimate
//! is requested once in a way that can fail, and given back untouched.

use crate::{Error, ErrorKind, IrContext, Result};

/// Smaller needs are taken for granted, so that ordinary shaders pay for no request.
const MODEST_BYTES: usize = 16 << 20;

/// Bytes of memory for each word and each instruction of a module.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    word: usize,
    instruction: usize,
}

/// To read, validate and write a module.
pub(crate) const READING: Rates = Rates { word: 14, instruction: 64 };

/// Besides that, for its analyses and for edits here and there.
const EDITING: Rates = Rates { word: 26, instruction: 128 };

/// In place of that, for the engines, which replace most of its code.
const OPTIMIZING: Rates = Rates { word: 32, instruction: 320 };

impl Rates {
    pub(crate) fn require(self, words: usize, instructions: usize) -> Result<()> {
        let for_words = words.saturating_mul(self.word);
        require_memory(for_words.saturating_add(instructions.saturating_mul(self.instruction)))
    }
}

/// Fails with [`ErrorKind::Limit`] unless the system would grant `bytes` more.
pub fn require_memory(bytes: usize) -> Result<()> {
    let mut request = Vec::<u8>::new();
    if bytes > MODEST_BYTES && request.try_reserve_exact(bytes).is_err() {
        let message = format!(
            "out of memory: the module needs about {} MiB more, which the system does not grant",
            bytes >> 20
        );
        return Err(Error::new(ErrorKind::Limit, message));
    }
    // The compiler may drop an allocation that nothing uses, and assume that it succeeds.
    std::hint::black_box(&request);
    Ok(())
}

/// The capacity for a table of `length` entries that edits will add to.
pub(crate) fn with_room_to_grow(length: usize) -> usize {
    length + length.min(1 << 20)
}

impl IrContext {
    /// Fails unless there is memory for passes, which may be those that run the `engines`.
    pub(crate) fn require_memory_for_passes(&self, engines: bool) -> Result<()> {
        let rates = if engines { OPTIMIZING } else { EDITING };
        rates.require(self.module.pool.len(), self.module.nodes.len())
    }
}
