//! What is particular to OpenCL kernels.

use super::Generator;
use super::features::Feature;
use spirv_opt_core::grammar::OpenClOp;
use spirv_opt_core::{At, Decoration, GlslOp, Id, Op, StorageClass};

/// The counterpart of `op` in `OpenCL.std`.
pub(super) fn opencl_op(op: GlslOp) -> OpenClOp {
    match op {
        GlslOp::UMin => OpenClOp::u_min,
        GlslOp::UMax => OpenClOp::u_max,
        GlslOp::SMin => OpenClOp::s_min,
        GlslOp::SMax => OpenClOp::s_max,
        GlslOp::FMin => OpenClOp::fmin,
        GlslOp::FMax => OpenClOp::fmax,
        GlslOp::FAbs => OpenClOp::fabs,
        GlslOp::FSign => OpenClOp::sign,
        GlslOp::FClamp => OpenClOp::fclamp,
        GlslOp::FMix => OpenClOp::mix,
        GlslOp::Fma => OpenClOp::fma,
        GlslOp::Step => OpenClOp::step,
        GlslOp::Floor => OpenClOp::floor,
        GlslOp::Ceil => OpenClOp::ceil,
        GlslOp::Trunc => OpenClOp::trunc,
        GlslOp::RoundEven => OpenClOp::rint,
        _ => unreachable!("kernels do not use {op:?}"),
    }
}

impl Generator {
    /// The types of the first parameters of every function, which in a kernel are its buffers.
    pub(super) fn buffer_parameter_types(&mut self) -> Vec<Id> {
        if !self.is_kernel() {
            return Vec::new();
        }
        let mut elements = vec![self.types.uint; 4];
        if self.has(Feature::Rounding) {
            elements.extend([self.ctx.float_type(32); 2]);
        }
        let pointer = |element| self.ctx.pointer_type(StorageClass::CrossWorkgroup, element);
        elements.into_iter().map(pointer).collect()
    }

    /// Declares those parameters for the current function.
    pub(super) fn receive_buffers(&mut self) {
        let at = At::End(self.body.function);
        for ty in self.buffer_parameter_types() {
            self.body.buffers.push(self.ctx.emit(at, Op::FunctionParameter, ty, [0u32; 0]));
        }
        let [source, results, scratch, alias, ref floats @ ..] = self.body.buffers[..] else {
            return;
        };
        (self.globals.source, self.globals.results) = (source, results);
        self.globals.float_buffers = floats.try_into().unwrap_or_default();
        self.globals.scratch = vec![scratch];
        self.globals.scratch.extend(self.has(Feature::Aliasing).then_some(alias));
        if let Some(Decoration::Volatile) = self.volatility() {
            self.ctx.decorate(scratch, Decoration::Volatile, &[]);
        }
        // The host may give any two the same memory, unless told not to.
        for buffer in self.globals.float_buffers.into_iter().filter(|id| *id != Id::NONE) {
            self.ctx.decorate(buffer, Decoration::Restrict, &[]);
        }
    }

    /// Adds a merge instruction. To a kernel it is a hint, which may be missing.
    pub(super) fn declare_merge<const N: usize>(&mut self, op: Op, operands: [u32; N]) {
        let percent = self.style.merge_hints[usize::from(op == Op::LoopMerge)];
        if !self.is_kernel() || self.chance(percent) {
            self.perform(op, operands);
        }
    }
}
