//! Cooperative matrices, on which every lane of a subgroup has to work together.

use super::Generator;
use spirv_opt_core::grammar::{CooperativeMatrixLayout, CooperativeMatrixUse, Scope};
use spirv_opt_core::{Capability, Id, Op, words};

const SIDE: u32 = 8;

impl Generator {
    pub(super) fn declare_matrices(&mut self) {
        self.ctx.add_extension("SPV_KHR_cooperative_matrix");
        self.ctx.add_capability(Capability::CooperativeMatrixKHR);
        let buffer = self.buffer_type(self.types.uint);
        self.globals.matrix_results = self.resource(self.buffer_class(), buffer);
    }

    fn cooperative_type(&mut self, component: Id, usage: CooperativeMatrixUse) -> Id {
        let [scope, side, usage] = self.numbers(words![Scope::Subgroup, SIDE, usage]);
        let operands = words![component, scope, side, side, usage];
        self.ctx.intern(Op::TypeCooperativeMatrixKHR, Id::NONE, &operands)
    }

    /// A pointer into `buffer`, and the layout and stride of a matrix there.
    fn matrix_place(&mut self, buffer: Id) -> [Id; 3] {
        let start = self.rng.u32(0..2) * SIDE;
        let [start, layout, stride] =
            self.numbers(words![start, CooperativeMatrixLayout::RowMajorKHR, SIDE]);
        [self.word_at(buffer, start), layout, stride]
    }

    fn cooperative_matrix(&mut self, usage: CooperativeMatrixUse, depth: u32) -> Id {
        use CooperativeMatrixUse as Use;
        let ty = self.cooperative_type(self.types.uint, usage);
        let inner = |this: &mut Self, usage| this.cooperative_matrix(usage, depth - 1);
        match self.rng.u32(0..if depth == 0 { 3 } else { 10 }) {
            0 => {
                let fill = self.ctx.u32_constant(self.rng.u32(0..3));
                self.emit(Op::CompositeConstruct, ty, [fill])
            }
            1 | 2 => {
                let place = self.matrix_place(self.globals.source);
                self.emit(Op::CooperativeMatrixLoadKHR, ty, place)
            }
            3 => {
                let operands = [inner(self, usage), self.ctx.u32_constant(self.rng.u32(0..4))];
                self.emit(Op::MatrixTimesScalar, ty, operands)
            }
            4 => {
                let (matrix, word) = (inner(self, usage), self.input_word());
                self.emit(Op::CompositeInsert, ty, words![word, matrix, 0u32])
            }
            5 => {
                let (matrix, variable) = (inner(self, usage), self.variable(ty, None));
                self.perform(Op::Store, [variable, matrix]);
                self.load(variable)
            }
            6 if usage == Use::MatrixAccumulatorKHR => {
                let operands =
                    [Use::MatrixAKHR, Use::MatrixBKHR, usage].map(|usage| inner(self, usage));
                self.emit(Op::CooperativeMatrixMulAddKHR, ty, operands)
            }
            7 => {
                let (matrix, signed) = (inner(self, usage), self.types.int);
                let signed = self.cooperative_type(signed, usage);
                let cast = self.emit(Op::Bitcast, signed, [matrix]);
                let negated = self.emit(Op::SNegate, signed, [cast]);
                self.emit(Op::Bitcast, ty, [negated])
            }
            _ => {
                let operands = [(); 2].map(|()| inner(self, usage));
                let op = self.pick(&[Op::IAdd, Op::ISub, Op::IMul]);
                self.emit(op, ty, operands)
            }
        }
    }

    /// Computes a matrix, and stores it or uses a component. All lanes must be active.
    pub(super) fn matrix_statement(&mut self) {
        let matrix = self.cooperative_matrix(CooperativeMatrixUse::MatrixAccumulatorKHR, 2);
        if self.chance(25) {
            let [pointer, layout, stride] = self.matrix_place(self.globals.matrix_results);
            self.perform(Op::CooperativeMatrixStoreKHR, [pointer, matrix, layout, stride]);
            return self.control_barrier();
        }
        let word = self.emit(Op::CompositeExtract, self.types.uint, words![matrix, 0u32]);
        self.use_later(word);
    }
}
