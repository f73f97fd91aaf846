//! Inlining leaves out the arms that the arguments of a call rule out, and no others.

use anyhow::Result;
use spirv_opt_rs::verify::{Settings, Verdict, compare};
use spirv_opt_rs::{IrContext, Op, assemble, builtin_passes, run_passes};

/// `%pick` reverses the bits of its value if its mode is 1. `%main` calls it with a mode that is not
/// known, and then runs `code`, which calls it again. Only that call gets a copy: the callee is moved
/// whole into the first.
fn shader(code: &str) -> Result<IrContext> {
    let text = format!(
        "; Version: 1.3
         OpCapability Shader OpMemoryModel Logical GLSL450
         OpEntryPoint Vertex %main \"main\" %in %out OpDecorate %in Location 0 OpDecorate %out Location 0
         %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
         %options = OpTypeStruct %uint %uint %local_options = OpTypePointer Function %options
         %local = OpTypePointer Function %uint %input = OpTypePointer Input %uint
         %output = OpTypePointer Output %uint %picker = OpTypeFunction %uint %local %uint
         %maker = OpTypeFunction %options %uint %uint %setter = OpTypeFunction %void %local
         %c0 = OpConstant %uint 0 %c1 = OpConstant %uint 1 %c2 = OpConstant %uint 2 %c9 = OpConstant %uint 9
         %in = OpVariable %input Input %out = OpVariable %output Output

         %make = OpFunction %options None %maker %a = OpFunctionParameter %uint %b = OpFunctionParameter %uint
         %making = OpLabel %made = OpCompositeConstruct %options %a %b OpReturnValue %made OpFunctionEnd

         %set = OpFunction %void None %setter %target = OpFunctionParameter %local
         %setting = OpLabel OpStore %target %c1 OpReturn OpFunctionEnd

         %pick = OpFunction %uint None %picker %p = OpFunctionParameter %local %value = OpFunctionParameter %uint
         %picking = OpLabel %mode = OpLoad %uint %p %is_one = OpIEqual %bool %mode %c1
         OpSelectionMerge %picked None OpBranchConditional %is_one %one %other
         %one = OpLabel OpBranch %head
         %head = OpLabel %v = OpPhi %uint %value %one %reversed %latch
         %small = OpULessThan %bool %v %c9 OpLoopMerge %done %latch None OpBranchConditional %small %body %done
         %body = OpLabel %odd = OpBitwiseOr %uint %v %c1 %reversed = OpBitReverse %uint %odd OpBranch %latch
         %latch = OpLabel OpBranch %head
         %done = OpLabel OpBranch %picked
         %other = OpLabel OpSelectionMerge %switched None OpSwitch %mode %switched 0 %zero 2 %two
         %zero = OpLabel %square = OpIMul %uint %value %value OpBranch %two
         %two = OpLabel %w = OpPhi %uint %square %zero %value %other %not = OpNot %uint %w OpBranch %switched
         %switched = OpLabel %s = OpPhi %uint %value %other %not %two OpBranch %picked
         %picked = OpLabel %r = OpPhi %uint %v %done %s %switched OpReturnValue %r OpFunctionEnd

         %main = OpFunction %void None %action %entry = OpLabel
         %x = OpVariable %local Function %unknown = OpVariable %local Function
         %held = OpVariable %local_options Function %initialized = OpVariable %local Function %c1
         %given = OpLoad %uint %in %is_small = OpULessThan %bool %given %c9
         %low = OpBitwiseAnd %uint %given %c1 OpStore %unknown %low
         %first = OpFunctionCall %uint %pick %unknown %given OpStore %out %first
         {code}
         OpReturn OpFunctionEnd"
    );
    Ok(IrContext::from_words(assemble(&text)?)?)
}

const CALL: &str = "%result = OpFunctionCall %uint %pick %x %first OpStore %out %result";

/// Whether inlining copies the arm for mode 1 into the call in `code`.
fn copies_arm(code: &str) -> Result<bool> {
    let input = shader(code)?;
    input.validate()?;
    let (mut output, passes) = (input.clone(), builtin_passes(["-O"])?);
    let inlining = passes.iter().position(|pass| pass.name() == "O:inline").expect("-O inlines");
    run_passes(&mut output, &passes[..=inlining])?;
    output.validate()?;
    let copies = output.instructions().filter(|inst| output.op(*inst) == Op::BitReverse).count();
    run_passes(&mut output, &passes[inlining + 1..])?;
    output.validate()?;
    assert_eq!(compare(&input, &output, &Settings::default()).verdict, Verdict::Same, "{code}");
    Ok(copies == 2)
}

#[test]
fn a_constant_argument_rules_out_the_other_arms() -> Result<()> {
    for mode in ["%c0", "%c2", "%c9"] {
        assert!(!copies_arm(&format!("OpStore %x {mode} {CALL}"))?);
    }
    assert!(copies_arm(&format!("OpStore %x %c1 {CALL}"))?);
    Ok(())
}

#[test]
fn a_constant_is_followed_through_a_struct_that_a_function_makes() -> Result<()> {
    for (member, is_known) in [("%c0", false), ("%c1", true)] {
        let code = format!(
            "%both = OpFunctionCall %options %make %given %c2 OpStore %held %both
             OpSelectionMerge %join None OpBranchConditional %is_small %then %join
             %then = OpLabel OpStore %out %c0 OpBranch %join %join = OpLabel
             %part = OpAccessChain %local %held {member} %copy = OpLoad %uint %part OpStore %x %copy {CALL}"
        );
        assert_eq!(copies_arm(&code)?, !is_known);
    }
    Ok(())
}

#[test]
fn a_variable_that_may_hold_something_else_rules_out_nothing() -> Result<()> {
    let branch = |store: &str| {
        format!(
            "OpSelectionMerge %join None OpBranchConditional %is_small %then %join
             %then = OpLabel {store} OpBranch %join %join = OpLabel"
        )
    };
    let initialized = CALL.replace("%x", "%initialized");
    for code in [
        format!("OpStore %x %c2 {} {CALL}", branch("OpStore %x %c1")),
        format!("OpStore %x %c2 %none = OpFunctionCall %void %set %x {CALL}"),
        format!("{} {initialized}", branch("OpStore %initialized %c2")),
        format!("{initialized} OpStore %initialized %c2"),
        format!("OpStore %x %c2 Volatile {CALL}"),
        // naga reads these as zero.
        format!("{} {CALL}", branch("OpStore %x %c2")),
        branch(&format!("{CALL} OpStore %x %c2")),
    ] {
        assert!(copies_arm(&code)?, "{code}");
    }
    Ok(())
}
