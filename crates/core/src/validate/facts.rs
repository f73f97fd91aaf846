//! What the sweep knows about each id.

use super::report::Fault;
use super::{Check, Current, Sweep};
use crate::{Id, Op};
use std::fmt;

/// Where an id is defined: nowhere yet, at module scope, or in a block. Blocks are numbered through
/// the whole module, and a parameter counts as defined in its function's first block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site(pub(crate) u32);

impl Site {
    pub(crate) const NOWHERE: Site = Site(0);
    pub(crate) const MODULE: Site = Site(1);
}

/// What the components of a scalar or vector are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Int,
    Float,
    /// Neither a scalar nor a vector.
    Other,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Bool => "boolean",
            Kind::Int => "integer",
            Kind::Float => "floating-point",
            Kind::Other => "non-numeric",
        })
    }
}

/// A scalar or vector type in four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(4))]
pub(crate) struct Shape {
    pub(crate) kind: Kind,
    pub(crate) width: u8,
    pub(crate) lanes: u8,
    pub(crate) signed: bool,
}

impl Shape {
    pub(crate) const OTHER: Shape = Shape { kind: Kind::Other, width: 0, lanes: 0, signed: false };

    #[inline]
    pub(crate) fn is_scalar(self, kind: Kind) -> bool {
        self.kind == kind && self.lanes == 1
    }

    #[inline]
    pub(crate) fn is_vector(self) -> bool {
        self.lanes > 1
    }

    #[inline]
    pub(crate) fn is_number(self) -> bool {
        matches!(self.kind, Kind::Int | Kind::Float)
    }

    /// Whether it has `lanes` components of `kind` and `width`, signed or not.
    #[inline]
    pub(crate) fn is(self, kind: Kind, width: u8, lanes: u8) -> bool {
        (self.kind, self.width, self.lanes) == (kind, width, lanes)
    }

    pub(crate) fn bits(self) -> u32 {
        u32::from(self.width) * u32::from(self.lanes)
    }
}

bitflags::bitflags! {
    /// What is unusual about an id. A value inherits the traits of its type.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        /// A type, label, function, string or anything else that has no value.
        const NOT_A_VALUE = 1 << 0;
        const TYPE = 1 << 1;
        /// A pointer that logical addressing restricts.
        const LOGICAL_POINTER = 1 << 2;
        /// Holds an 8- or 16-bit number that the capabilities only allow in memory.
        const STORAGE_ONLY = 1 << 3;
        /// A cooperative matrix, a long vector or the like, whose arithmetic is not checked.
        const EXOTIC = 1 << 4;
        /// The result of `OpSampledImage`.
        const SAMPLED_IMAGE = 1 << 5;
        /// A variable that an entry point must list if it uses it.
        const INTERFACE = 1 << 6;
        const NON_SEMANTIC = 1 << 7;
        /// Holds a runtime array.
        const UNSIZED = 1 << 8;
        /// Holds an image, a sampler or a buffer address, and so has no null value.
        const NO_NULL = 1 << 9;
        const HOLDS_BOOL = 1 << 10;
        /// Named by `OpTypeForwardPointer`.
        const FORWARD_POINTER = 1 << 11;
        /// A variable or constant of which a conformance rule asks where it is used.
        const TRACKED = 1 << 12;
    }
}

/// What rules ask about an id.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fact {
    /// The type of a value, or [`Id::NONE`].
    pub(crate) ty: Id,
    pub(crate) site: Site,
    /// The shape of a type, or of a value's type.
    pub(crate) shape: Shape,
    pub(crate) traits: Traits,
    pub(crate) op: Op,
}

/// That of an id which is not defined.
impl Default for Fact {
    fn default() -> Self {
        Self {
            ty: Id::NONE,
            site: Site::NOWHERE,
            shape: Shape::OTHER,
            traits: Traits::empty(),
            op: Op::Nop,
        }
    }
}

