//! Specialization constants, and what is computed from them.

use super::Generator;
use super::features::Feature;
use spirv_opt_core::{Decoration, Id, Op, words};

impl Generator {
    pub(super) fn declare_spec_constants(&mut self) {
        let (ty, bool) = (self.pick(&[self.types.uint, self.types.int]), self.types.bool);
        let default = self.rng.u32(0..4);
        let number = self.emit_global(Op::SpecConstant, ty, [default]);
        let op = self.pick(&[Op::SpecConstantTrue, Op::SpecConstantFalse]);
        let flag = self.emit_global(op, bool, [0u32; 0]);
        self.ctx.decorate(number, Decoration::SpecId, &[0]);
        self.ctx.decorate(flag, Decoration::SpecId, &[1]);

        let (op, other) =
            (self.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd]), self.constant(ty));
        let derived = self.spec_op(op, ty, &words![number, other]);
        let test = self.spec_op(Op::ULessThan, bool, &words![derived, other]);
        let pair_type = self.ctx.vector_type(ty, 2);
        let pair = self.emit_global(Op::SpecConstantComposite, pair_type, [derived, other]);
        self.globals.spec_constants = vec![number, flag, derived, test, pair];
        if self.has(Feature::Specialization) {
            let mut numbers = vec![number, derived, other, self.constant(ty)];
            for _ in 0..self.rng.u32(1..8) {
                let more = self.derive_constant(&numbers, [flag, test], pair);
                numbers.push(more);
                self.globals.spec_constants.push(more);
            }
            let [uint, last] = [self.types.uint, self.pick(&numbers)];
            let [mask, least] = self.numbers([3, 1]);
            let small = self.spec_op(Op::BitwiseAnd, uint, &words![last, mask]);
            self.globals.spec_length = self.spec_op(Op::IAdd, uint, &words![small, least]);
        }
    }

    fn spec_op(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.emit_global(Op::SpecConstantOp, ty, [&words![op][..], operands].concat())
    }

    /// One more of the type of `numbers`. It depends on a specialization only if an operand does.
    fn derive_constant(&mut self, numbers: &[Id], flags: [Id; 2], pair: Id) -> Id {
        let [first, second] = [(); 2].map(|()| self.pick(numbers));
        let (ty, pair_type) = (self.ctx.type_of(first), self.ctx.type_of(pair));
        match self.rng.u32(0..6) {
            0 => {
                let op = self.pick(&[Op::LogicalAnd, Op::LogicalOr, Op::LogicalNotEqual]);
                let condition = self.spec_op(op, self.types.bool, &flags.map(Id::get));
                self.spec_op(Op::Select, ty, &words![condition, first, second])
            }
            1 => {
                let [at, left, right] = [2, 4, 4].map(|count| self.rng.u32(..count));
                let other = self.spec_op(Op::CompositeInsert, pair_type, &words![first, pair, at]);
                let mixed =
                    self.spec_op(Op::VectorShuffle, pair_type, &words![pair, other, left, right]);
                self.spec_op(Op::CompositeExtract, ty, &words![mixed, at])
            }
            2 => {
                let op = self.pick(&[Op::ShiftLeftLogical, Op::ShiftRightArithmetic, Op::SDiv]);
                let amount = self.rng.i64(1..32);
                let amount = self.number(ty, amount);
                self.spec_op(op, ty, &words![first, amount])
            }
            _ => {
                let op = self.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseXor]);
                self.spec_op(op, ty, &words![first, second])
            }
        }
    }

    /// Writes and reads an array whose length is specialized.
    pub(super) fn specialized_array(&mut self) {
        let (uint, length) = (self.types.uint, self.globals.spec_length);
        let ty = self.ctx.intern(Op::TypeArray, Id::NONE, &words![uint, length]);
        let zeros = self.ctx.intern(Op::ConstantNull, ty, &[]);
        let array = self.variable(ty, Some(zeros));
        let [written, read] = [(); 2].map(|()| {
            let word = self.operand(1);
            let index = self.emit(Op::UMod, uint, [word, length]);
            self.chain(array, &[index])
        });
        let value = self.operand(2);
        self.perform(Op::Store, [written, value]);
        let word = self.load(read);
        self.use_later(word);
    }
}
