//! An entry point in the form that runs: one list of steps over one file of scalar registers.
//!
//! Nothing recurses, so every value has its own registers and every variable its own address.
//! Lowering checks all register ranges, and running relies on that.

use crate::address::Address;
use crate::float_controls::FloatControls;
use crate::formula::Formula;
use crate::inputs::Grouping;
use crate::interface::Port;
use crate::layout::Leaf;
use crate::run::Arena;
use crate::scalar::{Cell, Rounding, Scalar, Tags};
use spirv_opt_core::{Id, Op};
use std::collections::BTreeSet;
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
    pub keeps_zero_sign: bool,
    pub keeps_subnormals: bool,
    /// Absent if it rounds to nearest and keeps subnormal numbers.
    pub unusual: Option<Unusual>,
}

/// What float controls and `FPRoundingMode` ask of an operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Unusual {
    pub rounding: Rounding,
    pub flushes_operands: bool,
    pub flushes_result: bool,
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
    /// Copies values, with an undefined value in place of poison.
    Freeze {
        to: Lanes,
        from: Lanes,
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
        tags: Tags,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Index {
    pub value: Lanes,
    pub stride: u64,
    pub bound: Option<u32>,
}

/// What an instruction says about its access. One through a watched pointer is an event anyway.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Plain,
    /// An event. The number stands for its memory-model operands.
    Ordered(u8),
    Atomic,
    /// A load of a stage input, which an optimizer may make volatile.
    Input {
        is_volatile: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Compute(Compute),
    Load {
        to: Register,
        pointer: Register,
        leaves: Rc<[Leaf]>,
        access: Access,
    },
    Store {
        from: Register,
        pointer: Register,
        leaves: Rc<[Leaf]>,
        access: Access,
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
        accesses: [Access; 2],
    },
    /// An operation uses this image or sampler.
    UseDescriptor(Register),
    /// An event that only orders accesses, such as a barrier.
    Order {
        op: Op,
        operands: Box<[Register]>,
    },
    Interlock {
        begins: bool,
    },
    /// Waits for the other invocations of the subgroup that get here.
    Meet(Box<Meeting>),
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
    Call {
        target: BlockIndex,
        site: Site,
    },
    Return,
    Barrier,
    EmitVertex,
    Demote,
    /// Ends the invocation.
    Exit,
    Unreachable,
}

/// Where a step is in the structure of its function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Site {
    /// The place of its block in an order that has each construct before its merge block.
    pub rank: u32,
    /// The innermost loop around it, as an index into [`Program::loops`].
    pub within: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    /// The rank of its header, and the loop around that.
    pub site: Site,
    /// Counts the iterations since it was entered.
    pub iteration: Register,
}

/// What the active invocations of a subgroup do together.
#[derive(Clone, Debug)]
pub(crate) struct Meeting {
    pub site: Site,
    pub purpose: Purpose,
}

#[derive(Clone, Debug)]
pub(crate) enum Purpose {
    /// One bit for each active lane whose condition holds.
    Ballot {
        to: Register,
        condition: Register,
    },
    /// Each lane reads the value of lane `source`, which is undefined if that is not active.
    Read {
        to: Register,
        from: Register,
        count: u32,
        source: Register,
    },
    /// Each lane combines the values of the active lanes in its mask `members`.
    Fold {
        to: Lanes,
        from: Lanes,
        count: u32,
        members: Register,
        combine: Combine,
    },
    Barrier,
    /// It moves no data, so a run that is not crowded skips it.
    Check(Check),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Combine {
    pub formula: Formula,
    pub rules: FloatRules,
    pub identity: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    /// Clears `flag` in each lane whose quad is not all active.
    WholeQuad {
        flag: Register,
    },
    WholeSubgroup,
    /// These registers are the same in every active lane.
    Uniform {
        first: Register,
        count: u32,
    },
    /// This pointer or image, which is not `NonUniform`, picks one element of an array of
    /// descriptors. With `is_hinted`, something that it was made from has that decoration.
    OneDescriptor {
        operand: Lanes,
        is_hinted: bool,
    },
}

/// What a program asks of the way that its invocations are run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Needs {
    pub barriers: bool,
    /// Its invocations read each other's values.
    pub exchanges: bool,
    pub checks: bool,
    pub interlock: bool,
}

impl Needs {
    pub fn union(self, other: Self) -> Self {
        Self {
            barriers: self.barriers | other.barriers,
            exchanges: self.exchanges | other.exchanges,
            checks: self.checks | other.checks,
            interlock: self.interlock | other.interlock,
        }
    }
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
    pub pointees: Vec<Pointee>,
    pub result: Aggregate,
}

/// Memory that an operation can reach.
#[derive(Clone, Debug)]
pub(crate) struct Pointee {
    pub pointer: Register,
    pub leaves: Rc<[Leaf]>,
    pub is_written: bool,
}

/// An exported variable that outlives the run.
#[derive(Clone, Debug)]
pub(crate) struct Export {
    /// A hash of its name.
    pub name: u64,
    pub address: Address,
    pub leaves: Rc<[Leaf]>,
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
    pub grouping: Grouping,
    pub needs: Needs,
    /// Whether merge instructions say where invocations reconverge. In a kernel they do not.
    pub is_structured: bool,
    pub loops: Vec<Loop>,
    pub floats: FloatControls,
    pub exports: Vec<Export>,
    /// The `HelperInvocation` built-in, if a demotion changes it.
    pub helper_flag: Option<Port>,
    /// What the pipeline or the linker sees of it without running it, each as a clause.
    pub declared: BTreeSet<String>,
    /// More such clauses, if it has a call to an import.
    pub declared_to_imports: Option<BTreeSet<String>>,
    /// Whether an image or sampler leaves the block that loads it.
    pub has_stray_handle: bool,
}
