//! An entry point in the form that runs: one list of steps over one file of scalar registers.
//!
//! Nothing recurses, so every value has its own registers and every variable its own address.
//! Lowering checks all register ranges, and running relies on that.

use crate::formula::Formula;
use crate::interface::Port;
use crate::layout::Leaf;
use crate::run::Arena;
use crate::scalar::{Cell, Scalar};
use spirv_opt_core::{Id, Op};
use std::ops::Range;
use std::rc::Rc;

pub(crate) type Register = u32;
/// An index into [`Program::blocks`].
pub(crate) type BlockIndex = u32;

/// Registers that hold scalars of one type. With a stride of 0, every lane reads the same one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes {
    pub first: Register,
    pub stride: u8,
    pub scalar: Scalar,
}

impl Lanes {
    #[inline]
    pub fn at(self, lane: u32) -> usize {
        (self.first + lane * u32::from(self.stride)) as usize
    }
}

/// How much freedom an optimizer has with a float operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatRules {
    /// The result may be off by a few roundings.
    pub approximate: bool,
    /// NaN and overflow give what IEEE 754 says. Otherwise they give an undefined value.
    pub keeps_special_values: bool,
}

/// A step that only reads and writes registers.
#[derive(Clone, Debug)]
pub(crate) enum Compute {
    /// Operands that the formula does not take repeat the first.
    Map {
        formula: Formula,
        rules: FloatRules,
        to: Lanes,
        operands: [Lanes; 4],
        count: u32,
    },
    /// A `Map` of one lane of integers, which is most of what kernels run.
    Integer {
        formula: fn(u64, u64) -> u64,
        to: Register,
        operands: [Register; 2],
        mask: u64,
    },
    Dot {
        rules: FloatRules,
        to: Register,
        operands: [Lanes; 2],
        count: u32,
    },
    Copy {
        to: Register,
        from: Register,
        count: u32,
    },
    Fill {
        to: Register,
        cell: Cell,
        count: u32,
    },
    Select {
        to: Lanes,
        condition: Lanes,
        if_true: Lanes,
        if_false: Lanes,
        count: u32,
    },
    /// Reads the bits of `from` as `count` scalars of another width.
    Repack {
        to: Lanes,
        from: Lanes,
        count: u32,
    },
    Extract {
        to: Register,
        vector: Register,
        index: Register,
        count: u32,
    },
    Insert {
        vector: Register,
        component: Register,
        index: Register,
        count: u32,
    },
    /// An index outside its bound gives an undefined pointer.
    Offset {
        to: Register,
        base: Register,
        bytes: u64,
        indices: Box<[Index]>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Index {
    pub value: Lanes,
    pub stride: u64,
    pub bound: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Compute(Compute),
    Load {
        to: Register,
        pointer: Register,
        leaves: Rc<[Leaf]>,
    },
    Store {
        from: Register,
        pointer: Register,
        leaves: Rc<[Leaf]>,
    },
    /// A load of one scalar whose place among the invocation's variables is known.
    LoadPrivate {
        to: Register,
        leaf: Leaf,
    },
    StorePrivate {
        from: Register,
        leaf: Leaf,
    },
    CopyBytes {
        target: Register,
        source: Register,
        size: Register,
    },
    /// Makes these bytes of the invocation's variables undefined.
    Forget(Range<usize>),
    ArrayLength {
        to: Lanes,
        array: Register,
        stride: u64,
    },
    /// The index of the invocation in its subgroup.
    Lane {
        to: Register,
    },
    IsHelper {
        to: Register,
    },
    Uninterpreted(Box<Uninterpreted>),
    Jump(BlockIndex),
    Branch {
        condition: Register,
        if_true: BlockIndex,
        if_false: BlockIndex,
    },
    /// The cases are sorted.
    Switch {
        selector: Register,
        default: BlockIndex,
        cases: Box<[(u64, BlockIndex)]>,
    },
    Call(BlockIndex),
    Return,
    Barrier,
    EmitVertex,
    Demote,
    /// Ends the invocation.
    Exit,
    Unreachable,
}

/// A value whose scalars may differ in type.
#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    pub first: Register,
    pub leaves: Rc<[Leaf]>,
}

impl Aggregate {
    pub fn scalars(&self) -> impl Iterator<Item = (usize, Scalar)> {
        (self.first as usize..).zip(self.leaves.iter().map(|leaf| leaf.scalar))
    }
}

/// An operation that is not modelled exactly.
#[derive(Clone, Debug)]
pub(crate) struct Uninterpreted {
    pub op: Op,
    /// A hash of the opcode and the literal operands.
    pub signature: u64,
    /// Whether it has side effects, and so goes into the trace.
    pub is_event: bool,
    pub operands: Vec<Aggregate>,
    /// The pointers among the operands, each with the layout of what it points to.
    pub pointees: Vec<Aggregate>,
    pub result: Aggregate,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Block {
    pub label: Id,
    pub first_step: u32,
    /// Its SPIR-V instructions, without declarations, merges and debug info.
    pub instructions: u32,
    /// What running it costs. Large values cost more than one unit an instruction.
    pub work: u32,
}

/// The variables of one local space.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variables {
    /// The bytes of each, by object number.
    pub extents: Vec<Range<usize>>,
    pub size: usize,
    /// The initial contents of those at module scope, which come first.
    pub initial: Arena,
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub steps: Vec<Step>,
    pub blocks: Vec<Block>,
    pub start: BlockIndex,
    /// The first registers, which never change.
    pub constants: Vec<Cell>,
    pub register_count: u32,
    pub private: Variables,
    pub shared: Variables,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub parameters: Vec<Aggregate>,
    pub returned: Option<Aggregate>,
    /// Absent for a kernel that leaves it to the host.
    pub workgroup_size: Option<[u32; 3]>,
    pub has_barrier: bool,
}
