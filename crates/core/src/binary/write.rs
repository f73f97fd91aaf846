//! The writer.

use super::HEADER_WORDS;
use crate::{Error, ErrorKind, Inst, IrContext, Result};

impl IrContext {
    /// The words of the module, in the host's byte order.
    ///
    /// Fails if an instruction has grown past the 65,535 words that the format can hold.
    pub fn to_words(&self) -> Result<Vec<u32>> {
        if self.has_attached_locations() {
            let mut explicit = self.clone();
            explicit.emit_locations();
            return explicit.to_words();
        }
        let module = &self.module;
        let mut words = Vec::with_capacity(module.pool.len());
        words.extend_from_slice(&module.header);
        for inst in self.instructions() {
            let node = module.node(inst);
            let slots = node.slots();
            let count = u16::try_from(slots.len() + 1).map_err(|_| {
                Error::new(ErrorKind::Limit, format!("{} would be over 65,535 words long", node.op))
            })?;
            words.push(u32::from(count) << 16 | u32::from(node.op));
            words.extend_from_slice(&module.pool[slots]);
        }
        Ok(words)
    }

    /// The contents of a `.spv` file, in the byte order that the module was read in.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let words = self.to_words()?.into_iter();
        let bytes: Vec<[u8; 4]> = match self.module.big_endian {
            true => words.map(u32::to_be_bytes).collect(),
            false => words.map(u32::to_le_bytes).collect(),
        };
        Ok(bytes.into_flattened())
    }

    /// How many words `inst` takes in the binary.
    #[inline]
    pub fn word_count(&self, inst: Inst) -> usize {
        self.module.node(inst).word_count()
    }

    /// Where `inst` starts in the binary, in words. Takes time in proportion to the answer.
    #[doc(hidden)]
    pub fn word_offset(&self, inst: Inst) -> usize {
        let before = self.instructions().take_while(|other| *other != inst);
        HEADER_WORDS + before.map(|other| self.word_count(other)).sum::<usize>()
    }
}
