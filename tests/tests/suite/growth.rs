//! Small modules that could grow, or take work, out of all proportion.

use anyhow::Result;
use spirv_opt_rs::verify::{Settings, Verdict, compare};
use spirv_opt_rs::{Decoration, IrContext, Op, Optimizer, assemble, builtin_passes, run_passes};

const PRESETS: [&str; 3] = ["-O", "-Os", "--legalize-hlsl"];

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// A shader that runs `code` on the variable `%x`, which holds its input `%given` and then its output.
#[derive(Default)]
struct Shader {
    /// It has `%c0` and so on, up to this.
    constants: usize,
    annotations: String,
    globals: String,
    locals: String,
    code: String,
}

impl Shader {
    fn build(self) -> Result<IrContext> {
        let Self { constants, annotations, globals, locals, code } = self;
        let constants = each(constants + 1, |n| format!("%c{n} = OpConstant %uint {n}"));
        let text = format!(
            "; Version: 1.3
             OpCapability Shader OpMemoryModel Logical GLSL450
             OpEntryPoint Vertex %main \"main\" %in %out
             OpDecorate %in Location 0 OpDecorate %out Location 0 {annotations}
             %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool
             %uint = OpTypeInt 32 0 %local = OpTypePointer Function %uint
             %input = OpTypePointer Input %uint %output = OpTypePointer Output %uint
             %in = OpVariable %input Input %out = OpVariable %output Output {constants} {globals}
             %main = OpFunction %void None %action %entry = OpLabel
             %x = OpVariable %local Function {locals}
             %given = OpLoad %uint %in OpStore %x %given {code}
             %result = OpLoad %uint %x OpStore %out %result OpReturn OpFunctionEnd"
        );
        Ok(IrContext::from_words(assemble(&text)?)?)
    }
}

/// Code for `x = x * x + value`, with names that end in `tag`.
fn mix(tag: &str, value: &str) -> String {
    format!(
        "%old{tag} = OpLoad %uint %x %square{tag} = OpIMul %uint %old{tag} %old{tag}
         %new{tag} = OpIAdd %uint %square{tag} {value} OpStore %x %new{tag}"
    )
}

/// Loop `n`, marked `Unroll`, whose counter `%i{n}` goes from 1 by `step` while it is below `bound`.
fn marked_loop(n: usize, step: &str, bound: &str) -> String {
    let body = mix(&n.to_string(), &format!("%i{n}"));
    format!(
        "OpBranch %before{n} %before{n} = OpLabel OpBranch %head{n}
         %head{n} = OpLabel %i{n} = OpPhi %uint %c1 %before{n} %next{n} %body{n}
         %more{n} = OpULessThan %bool %i{n} {bound}
         OpLoopMerge %after{n} %body{n} Unroll OpBranchConditional %more{n} %body{n} %after{n}
         %body{n} = OpLabel {body} %next{n} = OpIAdd %uint %i{n} {step} OpBranch %head{n}
         %after{n} = OpLabel"
    )
}

/// An array of `size` numbers, or `pairs` of them, that is copied out, changed a little and copied
/// back, as often.
fn whole_copies(size: usize, pairs: bool) -> Result<IrContext> {
    let (element, lane) = if pairs { ("%pair", "%c1") } else { ("%uint", "") };
    let code =
        each(size, |n| format!("%e{n} = OpAccessChain %local %a %c{n} {lane} OpStore %e{n} %c{n}"))
            + &each(size, |n| {
                format!(
                    "%is{n} = OpUGreaterThan %bool %given %c{n}
                 OpSelectionMerge %after{n} None OpBranchConditional %is{n} %then{n} %after{n}
                 %then{n} = OpLabel %whole{n} = OpLoad %array %a OpStore %b{n} %whole{n}
                 %part{n} = OpAccessChain %local %b{n} %c{n} {lane} OpStore %part{n} %given
                 %back{n} = OpLoad %array %b{n} OpStore %a %back{n} OpBranch %after{n}
                 %after{n} = OpLabel"
                )
            })
            + &each(size, |n| {
                format!("%v{n} = OpLoad %uint %e{n} {}", mix(&n.to_string(), &format!("%v{n}")))
            });
    Shader {
        constants: size,
        globals: format!(
            "%pair = OpTypeVector %uint 2 %array = OpTypeArray {element} %c{size}
             %whole = OpTypePointer Function %array"
        ),
        locals: each(size, |n| format!("%b{n} = OpVariable %whole Function"))
            + "%a = OpVariable %whole Function",
        code,
        ..Shader::default()
    }
    .build()
}

