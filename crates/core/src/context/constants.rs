//! Reading and interning constants. A specialization constant never counts as one here.

use crate::{Id, IrContext, Op, Type};
use smallvec::SmallVec;

/// The number in one or two words, low word first.
#[inline]
pub(super) fn join_words(words: &[u32]) -> u64 {
    match *words {
        [] => 0,
        [low] => low.into(),
        [low, high, ..] => u64::from(high) << 32 | u64::from(low),
    }
}

impl IrContext {
    /// Whether `id` is a constant that specialization cannot change.
    #[inline]
    pub fn is_constant(&self, id: Id) -> bool {
        self.def_op(id).is_constant()
    }

    /// The width of a boolean (1), integer or IEEE 754 type of at most 64 bits.
    #[inline]
    pub fn scalar_width(&self, ty: Id) -> Option<u32> {
        match self.ty(ty) {
            Type::Bool => Some(1),
            Type::Int { width, .. } | Type::Float { width } => {
                (1..=64).contains(&width).then_some(width)
            }
            _ => None,
        }
    }

    /// The bits of a scalar constant, with zeros above its width.
    #[inline]
    pub fn constant_bits(&self, id: Id) -> Option<u64> {
        let inst = self.def(id)?;
        let bits = match self.op(inst) {
            Op::Constant => join_words(self.operands(inst)),
            Op::ConstantTrue => 1,
            Op::ConstantFalse | Op::ConstantNull => 0,
            _ => return None,
        };
        Some(bits & u64::MAX >> (64 - self.scalar_width(self.result_type(inst))?))
    }

    /// The bits of a scalar constant, if they fit in 32.
    #[inline]
    pub fn constant_u32(&self, id: Id) -> Option<u32> {
        u32::try_from(self.constant_bits(id)?).ok()
    }

    /// The boolean, integer or float of type `ty` with the low bits of `bits`.
    pub fn scalar_constant(&mut self, ty: Id, bits: u64) -> Id {
        let width = self.scalar_width(ty).unwrap_or(32);
        let spare = 64 - width;
        let bits = match self.ty(ty) {
            Type::Bool => {
                return self.intern(
                    if bits & 1 != 0 { Op::ConstantTrue } else { Op::ConstantFalse },
                    ty,
                    &[],
                );
            }
            Type::Int { signed: true, .. } => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        };
        self.intern(
            Op::Constant,
            ty,
            &[bits as u32, (bits >> 32) as u32][..width.div_ceil(32) as usize],
        )
    }

    /// The scalar or vector of type `ty` with `bits` in each component.
    pub fn splat_constant(&mut self, ty: Id, bits: u64) -> Id {
        let (component, count) = self.lanes(ty);
        let scalar = self.scalar_constant(component, bits);
        if component == ty {
            scalar
        } else {
            self.composite_constant(ty, (0..count).map(|_| scalar))
        }
    }

    /// A 32-bit unsigned integer.
    pub fn u32_constant(&mut self, value: u32) -> Id {
        let ty = self.int_type(32, false);
        self.scalar_constant(ty, value.into())
    }

    /// `true` or `false`.
    pub fn bool_constant(&mut self, value: bool) -> Id {
        let ty = self.bool_type();
        self.scalar_constant(ty, value.into())
    }

    /// The composite of type `ty` with these constant parts.
    pub fn composite_constant(&mut self, ty: Id, parts: impl IntoIterator<Item = Id>) -> Id {
        let parts: SmallVec<[u32; 4]> = parts.into_iter().map(Id::get).collect();
        self.intern(Op::ConstantComposite, ty, &parts)
    }

    /// The zero or null value of `ty`.
    pub fn null_constant(&mut self, ty: Id) -> Id {
        match self.scalar_width(ty) {
            Some(_) => self.scalar_constant(ty, 0),
            None => self.intern(Op::ConstantNull, ty, &[]),
        }
    }

    /// An `OpUndef` of `ty` at module scope.
    pub fn undef(&mut self, ty: Id) -> Id {
        self.intern(Op::Undef, ty, &[])
    }
}
