//! What `-O` and `-Os` promise for every module: no cliffs, useful debug info, and bounded growth.

use anyhow::Result;
use spirv_opt_rs::verify::{Settings, Verdict, compare};
use spirv_opt_rs::{DebugOp, Id, IrContext, Op, Optimizer, assemble};
use spirv_opt_tests::files;
use spirv_opt_tests::generator::generate;
use std::collections::BTreeSet;
use std::fs;

const PRESETS: [&str; 2] = ["-O", "-Os"];
const PROGRAMS: usize = 16;

/// Modules, each with a name for failures.
type Samples = Vec<(String, IrContext)>;

/// The first generated programs that `wanted` accepts.
fn programs(wanted: impl Fn(&IrContext) -> bool) -> Samples {
    let all = (0..).map(|seed| (format!("seed {seed}"), generate(seed)));
    all.filter(|(_, program)| wanted(program)).take(PROGRAMS).collect()
}

fn programs_and_shaders() -> Result<Samples> {
    let mut samples = programs(|_| true);
    for path in files::with_extension(&files::folder("shaders"), "spv")? {
        samples.push((path.display().to_string(), IrContext::from_bytes(&fs::read(path)?)?));
    }
    Ok(samples)
}

/// The same small shader with each kind of debug info. Line 7 calls a function whose line 2 stores
/// a product in a variable, and line 8 stores the result.
fn described(kind: &str) -> Result<(String, IrContext)> {
    let path = files::folder("filetests").join(format!("optimize/debug-{kind}.spvasm"));
    Ok((kind.to_owned(), IrContext::from_words(assemble(&fs::read_to_string(path)?)?)?))
}

fn after(flags: &[&str], module: &IrContext) -> Result<IrContext> {
    let optimized = Optimizer::new().with_flags(flags)?.optimize_words(&module.to_words()?)?;
    Ok(IrContext::from_words(optimized.output)?)
}

fn has(module: &IrContext, op: Op) -> bool {
    module.instructions().any(|inst| module.op(inst) == op)
}

#[test]
fn an_unused_extension_changes_nothing_else() -> Result<()> {
    const EXTENSION: &str = "SPV_EXAMPLE_not_invented_yet";
    for (name, module) in programs_and_shaders()? {
        let mut extended = module.clone();
        extended.add_extension(EXTENSION);
        for preset in PRESETS {
            let mut expected = after(&[preset], &module)?;
            expected.add_extension(EXTENSION);
            let actual = after(&[preset], &extended)?;
            assert!(actual.to_words()? == expected.to_words()?, "{preset} on {name}");
        }
    }
    Ok(())
}

#[test]
fn optimizing_for_size_never_grows_a_module() -> Result<()> {
    for (name, module) in programs_and_shaders()? {
        let once = after(&["-Os"], &module)?;
        let twice = after(&["-Os"], &once)?;
        let sizes = [module.to_words()?.len(), once.to_words()?.len(), twice.to_words()?.len()];
        assert!(sizes[0] > sizes[1] && sizes[1] >= sizes[2], "{name}: {sizes:?} words");
    }
    Ok(())
}

/// The text of the functions, in which the ids do not depend on what else the module declares.
fn code(module: &IrContext) -> Result<Vec<String>> {
    let mut stripped = after(&["--strip-debug"], module)?;
    let body = |ctx: &IrContext| ctx.functions().flat_map(|it| ctx.body(it)).collect::<Vec<_>>();
    let mut order = Vec::new();
    for inst in body(&stripped) {
        order.extend([stripped.result_type(inst), stripped.result(inst)]);
        order.extend(stripped.id_operands(inst));
    }
    let (mut numbers, mut count) = (vec![0; stripped.id_limit() as usize], 0);
    let mut number = |id: Id| {
        let number = &mut numbers[id.get() as usize];
        if *number == 0 {
            count += 1;
            *number = count;
        }
        Id::new(*number)
    };
    order.into_iter().for_each(|id| _ = number(id));
    stripped.renumber_ids(number);
    Ok(body(&stripped).into_iter().map(|inst| stripped.display(inst).to_string()).collect())
}