/// A switch of `count` cases that each set another variable, all of which are read after it.
fn wide_join(count: usize) -> Result<IrContext> {
    let code = format!(
        "OpSelectionMerge %join None OpSwitch %given %join {} {} %join = OpLabel {}",
        each(count, |n| format!("{n} %case{n}")),
        each(count, |n| format!("%case{n} = OpLabel OpStore %v{n} %given OpBranch %join")),
        each(count, |n| {
            format!("%read{n} = OpLoad %uint %v{n} {}", mix(&n.to_string(), &format!("%read{n}")))
        }),
    );
    let locals = each(count, |n| format!("%v{n} = OpVariable %local Function %c1"));
    Shader { constants: 1, locals, code, ..Shader::default() }.build()
}

/// `count` loops, each bounded by the counter of the one before.
fn cascade(count: usize) -> Result<IrContext> {
    let bound =
        |n: usize| n.checked_sub(1).map_or("%c3".to_owned(), |before| format!("%i{before}"));
    let code = each(count, |n| marked_loop(n, "%c1", &bound(n)));
    Shader { constants: 3, code, ..Shader::default() }.build()
}

/// What `flag` makes of `module`, which is validated, and the warnings.
fn optimized(flag: &str, module: &IrContext) -> Result<(IrContext, Vec<String>)> {
    let optimizer = Optimizer::new().with_options(|options| options.check_context = false);
    let mut output = module.clone();
    let report = optimizer.with_flags([flag])?.run(&mut output)?;
    Ok((output, report.warnings))
}

/// The same, in a run that has only `left` of its budget.
fn on_short_budget(
    flag: &str,
    module: &IrContext,
    left: usize,
) -> Result<(IrContext, Vec<String>)> {
    let mut output = module.clone();
    output.charge(500_000 + 8 * module.ledger().input - left);
    run_passes(&mut output, &builtin_passes([flag])?)?;
    output.validate()?;
    let warnings = output.take_warnings();
    Ok((output, warnings))
}

fn count(module: &IrContext, op: Op) -> usize {
    module.instructions().filter(|inst| module.op(*inst) == op).count()
}

#[track_caller]
fn assert_same_behavior(before: &IrContext, after: &IrContext) {
    assert_eq!(compare(before, after, &Settings::quick()).verdict, Verdict::Same);
}

#[test]
fn a_large_array_becomes_scalars_without_copying_each_element() -> Result<()> {
    for (preset, pairs) in PRESETS.map(|it| (it, false)).into_iter().chain([("-O", true)]) {
        let module = whole_copies(100, pairs)?;
        let (output, warnings) = optimized(preset, &module)?;
        assert_eq!((count(&output, Op::TypeArray), warnings.len()), (0, 0), "{preset}");
        // That counts every instruction that was ever made.
        assert!(output.inst_limit() < 2 * module.inst_limit(), "{preset}");
        assert_same_behavior(&module, &output);
    }
    Ok(())
}

#[test]
fn variables_stay_in_memory_where_their_phis_would_outweigh_the_code() -> Result<()> {
    let (output, _) = optimized("-O", &wide_join(100)?)?;
    assert_eq!(count(&output, Op::Variable), 2);

    let module = wide_join(200)?;
    for preset in PRESETS {
        let (output, warnings) = optimized(preset, &module)?;
        assert!(output.to_words()?.len() <= module.to_words()?.len() && warnings.is_empty());
        assert_same_behavior(&module, &output);
    }
    let (output, warnings) = optimized("--ssa-rewrite", &module)?;
    assert_eq!((count(&output, Op::Variable), warnings.len()), (2, 0));
    Ok(())
}

