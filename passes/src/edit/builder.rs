//! Builds expressions in place of an instruction.

use super::types::with_component;
use spirv_opt_core::{At, GlslOp, Id, Inst, IrContext, Op, Type, Version, words};

/// Adds instructions just before one instruction.
pub(crate) struct Builder<'a> {
    pub(crate) ctx: &'a mut IrContext,
    at: At,
}

impl<'a> Builder<'a> {
    pub(crate) fn before(ctx: &'a mut IrContext, inst: Inst) -> Self {
        Self { ctx, at: At::Before(inst) }
    }

    pub(crate) fn op(
        &mut self,
        op: Op,
        ty: Id,
        operands: impl IntoIterator<Item: Into<u32>>,
    ) -> Id {
        self.ctx.emit(self.at, op, ty, operands)
    }

    pub(crate) fn glsl<const N: usize>(&mut self, op: GlslOp, ty: Id, arguments: [Id; N]) -> Id {
        let set = self.ctx.import("GLSL.std.450");
        self.op(Op::ExtInst, ty, words![set, op].into_iter().chain(arguments.map(Id::get)))
    }

    pub(crate) fn extract(&mut self, composite: Id, index: u32) -> Id {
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
    pub(crate) fn compare(&mut self, op: Op, left: Id, right: Id) -> Id {
        let ty = self.ctx.bool_type();
        self.op(op, ty, [left, right])
    }

    /// A choice between two scalars or vectors by a scalar condition.
    pub(crate) fn select(&mut self, mut condition: Id, if_true: Id, if_false: Id) -> Id {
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