#[test]
fn debug_info_does_not_change_the_code() -> Result<()> {
    let mut samples = programs(|it| has(it, Op::Line));
    samples.extend(programs(IrContext::may_have_debug_info));
    samples.extend([described("opencl-info")?, described("shader-info")?]);
    let mut changed = Vec::new();
    for (name, module) in samples {
        for preset in PRESETS {
            let with = code(&after(&[preset], &module)?)?;
            let without = code(&after(&["--strip-debug", preset], &module)?)?;
            let first = with.iter().zip(&without).find(|(with, without)| with != without);
            if with != without {
                changed.push(format!("{preset} on {name}: {first:?}"));
            }
        }
    }
    assert!(changed.is_empty(), "{changed:#?}");
    Ok(())
}

/// The source line and the `DebugScope` operands that hold for an instruction.
#[derive(Clone, Copy, Default)]
struct Place {
    line: Option<u32>,
    scope: Id,
    inlined_at: Id,
}

/// The result and place of each instruction with opcode `op`, read from the markers before it.
fn places(module: &IrContext, op: Op) -> Vec<(Id, Place)> {
    let (mut found, mut place) = (Vec::new(), Place::default());
    for inst in module.instructions() {
        match (module.op(inst), module.debug_op(inst)) {
            (Op::Label, _) => place = Place::default(),
            (Op::Line, _) => place.line = Some(module.operands(inst)[1]),
            (_, Some(DebugOp::Line)) => {
                let [_set, _number, _source, line] = module.ids(inst);
                place.line = module.constant_u32(line);
            }
            (Op::NoLine, _) | (_, Some(DebugOp::NoLine)) => place.line = None,
            (_, Some(DebugOp::Scope | DebugOp::NoScope)) => {
                [_, _, place.scope, place.inlined_at] = module.ids(inst);
            }
            (this, _) if this == op => found.push((module.result(inst), place)),
            _ => {}
        }
    }
    found
}

#[test]
fn inlined_code_keeps_its_lines() -> Result<()> {
    for kind in ["lines", "opencl-info", "shader-info"] {
        let optimized = after(&["-O"], &described(kind)?.1)?;
        let lines = |op| places(&optimized, op).iter().map(|it| it.1.line).collect::<Vec<_>>();
        assert!(!has(&optimized, Op::FunctionCall), "{kind}");
        assert_eq!([Op::Load, Op::IMul, Op::Store].map(lines), [7, 2, 8].map(|it| [Some(it)]));
    }
    Ok(())
}

#[test]
fn inlined_code_keeps_its_scope_its_call_site_and_its_variable() -> Result<()> {
    for kind in ["opencl-info", "shader-info"] {
        let (_, module) = described(kind)?;
        let optimized = after(&["-O"], &module)?;
        let (_, callee) = places(&module, Op::IMul)[0];
        let (_, caller) = places(&module, Op::FunctionCall)[0];
        let (product, inlined) = places(&optimized, Op::IMul)[0];
        assert_eq!(inlined.scope, callee.scope, "{kind}");

        let site = optimized.def(inlined.inlined_at).expect("the product is inlined somewhere");
        let [_set, _number, line, scope] = optimized.ids(site);
        let is_literal = !optimized.is_shader_debug_info(site);
        let line = if is_literal { Some(line.get()) } else { optimized.constant_u32(line) };
        assert_eq!((line, scope), (caller.line, caller.scope), "{kind}");

        let (_, store) = places(&optimized, Op::Store)[0];
        assert_eq!((store.scope, store.inlined_at), (caller.scope, Id::NONE), "{kind}");

        let is_value = |inst| optimized.debug_op(inst) == Some(DebugOp::Value);
        assert!(optimized.uses(product).any(|it| is_value(it.inst)), "{kind}");
    }
    Ok(())
}

