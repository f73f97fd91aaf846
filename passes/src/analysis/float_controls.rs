//! How freely floating-point results may change: what the execution modes, the decorations and the
//! options grant, for each width.

use super::evaluate::Number;
use super::legality::computes_as_written;
use spirv_opt_core::grammar::FPFastMathMode;
use spirv_opt_core::{Decoration, ExecutionMode, Id, IrContext, Op, Section};
use std::collections::BTreeMap;

bitflags::bitflags! {
    /// What a rewrite may assume, or may change.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Licences: u8 {
        /// Identities of IEEE 754 hold: no result has to be flushed to zero, and rounding treats
        /// both signs alike.
        const IEEE = 1 << 0;
        /// Results may be rounded to nearest.
        const NEAREST = 1 << 1;
        /// No operand or result is NaN.
        const NO_NAN = 1 << 2;
        /// No operand or result is infinite.
        const NO_INF = 1 << 3;
        /// The sign of a zero does not matter.
        const NO_SIGNED_ZERO = 1 << 4;
        /// Dividing is the same as multiplying by the reciprocal.
        const RECIPROCAL = 1 << 5;
        /// Sums and products may be regrouped.
        const REASSOCIATE = 1 << 6;
        /// Any identity of the real numbers holds.
        const TRANSFORM = 1 << 7;
    }
}

impl Licences {
    /// Those that change no result.
    const EXACT: Self = Self::IEEE.union(Self::NEAREST);
    /// What it takes to drop a product with zero.
    pub(crate) const ZERO_FACTOR: Self =
        Self::IEEE.union(Self::NO_NAN).union(Self::NO_INF).union(Self::NO_SIGNED_ZERO);
    /// What it takes to compute a constant with other roundings than the device would.
    pub(crate) const APPROXIMATE: Self = Self::TRANSFORM.union(Self::NEAREST);

    fn of_fast_math(mask: FPFastMathMode) -> Self {
        let grants = [
            (FPFastMathMode::NotNaN, Self::NO_NAN),
            (FPFastMathMode::NotInf, Self::NO_INF),
            (FPFastMathMode::NSZ, Self::NO_SIGNED_ZERO),
            (FPFastMathMode::AllowRecip, Self::RECIPROCAL),
            (FPFastMathMode::AllowReassoc, Self::REASSOCIATE),
            (FPFastMathMode::AllowTransform, Self::TRANSFORM),
            (FPFastMathMode::Fast, Self::all()),
        ];
        grants.into_iter().filter(|(bit, _)| mask.has(*bit)).fold(Self::EXACT, |all, it| all | it.1)
    }
}

/// Licences for floats of 16, 32 and 64 bits.
type ByWidth = [Licences; 3];

fn slot(width: u32) -> Option<usize> {
    [16, 32, 64].iter().position(|it| *it == width)
}

/// The licences of a module, or of one instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatControls {
    /// What holds unless an instruction has fast-math flags of its own.
    default: ByWidth,
    /// What even those cannot exceed.
    limit: ByWidth,
}

