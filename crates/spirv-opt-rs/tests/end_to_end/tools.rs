//! The tools for users' passes keep a module valid, and its behavior where they should.

use crate::sandbox::{OTHER_SHADER, SHADER};
use spirv_opt_rs::tools::*;
use spirv_opt_rs::{
    Analyses, Decoration, ErrorKind, Id, Inst, IrContext, Op, Optimizer, Outcome, Pass, Result,
    StorageClass, assemble,
};

struct Edit(fn(&mut IrContext));

impl Pass for Edit {
    fn name(&self) -> &str {
        "edit"
    }

    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        self.0(ctx);
        Ok(Outcome::new(true).preserving(Analyses::all()))
    }
}

/// Makes the edit, validated and verified, in shaders with variables and with phis.
fn keeps_behavior(edit: fn(&mut IrContext)) {
    let optimizer = Optimizer::new().with_flags(["--verify", "--check-context"]).unwrap();
    let with_phis = Optimizer::new().with_flags(["--ssa-rewrite", "--merge-blocks"]).unwrap();
    let shaders = [with_phis.optimize_bytes(SHADER).unwrap().output, OTHER_SHADER.to_vec()];
    for shader in shaders {
        let edited = optimizer.clone().with_pass(Edit(edit)).optimize_bytes(&shader).unwrap();
        assert_ne!(edited.output, shader);
    }
}

/// The instructions in blocks, last first.
fn code(ctx: &IrContext) -> Vec<Inst> {
    let blocks = ctx.functions().flat_map(|function| ctx.blocks(function));
    let mut code: Vec<Inst> = blocks.flat_map(|block| ctx.insts(block)).collect();
    code.reverse();
    code
}

fn all(ctx: &IrContext, op: Op) -> Vec<Inst> {
    code(ctx).into_iter().filter(|inst| ctx.op(*inst) == op).collect()
}

#[test]
fn a_builder_adds_in_order_at_the_start_of_every_block() {
    keeps_behavior(|ctx| {
        let (uint, one) = (ctx.int_type(32, false), ctx.u32_constant(1));
        for block in ctx.functions().flat_map(|it| ctx.blocks(it)).collect::<Vec<_>>() {
            let mut code = Builder::at_start(ctx, block);
            let two = code.op(Op::IAdd, uint, [one, one]);
            code.op(Op::IAdd, uint, [two, one]);
        }
    });
}

#[test]
fn a_block_splits_before_all_but_phis_and_variables() {
    keeps_behavior(|ctx| {
        for inst in code(ctx) {
            let can_split = !matches!(ctx.op(inst), Op::Phi | Op::Variable);
            if ctx.is_alive(inst) {
                assert_eq!(split_block(ctx, inst).is_ok(), can_split);
            }
        }
    });
}

#[test]
fn code_under_a_true_condition_does_the_same() {
    keeps_behavior(|ctx| {
        let yes = ctx.bool_constant(true);
        for inst in code(ctx) {
            let (op, revision) = (ctx.op(inst), ctx.revision());
            if ctx.is_alive(inst) && wrap_in_if(ctx, inst, inst, yes).is_err() {
                assert!(!matches!(op, Op::Store | Op::FMul | Op::ImageSampleImplicitLod), "{op}");
                assert_eq!(ctx.revision(), revision);
            }
        }
    });
}

#[test]
fn a_new_function_can_be_called_inlined_and_simplified_away() {
    keeps_behavior(|ctx| {
        let float = ctx.float_type(32);
        let negate = add_function(ctx, float, &[float]);
        let mut body = Builder::at_end(ctx, negate.entry);
        let negative = body.op(Op::FNegate, float, [negate.parameters[0]]);
        body.statement(Op::ReturnValue, [negative]);

        let main = ctx.entry_points()[0].function;
        let (entry, zero) = (ctx.entry_block(main).unwrap(), ctx.null_constant(float));
        let result = Builder::at_end(ctx, entry).op(Op::FunctionCall, float, [negate.id, zero]);
        ctx.validate().unwrap();
        let before = ctx.body(main).filter(|inst| ctx.op(*inst) == Op::FNegate).count();
        assert!(inline_call(ctx, ctx.def(result).unwrap()) && ctx.is_unused(negate.id));

        let count = |ctx: &IrContext, op| ctx.body(main).filter(|it| ctx.op(*it) == op).count();
        assert_eq!(count(ctx, Op::FNegate), before + 1);
        clean_function(ctx, main);
        assert_eq!(count(ctx, Op::FNegate), before);
        let size = ctx.body(main).count();
        simplify_function(ctx, main);
        assert!(ctx.body(main).count() < size);
    });
}

const MODULE: &str = r#"
    OpCapability Shader
    OpCapability ShaderNonUniform
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %private
    OpDecorate %3 NonUniform
    %void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %pointer = OpTypePointer Private %uint
    %private = OpVariable %pointer Private
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %1 = OpLoad %uint %private
    %2 = OpLoad %uint %private Volatile
    %3 = OpBitwiseOr %uint %1 %1
    OpStore %private %3
    OpReturn
    OpFunctionEnd"#;

fn module() -> IrContext {
    IrContext::from_words(assemble(MODULE).unwrap()).unwrap()
}

#[test]
fn legality_weighs_more_than_the_opcode() {
    let ctx = module();
    let legality = Legality::new(&ctx);
    let insts = [1, 2, 3].map(|id| ctx.def(Id::new(id)).unwrap());
    assert_eq!(insts.map(|inst| legality.may_remove(&ctx, inst)), [true, false, true]);
    assert_eq!(insts.map(|inst| legality.may_move(&ctx, inst)), [false, false, true]);
}

#[test]
fn a_replaced_value_stays_non_uniform() {
    let mut ctx = module();
    let or = all(&ctx, Op::BitwiseOr)[0];
    replace_value(&mut ctx, or, Id::new(1));
    let [_, stored] = ctx.ids(all(&ctx, Op::Store)[0]);
    assert!(
        all(&ctx, Op::BitwiseOr).is_empty() && ctx.has_decoration(stored, Decoration::NonUniform)
    );
}

#[test]
fn new_variables_are_listed_and_a_binding_is_given_once() {
    let mut ctx = module();
    let (entry_point, uint) = (ctx.entry_points()[0].inst, ctx.int_type(32, false));
    let buffer = add_buffer(&mut ctx, 1, 2).unwrap();
    let output = add_interface_variable(&mut ctx, entry_point, StorageClass::Output, uint);
    ctx.decorate(output, Decoration::Location, &[0]);
    ctx.validate().unwrap();
    assert_eq!(ctx.entry_points()[0].interface[1..], [buffer, output]);
    assert_eq!(add_buffer(&mut ctx, 1, 2).unwrap_err().kind(), ErrorKind::Refused);
}
