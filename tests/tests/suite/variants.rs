//! A `Specializer` gives what setting defaults and freezing would, and refuses unfit values.

use anyhow::Result;
use spirv_opt_rs::verify::{Settings, Verdict, compare};
use spirv_opt_rs::{
    Decoration, ErrorKind, IrContext, Op, Optimizer, SpecValue, Specializer, assemble,
};
use spirv_opt_tests::files;
use spirv_opt_tests::generator::generate;
use std::{fs, thread};

/// Constants of each kind: 0 is a trip count and a length, and nothing uses 3.
const SUMS: &str = include_str!("../../filetests/specialize/specialize.spvasm");

fn shader(name: &str) -> Result<IrContext> {
    Ok(IrContext::from_bytes(&fs::read(files::folder("shaders").join(name))?)?)
}

/// The variant of `module` for `values` is valid, has no constant left to specialize, and behaves
/// like the module with those values frozen in, before and after `-O`.
fn check_variant(module: &IrContext, values: &[(u32, &str)]) -> Result<IrContext> {
    let typed: Vec<_> = values.iter().map(|(id, value)| (*id, SpecValue::from(*value))).collect();
    let variant = Specializer::new(module.clone())?.variant_words(&typed)?;
    let variant = IrContext::from_words(variant.output)?;
    variant.validate()?;
    assert!(!variant.instructions().any(|inst| variant.op(inst).is_spec_constant()));

    let mut expected = module.clone();
    let set = values.iter().map(|(id, it)| format!("--set-spec-const-default-value={id}:{it}"));
    Optimizer::new().with_flags(set.chain(["--freeze-spec-const".into()]))?.run(&mut expected)?;
    let mut optimized = expected.clone();
    Optimizer::new().with_flags(["-O"])?.run(&mut optimized)?;
    // Each may read fewer resources than the one before it, but not more.
    for (before, after) in [(&expected, &variant), (&variant, &optimized)] {
        let verdict = compare(before, after, &Settings::quick()).verdict;
        assert_eq!(verdict, Verdict::Same, "for {values:?}");
    }
    Ok(variant)
}

#[test]
fn variants_of_the_shaders_behave_like_frozen_modules() -> Result<()> {
    for value in ["0", "1", "2"] {
        check_variant(&shader("tonemap.frag.spv")?, &[(0, value)])?;
    }
    for value in ["true", "false"] {
        check_variant(&shader("pbr.vert.spv")?, &[(0, value)])?;
        check_variant(&shader("pbr.frag.spv")?, &[(1, value), (2, "true")])?;
    }
    Ok(())
}

#[test]
fn generated_programs_keep_their_behavior_under_their_defaults() -> Result<()> {
    (0..30).try_for_each(|seed| check_variant(&generate(seed), &[]).map(drop))
}

#[test]
fn branches_on_constants_are_gone_and_so_is_a_loop_that_runs_once() -> Result<()> {
    let module = IrContext::from_words(assemble(SUMS)?)?;
    for values in [&[][..], &[(0, "1"), (1, "true")], &[(0, "7"), (2, "-0.5"), (3, "-9")]] {
        let variant = check_variant(&module, values)?;
        assert!(variant.instructions().all(|it| variant.op(it) != Op::SelectionMerge));
    }
    let once = check_variant(&module, &[(0, "1")])?;
    assert_eq!(once.instructions().filter(|it| once.op(*it) == Op::Label).count(), 1);
    Ok(())
}

#[test]
fn typed_values_mean_what_their_literals_do() -> Result<()> {
    let specializer = Specializer::from_words(&assemble(SUMS)?)?;
    let typed = [(0, 5u32.into()), (1, true.into()), (2, 0.1f32.into()), (3, (-1).into())];
    let literals = [(0, "0x5".into()), (1, "1".into()), (2, "0.1".into())];
    let variant = specializer.variant_words(&typed)?.output;
    assert_eq!(variant, specializer.variant_words(&literals)?.output);
    assert_ne!(variant, specializer.variant_words(&literals[..2])?.output);
    let bytes = specializer.variant_bytes(&typed)?.output;
    assert_eq!(variant, IrContext::from_bytes(&bytes)?.to_words()?);
    Ok(())
}