impl FloatControls {
    /// What every entry point grants. A function may be reached from any of them.
    pub(crate) fn new(ctx: &IrContext, is_kernel: bool) -> Self {
        let default = if is_kernel { Licences::EXACT } else { Licences::all() };
        let mut controls = Self { default: [default; 3], limit: [Licences::all(); 3] };
        let mut fast_math = BTreeMap::<u32, ByWidth>::new();
        for inst in ctx.section(Section::ExecutionModes) {
            let &[function, mode, ref parameters @ ..] = ctx.operands(inst) else { continue };
            match (ExecutionMode(mode), parameters) {
                (ExecutionMode::FPFastMathDefault, &[ty, mask]) => {
                    // A width that the entry point does not name has no flags.
                    let granted = fast_math.entry(function).or_insert([Licences::EXACT; 3]);
                    if let Some(slot) = ctx.scalar_width(Id::new(ty)).and_then(slot) {
                        let mask = ctx.constant_u32(Id::new(mask)).unwrap_or(0);
                        granted[slot] = Licences::of_fast_math(FPFastMathMode(mask));
                    }
                }
                (ExecutionMode::ContractionOff, _) => controls = controls.within(Licences::EXACT),
                (mode, &[width]) => controls.apply_mode(mode, width),
                _ => {}
            }
        }
        if !fast_math.is_empty() {
            let entry_points = ctx.section(Section::of(Op::EntryPoint));
            let by_entry_point = entry_points.map(|inst| {
                let function = ctx.id_operands(inst).next().unwrap_or_default();
                fast_math.get(&function.get()).copied().unwrap_or(controls.default)
            });
            let both = |a: ByWidth, b: ByWidth| std::array::from_fn(|slot| a[slot] & b[slot]);
            controls.default = by_entry_point.reduce(both).unwrap_or(controls.default);
        }
        if ctx.options().strict_float { controls.within(Licences::NEAREST) } else { controls }
    }

    /// A shader that sets a float control for a width cares about its bits, so it gets no more
    /// than it asks for with fast-math flags.
    fn apply_mode(&mut self, mode: ExecutionMode, width: u32) {
        let Some(slot) = slot(width) else { return };
        self.limit[slot] &= match mode {
            ExecutionMode::DenormPreserve
            | ExecutionMode::RoundingModeRTE
            | ExecutionMode::FloatingPointModeIEEEINTEL => Licences::all(),
            ExecutionMode::SignedZeroInfNanPreserve => {
                !(Licences::NO_NAN | Licences::NO_INF | Licences::NO_SIGNED_ZERO)
            }
            ExecutionMode::DenormFlushToZero => !Licences::IEEE,
            ExecutionMode::RoundingModeRTZ => !Licences::NEAREST,
            ExecutionMode::RoundingModeRTPINTEL
            | ExecutionMode::RoundingModeRTNINTEL
            | ExecutionMode::FloatingPointModeALTINTEL => Licences::empty(),
            _ => return,
        };
        self.default[slot] &= Licences::EXACT;
    }

    /// What is left to a whole module that has a decoration of this kind anywhere.
    #[inline]
    pub(crate) fn in_module_with(self, kind: Decoration) -> Self {
        match kind {
            Decoration::Invariant => self.within(Licences::NEAREST),
            Decoration::FunctionRoundingModeINTEL
            | Decoration::FunctionDenormModeINTEL
            | Decoration::FunctionFloatingPointModeINTEL => self.within(Licences::empty()),
            _ => self,
        }
    }

    /// Those of the instruction that computes `result`. `None` if a decoration changes what it
    /// computes, as `FPRoundingMode` and `SaturatedConversion` do, or is not known.
    pub(crate) fn of_result(mut self, ctx: &IrContext, result: Id) -> Option<Self> {
        for decoration in ctx.decorations(result) {
            match (decoration.kind, decoration.parameters) {
                (Decoration::NoContraction, _) => self = self.within(Licences::NEAREST),
                (Decoration::FPFastMathMode, &[mask]) => {
                    self.default = [Licences::of_fast_math(FPFastMathMode(mask)); 3];
                }
                _ => {}
            }
        }
        computes_as_written(ctx, result).then_some(self)
    }

    /// Without the licences to change a result.
    pub(crate) fn exact(self) -> Self {
        self.within(Licences::EXACT)
    }

    fn within(self, most: Licences) -> Self {
        Self { limit: self.limit.map(|it| it & most), ..self }
    }

    /// The licences for computing with `number`. Integers and booleans have them all.
    #[inline]
    pub(crate) fn licences(self, number: Number) -> Licences {
        match number {
            Number::Float(width) => {
                slot(width).map_or(Licences::empty(), |it| self.default[it] & self.limit[it])
            }
            Number::Bool | Number::Int(_) => Licences::all(),
        }
    }
}