#[test]
fn loops_too_long_to_unroll_warn_and_leave_the_budget_to_others() -> Result<()> {
    let code = marked_loop(50, "%c1", "%c3") + "\n" + &each(50, |n| marked_loop(n, "%c1", "%far"));
    let globals = "%far = OpConstant %uint 1000000".to_owned();
    let module = Shader { constants: 3, globals, code, ..Shader::default() }.build()?;
    for flag in ["-O", "--legalize-hlsl"] {
        let (output, warnings) = optimized(flag, &module)?;
        assert_eq!(count(&output, Op::LoopMerge), 50);
        assert!(matches!(&warnings[..], [only] if only.contains("not unrolled")), "{warnings:?}");
        assert!(output.ledger().spent < 1000);
    }
    Ok(())
}

#[test]
fn a_counter_with_a_constant_step_is_counted_however_far_it_goes() -> Result<()> {
    let globals =
        "%far = OpConstant %uint 4000000000 %step = OpConstant %uint 1000000000".to_owned();
    let code = marked_loop(0, "%step", "%far") + "\n" + &marked_loop(1, "%c3", "%c12");
    let module = Shader { constants: 12, globals, code, ..Shader::default() }.build()?;
    let (output, warnings) = optimized("-O", &module)?;
    assert_eq!((count(&output, Op::LoopMerge), warnings.len()), (0, 0));
    assert_same_behavior(&module, &output);
    Ok(())
}

#[test]
fn counting_trips_draws_on_the_budget() -> Result<()> {
    let code = each(20, |n| marked_loop(n, "%c0", "%c3"));
    let module = Shader { constants: 3, code, ..Shader::default() }.build()?;
    let input = module.ledger().input;
    for flag in ["--loop-unroll", "--loop-unroll-partial=2"] {
        let mut module = module.clone();
        run_passes(&mut module, &builtin_passes(["--ssa-rewrite"])?)?;
        let (output, warnings) = on_short_budget(flag, &module, 2000)?;
        assert_eq!((count(&output, Op::LoopMerge), warnings.len()), (20, 1), "{flag}");
        let left = (500_000 + 8 * input).checked_sub(output.ledger().spent);
        assert!(left.is_some_and(|left| left < 1000), "{flag}: {left:?}");
    }
    Ok(())
}

#[test]
fn loops_that_bound_each_other_are_all_unrolled_or_warned_of() -> Result<()> {
    let module = cascade(60)?;
    let (output, warnings) = optimized("-O", &module)?;
    assert_eq!((count(&output, Op::LoopMerge), warnings.len()), (0, 0));
    assert!(output.ledger().spent < 4 * module.inst_limit());
    assert_same_behavior(&module, &output);

    let (output, warnings) = on_short_budget("-O", &module, 200)?;
    assert!(count(&output, Op::LoopMerge) > 0 && !warnings.is_empty());
    assert_same_behavior(&module, &output);
    Ok(())
}

#[test]
fn with_no_budget_left_only_what_was_asked_for_warns() -> Result<()> {
    for (flag, module) in
        [("--scalar-replacement", whole_copies(60, false)?), ("--ssa-rewrite", wide_join(100)?)]
    {
        let (output, warnings) = on_short_budget(flag, &module, 0)?;
        assert!(matches!(&warnings[..], [only] if only.contains("budget")), "{warnings:?}");
        assert_same_behavior(&module, &output);
        assert_eq!(on_short_budget("-O", &module, 0)?.1, [""; 0]);
    }
    // What takes no more than the code that it replaces is still done.
    assert_eq!(count(&on_short_budget("-O", &whole_copies(8, false)?, 0)?.0, Op::Variable), 2);
    Ok(())
}