impl Sweep<'_> {
    #[inline(always)]
    pub(crate) fn fact(&self, id: Id) -> &Fact {
        &self.facts[id]
    }

    #[inline(always)]
    pub(crate) fn type_of(&self, value: Id) -> Id {
        self.fact(value).ty
    }

    #[inline(always)]
    pub(crate) fn shape(&self, id: Id) -> Shape {
        self.fact(id).shape
    }

    #[inline(always)]
    pub(crate) fn op_of(&self, id: Id) -> Op {
        self.fact(id).op
    }

    #[inline(always)]
    pub(crate) fn has(&self, id: Id, traits: Traits) -> bool {
        self.fact(id).traits.intersects(traits)
    }

    /// Whether `id` is a constant, or a specialization constant.
    #[inline]
    pub(crate) fn is_any_constant(&self, id: Id) -> bool {
        let op = self.op_of(id);
        op.is_constant() || op.is_spec_constant()
    }

    /// Whether `id` is a constant of a signed type, and below zero.
    pub(crate) fn is_negative(&self, id: Id) -> bool {
        let shape = self.shape(id);
        shape.signed
            && self.ctx.constant_bits(id).is_some_and(|bits| bits >> (shape.width - 1) != 0)
    }

    /// The component type of a vector, or a scalar type itself.
    #[inline]
    pub(crate) fn component(&self, ty: Id) -> Id {
        self.ctx.lanes(ty).0
    }

    /// Records the result of `it`, if it has one.
    #[inline(always)]
    pub(crate) fn define(&mut self, it: &Current<'_>) -> Check {
        if it.result == Id::NONE {
            return Ok(());
        }
        let traits = match it.ty {
            Id::NONE => Traits::NOT_A_VALUE,
            ty => {
                require!(self.has(ty, Traits::TYPE), "the result type {ty} is not a declared type");
                self.fact(ty).traits - (Traits::TYPE | Traits::NOT_A_VALUE)
            }
        };
        self.record(it, Fact { ty: it.ty, site: self.site, shape: it.shape, traits, op: it.op })
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, it: &Current<'_>, fact: Fact) -> Check {
        // Found at the first definition, so that the facts never disagree with the context.
        let (id, last) = (it.result, self.ctx.def(it.result));
        if last != Some(it.inst) {
            let fault = Fault::new(format_args!("{id} is defined twice"));
            return Err(fault.at(last.unwrap_or(it.inst)));
        }
        self.facts[id] = fact;
        Ok(())
    }

    #[inline]
    pub(crate) fn mark(&mut self, id: Id, traits: Traits) {
        self.facts[id].traits |= traits;
    }

    #[inline(always)]
    pub(crate) fn expect_type(&self, value: Id, ty: Id) -> Check {
        require!(self.type_of(value) == ty && ty != Id::NONE, "{value} must have the type {ty}");
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn expect_scalar(&self, value: Id, kind: Kind) -> Check {
        require!(self.shape(value).is_scalar(kind), "{value} must be a scalar of {kind} type");
        Ok(())
    }

    /// Requires `lanes` components of `kind` and `width`, of a value or of a type.
    #[inline]
    pub(crate) fn expect_shape(&self, id: Id, kind: Kind, width: u8, lanes: u8) -> Check {
        require!(
            self.shape(id).is(kind, width, lanes),
            "{id} must have {lanes} {kind} component(s) of {width} bits"
        );
        Ok(())
    }
}

impl Current<'_> {
    /// Requires the result to be a scalar or vector of `kind`.
    #[inline(always)]
    pub(crate) fn expect_result(&self, kind: Kind) -> Check {
        require!(self.shape.kind == kind, "the result must be a scalar or vector of {kind} type");
        Ok(())
    }

    #[inline]
    pub(crate) fn expect_scalar_result(&self, kind: Kind) -> Check {
        require!(self.shape.is_scalar(kind), "the result must be a scalar of {kind} type");
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn expect_result_type(&self, ty: Id) -> Check {
        require!(self.ty == ty, "the result type must be {ty}");
        Ok(())
    }
}
