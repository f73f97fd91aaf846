//! Floats that round. They go from a buffer of their own to another and never decide a branch, so
//! a rewrite that is allowed changes a result only a little.

use super::{BUFFER_WORDS, Generator};
use spirv_opt_core::{Capability, Decoration, ExecutionMode, GlslOp, Id, Op};

/// Neutral, inexact, subnormal, and large enough to round a sum to a whole number.
const CONSTANTS: [f32; 12] =
    [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 0.1, 3.0, -7.3, 1e-3, 1e-40, 12_582_912.0];

const CONTROLS: [(Capability, ExecutionMode); 5] = [
    (Capability::DenormFlushToZero, ExecutionMode::DenormFlushToZero),
    (Capability::DenormPreserve, ExecutionMode::DenormPreserve),
    (Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
    (Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
    (Capability::RoundingModeRTZ, ExecutionMode::RoundingModeRTZ),
];

impl Generator {
    pub(super) fn declare_float_buffers(&mut self) {
        let float = self.ctx.float_type(32);
        let (class, buffer) = (self.buffer_class(), self.buffer_type(float));
        self.globals.float_buffers = [(); 2].map(|()| self.resource(class, buffer));
    }

    /// A float control for an entry point, for half of them.
    pub(super) fn float_control(&mut self) -> Option<ExecutionMode> {
        let (capability, mode) = self.rng.bool().then(|| self.pick(&CONTROLS))?;
        self.ctx.add_extension("SPV_KHR_float_controls");
        self.ctx.add_capability(capability);
        Some(mode)
    }

    pub(super) fn rounding_statement(&mut self) {
        let [source, results] = self.globals.float_buffers;
        let mut known = [(); 2]
            .map(|()| {
                let pointer = self.buffer_word(source, BUFFER_WORDS, 0);
                self.load(pointer)
            })
            .to_vec();
        for depth in [1, 2, 3] {
            let value = self.rounded(&mut known, depth);
            let pointer = self.buffer_word(results, BUFFER_WORDS, 0);
            self.perform(Op::Store, [pointer, value]);
        }
    }

    fn inexact_constant(&mut self) -> Id {
        let (float, value) = (self.ctx.float_type(32), self.pick(&CONSTANTS));
        self.ctx.scalar_constant(float, value.to_bits().into())
    }

    /// A formula of the `known` floats, which becomes one of them.
    fn rounded(&mut self, known: &mut Vec<Id>, depth: u32) -> Id {
        if depth == 0 {
            return self.pick(known);
        }
        let (float, mut value) = (self.ctx.float_type(32), self.rounded(known, depth - 1));
        match self.rng.u32(0..10) {
            0 | 1 => value = self.emit(Op::FNegate, float, [value]),
            2 => {
                let other = self.inexact_constant();
                let (op, arity) = self.pick(&[
                    (GlslOp::FAbs, 1),
                    (GlslOp::Floor, 1),
                    (GlslOp::FMin, 2),
                    (GlslOp::FMax, 2),
                    (GlslOp::Fma, 3),
                    (GlslOp::FMix, 3),
                ]);
                let third = self.pick(known);
                value = self.glsl(op, float, &[value, other, third][..arity]);
            }
            choice => {
                let mut other = self.inexact_constant();
                for _ in 0..self.rng.u32(1..=2) {
                    if choice < 6 && self.rng.bool() {
                        other = self.rounded(known, depth / 2);
                    }
                    let op = self.pick(&[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv]);
                    let operands = self.pick(&[[value, other], [value, other], [other, value]]);
                    value = self.emit(op, float, operands);
                    if !self.is_kernel() {
                        self.maybe_decorate(8, value, Decoration::NoContraction);
                    }
                }
            }
        }
        known.push(value);
        value
    }
}
