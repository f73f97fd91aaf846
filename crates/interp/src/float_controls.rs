//! What an entry point demands of the floats of each width.

use crate::scalar::{Rounding, Scalar};
use spirv_opt_core::grammar::FPRoundingMode;
use spirv_opt_core::{Capability, Decoration, ExecutionMode, Id, IrContext, Section};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Control {
    /// NaN and overflow give what IEEE 754 says. Otherwise they give an undefined value.
    pub keeps_special_values: bool,
    pub keeps_zero_sign: bool,
    pub keeps_subnormals: bool,
    pub flushes_subnormals: bool,
    pub rounding: Rounding,
    /// Some results are rounded in a given direction, so even their last bit counts.
    pub is_directed: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FloatControls {
    /// For 16, 32 and 64 bits.
    widths: [Control; 3],
    /// Whether any instruction may waive what the controls demand.
    has_fast_math: bool,
}

fn slot(width: u32) -> usize {
    (width as usize / 32).min(2)
}

impl FloatControls {
    /// Those of the entry point `function`. With `is_strict`, all of IEEE 754 counts.
    pub fn of(ctx: &IrContext, function: Id, is_strict: bool) -> Self {
        let is_ieee = is_strict || ctx.has_capability(Capability::Kernel);
        let default = Control {
            keeps_special_values: is_ieee,
            keeps_zero_sign: is_ieee,
            ..Control::default()
        };
        let mut controls = Self { widths: [default; 3], has_fast_math: false };
        for inst in ctx.section(Section::ExecutionModes) {
            if let &[target, mode, width, ..] = ctx.operands(inst)
                && target == function.get()
            {
                controls.apply(ExecutionMode(mode), width);
            }
        }
        let annotations = ctx.section(Section::Annotations);
        for decoration in annotations.filter_map(|inst| ctx.as_decoration(inst)) {
            controls.has_fast_math |= decoration.kind == Decoration::FPFastMathMode;
            if decoration.kind == Decoration::FPRoundingMode
                && decorated_rounding(ctx, decoration.target) != Some(Rounding::Nearest)
                && let Some(width) = ctx.scalar_width(ctx.lanes(ctx.type_of(decoration.target)).0)
            {
                controls.widths[slot(width)].is_directed = true;
            }
        }
        for control in &mut controls.widths {
            control.keeps_zero_sign &= !controls.has_fast_math;
        }
        controls
    }

    fn apply(&mut self, mode: ExecutionMode, width: u32) {
        let control = &mut self.widths[slot(width)];
        match mode {
            ExecutionMode::SignedZeroInfNanPreserve => {
                (control.keeps_special_values, control.keeps_zero_sign) = (true, true)
            }
            ExecutionMode::DenormPreserve => control.keeps_subnormals = true,
            ExecutionMode::DenormFlushToZero => control.flushes_subnormals = true,
            ExecutionMode::RoundingModeRTZ => {
                (control.rounding, control.is_directed) = (Rounding::Zero, true)
            }
            ExecutionMode::FPFastMathDefault => self.has_fast_math = true,
            _ => {}
        }
    }

    pub fn get(&self, scalar: Scalar) -> Control {
        if scalar.is_float() { self.widths[slot(scalar.width())] } else { Control::default() }
    }

    /// Whether the entry point promises anything about zeros and subnormal numbers.
    pub fn covers_edges(&self) -> bool {
        self.widths.iter().any(|control| *control != Control::default())
    }

    /// Whether NaNs and infinities are fit to be inputs.
    pub fn covers_non_finite(&self) -> bool {
        !self.has_fast_math && self.get(Scalar::Single).keeps_special_values
    }
}

/// What the `FPRoundingMode` of `id` asks for.
pub(crate) fn decorated_rounding(ctx: &IrContext, id: Id) -> Option<Rounding> {
    let mode = ctx.decoration_value(id, Decoration::FPRoundingMode)?;
    Some(match FPRoundingMode(mode) {
        FPRoundingMode::RTZ => Rounding::Zero,
        FPRoundingMode::RTP => Rounding::Up,
        FPRoundingMode::RTN => Rounding::Down,
        _ => Rounding::Nearest,
    })
}