#[test]
fn the_stores_of_programs_keep_lines_and_scopes_of_the_source() -> Result<()> {
    let stores = |module: &IrContext| -> BTreeSet<(u32, Id)> {
        let places = places(module, Op::Store).into_iter();
        places.filter_map(|(_, place)| place.line.zip(place.scope.some())).collect()
    };
    for (name, module) in programs(IrContext::may_have_debug_info) {
        let kept = stores(&after(&["-O"], &module)?);
        assert!(!kept.is_disjoint(&stores(&module)), "{name}: {kept:?}");
    }
    Ok(())
}

/// A shader in which each of `levels` functions calls the next twice, so inlining doubles it as often.
fn call_tree(levels: usize) -> Result<IrContext> {
    let mut text = format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450
         OpEntryPoint Vertex %main \"main\" %in %out
         OpDecorate %in Location 0 OpDecorate %out Location 0
         %void = OpTypeVoid %uint = OpTypeInt 32 0
         %action = OpTypeFunction %void %unary = OpTypeFunction %uint %uint
         %input = OpTypePointer Input %uint %output = OpTypePointer Output %uint
         %in = OpVariable %input Input %out = OpVariable %output Output
         %main = OpFunction %void None %action %entry = OpLabel
         %x = OpLoad %uint %in %y = OpFunctionCall %uint %f{levels} %x OpStore %out %y
         OpReturn OpFunctionEnd
         %f0 = OpFunction %uint None %unary %p0 = OpFunctionParameter %uint %e0 = OpLabel
         %a0 = OpIMul %uint %p0 %p0 %b0 = OpIAdd %uint %a0 %p0 OpReturnValue %b0 OpFunctionEnd\n"
    );
    for (below, n) in (0..levels).zip(1..) {
        text += &format!(
            "%f{n} = OpFunction %uint None %unary %p{n} = OpFunctionParameter %uint %e{n} = OpLabel
             %a{n} = OpFunctionCall %uint %f{below} %p{n} %b{n} = OpFunctionCall %uint %f{below} %a{n}
             OpReturnValue %b{n} OpFunctionEnd\n"
        );
    }
    Ok(IrContext::from_words(assemble(&text)?)?)
}

#[test]
fn inlining_past_the_budget_warns_and_leaves_valid_calls() -> Result<()> {
    let mut module = call_tree(40)?;
    let optimizer = Optimizer::new().with_options(|options| options.check_context = false);
    let report = optimizer.with_flags(["-O"])?.run(&mut module)?;
    module.validate()?;
    assert!(report.warnings.iter().any(|it| it.contains("budget")), "{:?}", report.warnings);
    assert!(has(&module, Op::FunctionCall));
    Ok(())
}

#[test]
fn ids_are_compacted_to_stay_under_the_bound() -> Result<()> {
    let module = call_tree(6)?;
    let under = |bound: u32| {
        let optimizer = Optimizer::new().with_options(|options| options.max_id_bound = bound);
        optimizer.with_flags(["-O"])?.optimize_words(&module.to_words()?)
    };
    let needed = after(&["-O", "--compact-ids"], &module)?.id_bound();
    let loose = after(&["-O"], &module)?.id_bound();
    assert!(module.id_bound() < needed && needed < loose);

    // Where even compact ids would not fit, some calls stay.
    for bound in [loose - 1, needed - 1] {
        let optimized = under(bound)?;
        let output = IrContext::from_words(optimized.output)?;
        assert!(output.id_bound() <= bound);
        assert_eq!(has(&output, Op::FunctionCall), !optimized.report.warnings.is_empty());
        assert_eq!(compare(&module, &output, &Settings::quick()).verdict, Verdict::Same);
    }
    Ok(())
}

#[test]
fn a_module_at_the_default_bound_is_optimized() -> Result<()> {
    let mut module = call_tree(3)?;
    let (bound, highest) = (module.options().max_id_bound, Id::new(module.id_bound() - 1));
    module.renumber_ids(|id| if id == highest { Id::new(bound - 1) } else { id });
    let optimized = after(&["-O", &format!("--max-id-bound={bound}")], &module)?;
    assert!(optimized.id_bound() <= bound && !has(&optimized, Op::FunctionCall));
    Ok(())
}