#[test]
fn the_targets_of_a_large_group_keep_their_decoration_as_others_go() -> Result<()> {
    let targets = each(100, |n| format!("%dead{n} %new{n}"));
    let module = Shader {
        annotations: format!(
            "OpDecorate %group RelaxedPrecision %group = OpDecorationGroup
             OpGroupDecorate %group {targets}"
        ),
        code: each(100, |n| {
            format!("%dead{n} = OpNot %uint %given {}", mix(&n.to_string(), "%given"))
        }),
        ..Shader::default()
    }
    .build()?;
    let (output, _) = optimized("--eliminate-dead-code-aggressive", &module)?;
    output.check_consistency()?;
    let results = output.instructions().map(|inst| output.result(inst));
    let relaxed = results.filter(|id| output.has_decoration(*id, Decoration::RelaxedPrecision));
    assert_eq!(relaxed.filter(|id| output.def_op(*id) == Op::IAdd).count(), 100);
    assert_eq!(count(&output, Op::Not), 0);
    Ok(())
}

#[test]
fn entry_points_that_share_a_call_tree_list_what_they_reach() -> Result<()> {
    // Each function uses one variable and calls the one before it.
    const DEPTH: usize = 80;
    let all = each(DEPTH, |n| format!("%g{n}"));
    let text = format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 {}
         %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0
         %private = OpTypePointer Private %uint {} {}",
        each(DEPTH, |n| format!("OpEntryPoint Vertex %e{n} \"e{n}\" {all}")),
        each(DEPTH, |n| format!("%g{n} = OpVariable %private Private")),
        each(DEPTH, |n| {
            let call = n.checked_sub(1).map(|it| format!("%r{n} = OpFunctionCall %void %f{it}"));
            format!(
                "%f{n} = OpFunction %void None %action %in{n} = OpLabel
                 %v{n} = OpLoad %uint %g{n} {} OpReturn OpFunctionEnd
                 %e{n} = OpFunction %void None %action %start{n} = OpLabel
                 %s{n} = OpFunctionCall %void %f{n} OpReturn OpFunctionEnd",
                call.unwrap_or_default()
            )
        }),
    );
    let module = IrContext::from_words(assemble(&text)?)?;
    let (output, _) = optimized("--remove-unused-interface-variables", &module)?;
    assert!(output.entry_points().iter().map(|it| it.interface.len()).eq(1..=DEPTH));
    Ok(())
}

/// `count` conditional branches to `target` in a row, each after a change to `%x`.
fn exits(tag: &str, count: usize, target: &str) -> String {
    each(count, |n| {
        format!(
            "{} %is{tag}{n} = OpIEqual %bool %new{tag}{n} %c{n}
             OpBranchConditional %is{tag}{n} {target} %stay{tag}{n} %stay{tag}{n} = OpLabel",
            mix(&format!("{tag}{n}"), "%given")
        )
    })
}

/// `code` in a switch with one case, which a branch to `%end{tag}` leaves.
fn wrapper(tag: &str, code: &str) -> String {
    format!(
        "OpSelectionMerge %end{tag} None OpSwitch %c0 %once{tag} %once{tag} = OpLabel
         {code} OpBranch %end{tag} %end{tag} = OpLabel"
    )
}

/// `code` in `depth` nested `if`s that cannot become selects.
fn nest(depth: usize, code: &str) -> String {
    let open = each(depth, |n| {
        format!(
            "OpStore %out %c{n} %deeper{n} = OpINotEqual %bool %given %c{n}
             OpSelectionMerge %up{n} None OpBranchConditional %deeper{n} %down{n} %up{n}
             %down{n} = OpLabel"
        )
    });
    let close =
        |n: usize| format!("OpBranch %up{n} %up{n} = OpLabel {}", mix(&format!("up{n}"), "%c1"));
    format!("{open} {code} {}", each(depth, |n| close(depth - 1 - n)))
}

