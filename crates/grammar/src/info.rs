//! The rows of the generated tables, and look-ups in them.

use crate::generated::{
    CAPABILITIES, CORE, ENUMERANTS, INSTRUCTIONS, KINDS, OPERANDS, ROW_OF_OPCODE, STRINGS, TEXT,
};
use crate::{Capability, Op, Version};
use std::fmt;
use std::ops::Deref;

/// A start and a length in one of the tables.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(pub(crate) u32, pub(crate) u16);

impl Span {
    pub(crate) fn of<T>(self, table: &'static [T]) -> &'static [T] {
        &table[self.0 as usize..][..self.1.into()]
    }

    fn text(self) -> &'static str {
        &TEXT[self.0 as usize..][..self.1.into()]
    }
}

/// What instructions and enumerants have alike: names, operands and requirements.
#[derive(Debug)]
pub struct Entry {
    pub(crate) name: Span,
    pub(crate) aliases: Span,
    pub(crate) operands: Span,
    pub(crate) capabilities: Span,
    pub(crate) extensions: Span,
    /// The first and last core version; 255 for none.
    pub(crate) minor_versions: [u8; 2],
}

impl Entry {
    /// The name in assembly, such as `OpLoad` or `Uniform`.
    pub fn name(&self) -> &'static str {
        self.name.text()
    }

    /// The name, then any other accepted spelling.
    pub fn spellings(&self) -> impl Iterator<Item = &'static str> + use<> {
        let aliases = self.aliases.of(&STRINGS).iter().map(|alias| alias.text());
        std::iter::once(self.name()).chain(aliases)
    }

    /// The operands after the result type and result, or the parameters of an enumerant.
    pub fn operands(&self) -> &'static [OperandSpec] {
        self.operands.of(&OPERANDS)
    }

    /// Capabilities of which any one enables it. For a capability, those that it implies.
    pub fn capabilities(&self) -> &'static [Capability] {
        self.capabilities.of(&CAPABILITIES)
    }

    /// Extensions of which any one enables it.
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &'static str> + use<> {
        self.extensions.of(&STRINGS).iter().map(|name| name.text())
    }

    /// The first version that has it without an extension, if any has.
    pub fn first_version(&self) -> Option<Version> {
        self.version(0)
    }

    /// The last version that has it, if it was removed.
    pub fn last_version(&self) -> Option<Version> {
        self.version(1)
    }

    fn version(&self, which: usize) -> Option<Version> {
        let minor = self.minor_versions[which];
        (minor != u8::MAX).then_some(Version::new(1, minor))
    }
}

/// The family of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// Declares a type.
    Type,
    /// Declares a constant that specialization cannot change.
    Constant,
    /// Declares a specialization constant.
    SpecConstant,
    /// A decoration or decoration group.
    Annotation,
    /// Integer, float, vector or matrix arithmetic.
    Arithmetic,
    /// An atomic access.
    Atomic,
    /// A shift or bitwise operation.
    Bit,
    /// Builds or takes apart a composite.
    Composite,
    /// A conversion or cast.
    Conversion,
    /// A screen-space derivative.
    Derivative,
    /// An operation across a group, in uniform control flow.
    Group,
    /// Samples, reads, writes or queries an image.
    Image,
    /// An operation across the active invocations of a group.
    NonUniform,
    /// A comparison, logical operation or selection.
    Relational,
    /// Anything else.
    Other,
}

/// What follows the leading ids of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tail {
    Ids,
    Literals,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) required: u8,
    pub(crate) leading_ids: u8,
    pub(crate) tail: Tail,
}

/// The grammar of one core or extended instruction.
#[derive(Debug)]
pub struct InstructionInfo {
    pub(crate) opcode: u16,
    pub(crate) head: u8,
    pub(crate) shape: Shape,
    pub(crate) class: Class,
    pub(crate) entry: Entry,
}