#[test]
fn unfit_values_are_errors_that_name_the_cause() -> Result<()> {
    let specializer = Specializer::from_words(&assemble(SUMS)?)?;
    let cases: [(&[(u32, SpecValue)], &str); 8] = [
        (&[(9, 1.into())], "there is no specialization constant 9"),
        (&[(0, 1.into()), (0, 2.into())], "id 0 is given twice"),
        (&[(0, (-1).into())], "0 (32-bit unsigned integer) cannot be -1"),
        (&[(0, 2.0.into())], "cannot be 2.0"),
        (&[(1, 2.into())], "1 (boolean) cannot be 2"),
        (&[(2, f32::NAN.into())], "2 (32-bit float) cannot be NaN"),
        (&[(3, u64::MAX.into())], "3 (32-bit signed integer) cannot be"),
        (&[(0, 0.into())], "a length below 1"),
    ];
    for (values, cause) in cases {
        let error = specializer.variant_words(values).expect_err(cause);
        assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
    Ok(())
}

#[test]
fn a_bad_module_is_an_error() -> Result<()> {
    assert_eq!(Specializer::from_bytes(b"no module").unwrap_err().kind(), ErrorKind::Malformed);
    let invalid = assemble(&SUMS.replace("OpIAdd %uint", "OpFAdd %uint"))?;
    assert_eq!(Specializer::from_words(&invalid).unwrap_err().kind(), ErrorKind::Invalid);
    Ok(())
}

#[test]
fn threads_get_the_words_that_one_thread_gets() -> Result<()> {
    let specializer = Specializer::new(shader("matmul.comp.spv")?)?;
    let variant = |activation: u32| {
        specializer.variant_words(&[(0, activation.into())]).expect("the value fits").output
    };
    let activations = [0, 1, 2, 2, 1, 0];
    let together = thread::scope(|scope| {
        activations.map(|it| scope.spawn(move || variant(it))).map(|it| it.join().unwrap())
    });
    assert_eq!(together, activations.map(variant));
    assert_ne!(together[0], together[1]);
    Ok(())
}

#[test]
fn constants_without_a_value_can_stay_open() -> Result<()> {
    let module = IrContext::from_words(assemble(SUMS)?)?;
    let specializer = Specializer::new(module.clone())?.leaving_others_open();
    let partial = IrContext::from_words(specializer.variant_words(&[(1, true.into())])?.output)?;
    partial.validate()?;
    let spec_id = |inst| partial.decoration_value(partial.result(inst), Decoration::SpecId);
    assert_eq!(partial.instructions().filter_map(spec_id).collect::<Vec<_>>(), [0, 2]);

    let in_two_steps = check_variant(&partial, &[(0, "7"), (2, "-0.5")])?;
    let at_once = check_variant(&module, &[(0, "7"), (1, "true"), (2, "-0.5")])?;
    assert_eq!(compare(&at_once, &in_two_steps, &Settings::quick()).verdict, Verdict::Same);
    Ok(())
}

#[test]
fn ids_that_the_module_lacks_can_be_ignored() -> Result<()> {
    let strict = Specializer::from_words(&assemble(SUMS)?)?;
    let lenient = strict.clone().ignoring_unknown_ids();
    let values = [(0, 5.into()), (9, 0.5.into())];
    assert_eq!(lenient.variant_words(&values)?.output, strict.variant_words(&values[..1])?.output);
    assert_eq!(lenient.variant_words(&[(0, 0.5.into())]).unwrap_err().kind(), ErrorKind::Usage);
    Ok(())
}
