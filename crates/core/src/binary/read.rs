//! The reader. It checks the grammar of each instruction and nothing more, so it also reads
//! fragments and invalid modules.

use super::{HEADER_WORDS, MAX_ID_BOUND, MAX_MODULE_BYTES};
use crate::grammar::{DecodeError, MAGIC};
use crate::ir::{Module, Place};
use crate::memory::{READING, require_memory, with_room_to_grow};
use crate::{Error, ErrorKind, Id, Inst, IrContext, Op, Result, Section, Version};

impl IrContext {
    /// Reads a module from the contents of a `.spv` file, in either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        check_size(bytes.len())?;
        require_memory(bytes.len())?;
        let (whole, rest) = bytes.as_chunks::<4>();
        let mut words = Vec::with_capacity(with_room_to_grow(whole.len()));
        words.extend(whole.iter().map(|word| u32::from_le_bytes(*word)));
        if !rest.is_empty() {
            check_magic(words.first().copied().unwrap_or_default())?;
            return Err(malformed(words.len(), "the module is cut off in the middle of a word"));
        }
        Self::from_words(words)
    }

    /// Reads a module from its words, in either byte order.
    pub fn from_words(words: impl Into<Vec<u32>>) -> Result<Self> {
        let mut words = words.into();
        check_size(words.len().saturating_mul(4))?;
        let magic = *words.first().ok_or_else(|| malformed(0, "the input is empty"))?;
        check_magic(magic)?;
        if magic != MAGIC {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let (header, instructions) = (read_header(&words)?, expected_instructions(&words));
        READING.require(words.len(), instructions)?;
        let mut module = Module::new(header, words, instructions);
        module.big_endian = magic != MAGIC;

        let mut nesting = Nesting { section: Section::Capabilities, function: None, block: None };
        let mut offset = HEADER_WORDS;
        while offset < module.pool.len() {
            let inst =
                read_instruction(&mut module, offset).map_err(|error| error.at_word(offset))?;
            let node = *module.node(inst);
            module.link(inst, Place { parent: nesting.parent_of(inst, node.op), next: None });
            offset = node.slots().end;
        }
        Ok(Self::from_module(module))
    }
}

fn malformed(offset: usize, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Malformed, message).at_word(offset)
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_MODULE_BYTES {
        let message = format!("the module is over the limit of {} MiB", MAX_MODULE_BYTES >> 20);
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

fn check_magic(word: u32) -> Result<()> {
    if word != MAGIC && word != MAGIC.swap_bytes() {
        let is_text =
            word.to_le_bytes().iter().all(|it| it.is_ascii_graphic() || it.is_ascii_whitespace());
        let hint = if is_text {
            " (it looks like text: shader source must be compiled first)"
        } else {
            ""
        };
        return Err(malformed(0, format!("not SPIR-V: the magic number is missing{hint}")));
    }
    Ok(())
}

fn read_header(words: &[u32]) -> Result<[u32; HEADER_WORDS]> {
    let header: [u32; HEADER_WORDS] =
        *words.first_chunk().ok_or_else(|| malformed(words.len(), "the header is cut off"))?;
    let version = Version::from_word(header[1]);
    if !(Version::new(1, 0)..=Version::LATEST).contains(&version) {
        let message =
            format!("unknown SPIR-V version {version}; the latest known is {}", Version::LATEST);
        return Err(Error::new(ErrorKind::Unknown, message).at_word(1));
    }
    if header[3] > MAX_ID_BOUND {
        let message = format!("the id bound {} is over the limit of {MAX_ID_BOUND}", header[3]);
        return Err(Error::new(ErrorKind::Limit, message).at_word(3));
    }
    Ok(header)
}

/// A guess for a small module, and a count for one whose memory matters.
fn expected_instructions(words: &[u32]) -> usize {
    const MAX_GUESSED_WORDS: usize = 1 << 18;
    if words.len() <= MAX_GUESSED_WORDS {
        return words.len() / 3;
    }
    let next = |offset: &usize| {
        let length = (words.get(*offset)? >> 16) as usize;
        (length > 0).then_some(offset + length)
    };
    std::iter::successors(Some(HEADER_WORDS), next).count()
}

#[inline]
fn read_instruction(module: &mut Module, offset: usize) -> Result<Inst> {
    let first = module.pool[offset];
    let (op, count) = (Op(first as u16), (first >> 16) as usize);
    let info = op.info().ok_or_else(|| undecodable(op, &DecodeError::UnknownOpcode(op.into())))?;
    let head = u8::from(info.has_type()) + u8::from(info.has_result());
    let (start, end) = (offset + 1 + usize::from(head), offset + count);
    if end < start {
        return Err(malformed(offset, format!("{op} cannot have a word count of {count}")));
    } else if end > module.pool.len() {
        return Err(malformed(offset, format!("the module is cut off in the middle of {op}")));
    }

    // Subtracting one turns id 0 into the highest number, so one comparison finds both faults.
    let mut highest = if head >= 1 { module.pool[start - 1].wrapping_sub(1) } else { 0 };
    check_id(op, highest)?;
    if head >= 1 && module.def(Id::new(module.pool[start - 1])).is_some() {
        module.redefined = Id::new(module.pool[start - 1]).some();
    }
    let inst = module.add_node(op, head, start..end);
    module.classify(inst).map_err(|error| undecodable(op, &error))?;
    for (word, is_id) in module.pool[offset + 1..end].iter().zip(&module.is_id[offset + 1..end]) {
        highest = highest.max(if *is_id { word.wrapping_sub(1) } else { 0 });
    }
    check_id(op, highest)?;
    module.id_limit = module.id_limit.max(highest + 2);
    Ok(inst)
}

#[inline]
fn check_id(op: Op, id_less_one: u32) -> Result<()> {
    if id_less_one >= MAX_ID_BOUND - 1 {
        let message =
            format!("{op} has the id {}, which is out of range", id_less_one.wrapping_add(1));
        return Err(Error::new(ErrorKind::Malformed, message));
    }
    Ok(())
}

#[cold]
fn undecodable(op: Op, error: &DecodeError) -> Error {
    let kind = if error.is_unknown() { ErrorKind::Unknown } else { ErrorKind::Malformed };
    Error::new(kind, if op.info().is_some() { format!("{op}: {error}") } else { error.to_string() })
}

/// Where the reader is in the tree. It only moves forward, so a misplaced instruction keeps its
/// position and is left for the validator.
struct Nesting {
    section: Section,
    function: Option<Inst>,
    block: Option<Inst>,
}

impl Nesting {
    #[inline]
    fn parent_of(&mut self, inst: Inst, op: Op) -> Inst {
        match op {
            Op::Function => (self.function, self.block) = (None, None),
            Op::Label | Op::FunctionEnd => self.block = None,
            _ => {}
        }
        let parent = self.block.or(self.function).unwrap_or_else(|| {
            self.section = self.section.max(Section::of(op));
            Inst::root(self.section)
        });
        match op {
            Op::Function => self.function = Some(inst),
            Op::FunctionEnd => self.function = None,
            Op::Label => self.block = Some(inst),
            _ if op.is_terminator() => self.block = None,
            _ => {}
        }
        parent
    }
}