#[test]
fn early_exits_do_not_nest_past_the_limit() -> Result<()> {
    let around =
        |code: String, tag: &str| wrapper(tag, &(exits(tag, 6, &format!("%end{tag}")) + &code));
    let to_one_join = exits("a", 1100, "%up0") + "OpBranch %enda %never = OpLabel";
    let kept = "OpStore %out %given Volatile";
    // A nest of 1014 has room for the exits of one wrapper, but not of two.
    for (code, switches) in [
        (wrapper("a", &nest(1, &to_one_join)), 1),
        (around(nest(1020, kept), "a"), 1),
        (around(around(nest(1014, kept), "a"), "b"), 1),
        (around(nest(1000, kept), "a"), 0),
    ] {
        let module = Shader { constants: 1100, code, ..Shader::default() }.build()?;
        let (output, _) = optimized("-O", &module)?;
        assert_eq!(count(&output, Op::Switch), switches);
        assert_same_behavior(&module, &output);
    }
    Ok(())
}

#[test]
fn a_logical_copy_is_spelled_out_only_if_all_its_levels_are_small() -> Result<()> {
    for (depth, is_spelled_out) in [(4, true), (16, false)] {
        let types = each(depth, |n| {
            format!("%a{0} = OpTypeArray %a{n} %two %b{0} = OpTypeArray %b{n} %two", n + 1)
        });
        let (part, path) = (depth - 1, "0 ".repeat(depth + 1));
        let text = format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\" %from %to OpExecutionMode %main LocalSize 1 1 1
             %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0
             %two = OpConstant %uint 2 %a0 = OpTypeArray %uint %two %b0 = OpTypeArray %uint %two {types}
             %source = OpTypePointer Workgroup %a{depth} %from = OpVariable %source Workgroup
             %target = OpTypePointer Workgroup %b{part} %to = OpVariable %target Workgroup
             %main = OpFunction %void None %action %entry = OpLabel
             %whole = OpLoad %a{depth} %from %copy = OpCopyLogical %b{depth} %whole
             %updated = OpCompositeInsert %b{depth} %two %copy {path}
             %part = OpCompositeExtract %b{part} %updated 0
             OpStore %to %part Volatile OpReturn OpFunctionEnd"
        );
        let (output, _) = optimized("-O", &IrContext::from_words(assemble(&text)?)?)?;
        assert_eq!(count(&output, Op::CompositeConstruct) > 0, is_spelled_out);
        assert!(output.inst_limit() < 200);
    }
    Ok(())
}

#[test]
fn a_deeply_nested_array_of_images_is_not_taken_apart() -> Result<()> {
    let globals = "%t0 = OpTypeImage %uint 2D 0 0 0 1 Unknown".to_owned()
        + &each(15, |n| format!(" %t{} = OpTypeArray %t{n} %c2", n + 1))
        + "%bound = OpTypePointer UniformConstant %t15 %all = OpVariable %bound UniformConstant
           %whole = OpTypePointer Function %t15 %one = OpTypePointer Function %t0
           %pair = OpTypeVector %uint 2 %texel = OpTypeVector %uint 4 %origin = OpConstantNull %pair";
    let code = format!(
        "%images = OpLoad %t15 %all OpStore %copy %images
         %first = OpCompositeExtract %t0 %images {} %place = OpAccessChain %one %copy {}
         OpStore %place %first %chosen = OpAccessChain %one %copy {} %image = OpLoad %t0 %chosen
         %read = OpImageFetch %texel %image %origin %red = OpCompositeExtract %uint %read 0
         OpStore %x %red",
        "0 ".repeat(15),
        "%c1 ".repeat(15),
        "%given ".repeat(15),
    );
    let locals = "%copy = OpVariable %whole Function".to_owned();
    let module = Shader { constants: 2, globals, locals, code, ..Shader::default() }.build()?;
    assert!(optimized("-O", &module)?.0.inst_limit() < 1000);
    Ok(())
}