impl InstructionInfo {
    /// Every core instruction, by opcode.
    pub fn all() -> &'static [InstructionInfo] {
        CORE.of(&INSTRUCTIONS)
    }

    /// Its number within its instruction set.
    pub fn opcode(&self) -> u16 {
        self.opcode
    }

    /// Its family.
    #[inline]
    pub fn class(&self) -> Class {
        self.class
    }

    /// Whether it has a result type.
    #[inline]
    pub fn has_type(&self) -> bool {
        self.head == 2
    }

    /// Whether it has a result id.
    #[inline]
    pub fn has_result(&self) -> bool {
        self.head >= 1
    }

    /// If `count` operand words are well formed whatever they hold, and are some ids followed by
    /// nothing but literals: the number of ids. Other cases need [`crate::decode_operands`].
    #[inline]
    #[doc(hidden)]
    pub fn simple_id_count(&self, count: usize) -> Option<usize> {
        let leading_ids = usize::from(self.shape.leading_ids);
        match self.shape.tail {
            _ if count < self.shape.required.into() => None,
            _ if count <= leading_ids => Some(count),
            Tail::Ids => Some(count),
            Tail::Literals => Some(leading_ids),
            Tail::Other => None,
        }
    }
}

impl Deref for InstructionInfo {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.entry
    }
}

impl Op {
    /// Its grammar, unless the opcode is unknown.
    #[inline]
    #[doc(hidden)]
    pub const fn info(self) -> Option<&'static InstructionInfo> {
        let opcode = self.0 as usize;
        if opcode >= ROW_OF_OPCODE.len() || ROW_OF_OPCODE[opcode] == 0 {
            return None;
        }
        Some(&INSTRUCTIONS[ROW_OF_OPCODE[opcode] as usize - 1])
    }

    /// Its family.
    #[inline]
    pub const fn class(self) -> Class {
        // Asked of every instruction many times, so the common opcodes share a few cache lines.
        static CORE: [Class; 512] = {
            let mut table = [Class::Other; 512];
            let mut opcode = 0;
            while opcode < table.len() {
                table[opcode] = Op(opcode as u16).listed_class();
                opcode += 1;
            }
            table
        };
        if (self.0 as usize) < CORE.len() { CORE[self.0 as usize] } else { self.listed_class() }
    }

    const fn listed_class(self) -> Class {
        match self.info() {
            Some(info) => info.class,
            None => Class::Other,
        }
    }
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times.
    Many,
}

/// One operand in the grammar of an instruction or enumerant.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OperandSpec {
    /// What it holds.
    pub kind: OperandKind,
    /// How often it occurs.
    pub quantifier: Quantifier,
}

/// How an operand kind is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Category {
    /// An id.
    Id,
    /// A number or string.
    Literal,
    /// One enumerant, followed by its parameters.
    ValueEnum,
    /// A mask, followed by the parameters of each set bit from the lowest up.
    BitEnum,
    /// A pair of operands.
    Composite,
}

pub(crate) struct KindInfo {
    pub(crate) name: Span,
    pub(crate) category: Category,
    pub(crate) enumerants: Span,
}

/// What an operand holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OperandKind(pub(crate) u8);

impl OperandKind {
    /// Its name in the specification.
    pub fn name(self) -> &'static str {
        KINDS[usize::from(self.0)].name.text()
    }

    /// How it is encoded.
    #[inline]
    pub fn category(self) -> Category {
        KINDS[usize::from(self.0)].category
    }

    /// Its values or bits, in ascending order.
    pub fn enumerants(self) -> &'static [Enumerant] {
        KINDS[usize::from(self.0)].enumerants.of(&ENUMERANTS)
    }

    /// The enumerant with this value, or with this single bit.
    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        let all = self.enumerants();
        // Most enumerations start out numbered without gaps.
        let direct = all.get(value as usize).filter(|it| it.value == value);
        direct.or_else(|| Some(&all[all.binary_search_by_key(&value, |it| it.value).ok()?]))
    }

    /// The enumerant with this name or alias.
    pub fn enumerant_named(self, name: &str) -> Option<&'static Enumerant> {
        self.enumerants().iter().find(|it| it.spellings().any(|spelling| spelling == name))
    }
}

impl fmt::Debug for OperandKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One value of an enumeration, or one bit of a mask.
#[derive(Debug)]
pub struct Enumerant {
    pub(crate) value: u32,
    pub(crate) entry: Entry,
}

impl Enumerant {
    /// Its encoding.
    pub fn value(&self) -> u32 {
        self.value
    }
}

impl Deref for Enumerant {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.entry
    }
}
