//! A pass written outside the optimizer's crates: `pow(x, 2.0)` becomes `x * x`.
//!
//!     cargo run -- IN.spv OUT.spv

use spirv_opt_rs::{
    Analyses, GlslOp, Id, Inst, IrContext, Op, Optimizer, Outcome, Pass, Preset, Result,
};
use std::{env, error::Error, fs};

struct SquareByMultiplying;

impl Pass for SquareByMultiplying {
    fn name(&self) -> &str {
        "square-by-multiplying"
    }

    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        // The product may round differently, which strict mode forbids.
        if ctx.options().strict_float {
            return Ok(Outcome::new(false));
        }
        // Find first and edit afterwards: an iterator borrows the context.
        let squares: Vec<(Inst, Id)> =
            ctx.instructions().filter_map(|inst| Some((inst, squared_value(ctx, inst)?))).collect();
        for &(inst, base) in &squares {
            // The instruction keeps its result id, and with it its uses, name and decorations.
            ctx.rewrite(inst, Op::FMul, [base, base]);
        }
        // Edits made through the context keep every analysis right.
        Ok(Outcome::new(!squares.is_empty()).preserving(Analyses::all()))
    }
}

/// `x`, if `inst` is `pow(x, 2.0)` of a 32-bit float.
fn squared_value(ctx: &IrContext, inst: Inst) -> Option<Id> {
    let (GlslOp::Pow, &[base, exponent]) = (ctx.glsl_op(inst)?, ctx.ext_inst(inst)?.arguments)
    else {
        return None;
    };
    let is_two = ctx.constant_bits(Id::new(exponent))? == u64::from(2f32.to_bits());
    is_two.then_some(Id::new(base))
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: custom-pass IN.spv OUT.spv".into());
    };
    let optimizer =
        Optimizer::new().with_pass(SquareByMultiplying).with_preset(Preset::Performance);
    fs::write(output, optimizer.optimize_bytes(&fs::read(input)?)?.output)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirv_opt_rs::{assemble, disassemble, run_passes};

    const SHADER: &str = r#"
                OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
                OpMemoryModel Logical GLSL450
                OpEntryPoint Fragment %main "main" %in %out
                OpExecutionMode %main OriginUpperLeft
                OpDecorate %in Location 0
                OpDecorate %out Location 0
        %void = OpTypeVoid
       %float = OpTypeFloat 32
   %signature = OpTypeFunction %void
      %in_ptr = OpTypePointer Input %float
     %out_ptr = OpTypePointer Output %float
         %two = OpConstant %float 2
       %three = OpConstant %float 3
          %in = OpVariable %in_ptr Input
         %out = OpVariable %out_ptr Output
        %main = OpFunction %void None %signature
       %entry = OpLabel
         %100 = OpLoad %float %in
         %101 = OpExtInst %float %glsl Pow %100 %two
         %102 = OpExtInst %float %glsl Pow %101 %three
                OpStore %out %102
                OpReturn
                OpFunctionEnd"#;

    #[test]
    fn only_the_square_becomes_a_product() -> Result<(), Box<dyn Error>> {
        let mut ctx = IrContext::from_words(assemble(SHADER)?)?;
        let passes = [SquareByMultiplying];
        assert!(run_passes(&mut ctx, &passes)?);

        ctx.validate()?;
        let text = disassemble(&ctx);
        assert!(text.contains("%101 = OpFMul %float %100 %100"), "{text}");
        assert!(text.contains("Pow %101 %float_3"), "{text}");
        Ok(())
    }
}
