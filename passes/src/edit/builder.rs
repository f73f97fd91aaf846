//! Adds instructions at one place, in order.

use super::types::with_component;
use super::values::just_before;
use spirv_opt_core::{At, GlslOp, Id, Inst, IrContext, Op, Type, Version, words};

/// Adds instructions to a block, each after the one before.
#[derive(Debug)]
#[non_exhaustive]
pub struct Builder<'a> {
    /// The module, for the types and constants that the instructions need.
    pub ctx: &'a mut IrContext,
    at: At,
}

impl<'a> Builder<'a> {
    /// Builds just before `inst`, or as near as may be: after the phis and variables of its block,
    /// and before its merge instruction.
    pub fn before(ctx: &'a mut IrContext, inst: Inst) -> Self {
        match ctx.block_of(inst) {
            Some(block) if ctx.op(inst) == Op::Phi || ctx.op(inst).is_variable() => {
                Self::at_start(ctx, block)
            }
            _ => Self { at: just_before(ctx, inst), ctx },
        }
    }

    /// Builds at the start of `block`, after its phis and variables.
    pub fn at_start(ctx: &'a mut IrContext, block: Id) -> Self {
        Self { at: ctx.block_start(block), ctx }
    }

    /// Builds at the end of `block`, before its merge instruction and terminator if it has them.
    pub fn at_end(ctx: &'a mut IrContext, block: Id) -> Self {
        Self { at: ctx.block_end(block), ctx }
    }

    /// Adds an instruction that computes a `ty`, and returns its result.
    ///
    /// # Panics
    ///
    /// If the operands do not fit the grammar.
    pub fn op(
        &mut self,
        op: impl Into<Op>,
        ty: Id,
        operands: impl IntoIterator<Item: Into<u32>>,
    ) -> Id {
        let result = self.ctx.fresh_id();
        let inst = self.ctx.define(self.at, op, ty, result, operands);
        self.move_past(inst);
        result
    }

    /// Like [`Builder::op`], for an instruction that has no result.
    pub fn statement(
        &mut self,
        op: impl Into<Op>,
        operands: impl IntoIterator<Item: Into<u32>>,
    ) -> Inst {
        let inst = self.ctx.insert(self.at, op, operands);
        self.move_past(inst);
        inst
    }

    fn move_past(&mut self, inst: Inst) {
        if matches!(self.at, At::Start(_) | At::After(_)) {
            self.at = At::After(inst);
        }
    }

    /// A pointer to the `pointee` that `indices` select in what `base` points to.
    ///
    /// # Panics
    ///
    /// If `base` is not a pointer.
    pub fn access_chain(&mut self, pointee: Id, base: Id, indices: &[Id]) -> Id {
        let class = self.ctx.storage_class_of(base).expect("the base is a pointer");
        let ty = self.ctx.pointer_type(class, pointee);
        self.op(Op::AccessChain, ty, [base].iter().chain(indices).copied())
    }

    /// An instruction of `GLSL.std.450`, which is imported if need be.
    pub fn glsl<const N: usize>(&mut self, op: GlslOp, ty: Id, arguments: [Id; N]) -> Id {
        let set = self.ctx.import("GLSL.std.450");
        self.op(Op::ExtInst, ty, words![set, op].into_iter().chain(arguments.map(Id::get)))
    }

    /// One part of a composite.
    pub fn extract(&mut self, composite: Id, index: u32) -> Id {
        let ty = self.ctx.part_type(self.ctx.type_of(composite), index);
        self.op(Op::CompositeExtract, ty, words![composite, index])
    }

    /// The scalar integer `value`, read as `signed` or not, in a type that says so and has `width`
    /// bits. naga takes the signedness of an operation from its operands.
    pub(crate) fn integer(&mut self, mut value: Id, width: u32, signed: bool) -> Id {
        let own_width = self.ctx.scalar_width(self.ctx.type_of(value)).unwrap_or(width);
        let resize = if signed { Op::SConvert } else { Op::UConvert };
        for (op, width) in [(Op::Bitcast, own_width), (resize, width)] {
            let ty = self.ctx.int_type(width, signed);
            value = match self.ctx.constant_bits(value) {
                _ if self.ctx.type_of(value) == ty => value,
                Some(bits) if op == Op::Bitcast => self.ctx.scalar_constant(ty, bits),
                _ => self.op(op, ty, [value]),
            };
        }
        value
    }

    /// A comparison of two scalars.
    pub fn compare(&mut self, op: Op, left: Id, right: Id) -> Id {
        let ty = self.ctx.bool_type();
        self.op(op, ty, [left, right])
    }

    /// A choice between two scalars or vectors by a scalar condition.
    pub fn select(&mut self, mut condition: Id, if_true: Id, if_false: Id) -> Id {
        let ty = self.ctx.type_of(if_true);
        if let Type::Vector { count, .. } = self.ctx.ty(ty)
            && self.ctx.version() < Version::new(1, 4)
        {
            let conditions = with_component(self.ctx, ty, self.ctx.type_of(condition));
            condition = self.op(Op::CompositeConstruct, conditions, (0..count).map(|_| condition));
        }
        self.op(Op::Select, ty, [condition, if_true, if_false])
    }
}