#[test]
fn bounds_from_many_early_exits_hold_only_after_them() -> Result<()> {
    let below = |tag: &str| {
        format!(
            "%small{tag} = OpULessThan %bool %given %c50 %pick{tag} = OpSelect %uint %small{tag} %c7 %c9
             OpStore %x %pick{tag}"
        )
    };
    let returns = each(100, |n| {
        format!(
            "OpStore %out %c{n} %low{n} = OpULessThanEqual %bool %given %c{n}
             OpSelectionMerge %on{n} None OpBranchConditional %low{n} %off{n} %on{n}
             %off{n} = OpLabel OpReturn %on{n} = OpLabel"
        )
    });
    for arms in ["%narrow %other", "%other %narrow"] {
        let code = format!(
            "%bit = OpBitwiseAnd %uint %given %c1 %odd = OpIEqual %bool %bit %c1
             OpSelectionMerge %join None OpBranchConditional %odd {arms}
             %narrow = OpLabel {returns} {} OpBranch %join
             %other = OpLabel {} OpBranch %join %join = OpLabel",
            below("a"),
            below("b"),
        );
        let module = Shader { constants: 100, code, ..Shader::default() }.build()?;
        let (output, _) = optimized("-O", &module)?;
        assert_eq!(count(&output, Op::Select), 1);
        assert_same_behavior(&module, &output);
    }
    Ok(())
}

#[test]
fn many_workgroup_arrays_are_all_zeroed_together() -> Result<()> {
    const ARRAYS: usize = 40;
    let text = format!(
        "; Version: 1.3
         OpCapability Shader OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %index OpExecutionMode %main LocalSize 3 1 1
         OpDecorate %index BuiltIn LocalInvocationIndex OpDecorate %array ArrayStride 4
         OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
         OpDecorate %out DescriptorSet 0 OpDecorate %out Binding 0
         %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
         %c0 = OpConstant %uint 0 %c2 = OpConstant %uint 2 %c5 = OpConstant %uint 5
         %c8 = OpConstant %uint 8 %semantics = OpConstant %uint 264
         %tile = OpTypeArray %uint %c8 %null = OpConstantNull %tile
         %array = OpTypeRuntimeArray %uint %block = OpTypeStruct %array
         %buffer = OpTypePointer StorageBuffer %block %word = OpTypePointer StorageBuffer %uint
         %shared = OpTypePointer Workgroup %tile %element = OpTypePointer Workgroup %uint
         %input = OpTypePointer Input %uint %index = OpVariable %input Input
         %out = OpVariable %buffer StorageBuffer {}
         %main = OpFunction %void None %action %entry = OpLabel
         %i = OpLoad %uint %index %is_first = OpIEqual %bool %i %c0
         OpSelectionMerge %after None OpBranchConditional %is_first %alone %after
         %alone = OpLabel {} OpBranch %after
         %after = OpLabel OpControlBarrier %c2 %c2 %semantics %sum0 = OpIAdd %uint %i %c5 {}
         %own = OpAccessChain %word %out %c0 %i OpStore %own %sum{ARRAYS} OpReturn OpFunctionEnd",
        each(ARRAYS, |n| format!("%w{n} = OpVariable %shared Workgroup")),
        each(ARRAYS, |n| format!("OpStore %w{n} %null")),
        each(ARRAYS, |n| format!(
            "%p{n} = OpAccessChain %element %w{n} %sum0 %v{n} = OpLoad %uint %p{n}
             %sum{} = OpIAdd %uint %sum{n} %v{n}",
            n + 1
        )),
    );
    let module = IrContext::from_words(assemble(&text)?)?;
    let (output, _) = optimized("-O", &module)?;
    assert_eq!([Op::ConstantNull, Op::Store].map(|op| count(&output, op)), [0, 3 * ARRAYS + 1]);
    assert_same_behavior(&module, &output);
    Ok(())
}
