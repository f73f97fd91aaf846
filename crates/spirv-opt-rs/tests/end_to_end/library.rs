//! The `Optimizer`.

use crate::sandbox::{ASSEMBLY, SHADER, binary, stripped, with_unknown_opcode, words};
use spirv_opt_rs::{Error, ErrorKind, IrContext, Op, Optimizer, Outcome, Pass, Result};

struct Custom(fn(&mut IrContext));

impl Pass for Custom {
    fn name(&self) -> &str {
        "custom"
    }

    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        let before = ctx.revision();
        self.0(ctx);
        Ok(Outcome::new(ctx.revision() != before))
    }
}

fn failure(optimizer: Optimizer) -> Error {
    optimizer.optimize_bytes(&binary(ASSEMBLY)).unwrap_err()
}

#[test]
fn one_optimizer_serves_many_threads() {
    let optimizer = Optimizer::new().with_flags(["--strip-debug"]).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert_eq!(optimizer.optimize_bytes(SHADER).unwrap().output, stripped(SHADER));
            });
        }
    });
}

#[test]
fn words_give_what_bytes_give() {
    let optimizer = Optimizer::new().with_flags(["--strip-debug"]).unwrap();
    assert_eq!(optimizer.optimize_words(&words(SHADER)).unwrap().output, words(&stripped(SHADER)));
}

#[test]
fn bad_flags_are_usage_errors() {
    for flag in ["--nonsense", "in.spv", "--target-env", "--strict-float=yes", "--compact-ids=1"] {
        assert_eq!(Optimizer::new().with_flags([flag]).unwrap_err().kind(), ErrorKind::Usage);
    }
}

#[test]
fn each_setting_reaches_the_passes() {
    let show_options = Custom(|ctx| ctx.warn(format!("{:?}", ctx.options())));
    let optimizer =
        Optimizer::new().with_options(|it| it.check_context = false).with_pass(show_options);
    let seen = |it: &Optimizer| it.optimize_bytes(SHADER).unwrap().report.warnings.concat();
    for option in [
        "before_hlsl_legalization",
        "check_context",
        "preserve_bindings",
        "preserve_interface",
        "preserve_reflection",
        "preserve_spec_constants",
        "relax_logical_pointer",
        "relax_struct_store",
        "strict_float",
        "validate_after_all",
    ] {
        let with_flag = optimizer.clone().with_flags([format!("--{}", option.replace('_', "-"))]);
        let expected =
            seen(&optimizer).replace(&format!("{option}: false"), &format!("{option}: true"));
        assert_ne!(expected, seen(&optimizer));
        assert_eq!(seen(&with_flag.unwrap()), expected);
    }
}

#[test]
fn invalid_output_is_an_error_that_can_name_its_pass() {
    let breaking = Optimizer::new().with_pass(Custom(|ctx| {
        let variable = ctx.global_variables().next().unwrap();
        let missing = ctx.fresh_id();
        ctx.set_result_type(ctx.def(variable).unwrap(), missing);
    }));
    let error = failure(breaking.clone());
    assert_eq!((error.kind(), error.pass()), (ErrorKind::Invalid, None));
    assert!(error.message().contains("--validate-after-all"), "{error}");
    assert_eq!(
        failure(breaking.with_flags(["--validate-after-all"]).unwrap()).pass(),
        Some("custom")
    );
}

#[test]
fn verification_names_the_pass_that_miscompiles() {
    let subtract_instead = Custom(|ctx| {
        for inst in ctx.instructions().filter(|it| ctx.op(*it) == Op::FAdd).collect::<Vec<_>>() {
            ctx.rewrite(inst, Op::FSub, ctx.ids::<2>(inst));
        }
    });
    let sound = Optimizer::new().with_flags(["--verify", "--strip-debug"]).unwrap();
    assert!(sound.optimize_bytes(SHADER).unwrap().report.changed);
    let error = sound.with_pass(subtract_instead).optimize_bytes(SHADER).unwrap_err();
    assert_eq!((error.kind(), error.pass()), (ErrorKind::Miscompiled, Some("custom")));
}

#[test]
fn a_panic_is_an_error() {
    let error = failure(Optimizer::new().with_pass(Custom(|_| panic!("a bug"))));
    assert_eq!((error.kind(), error.pass()), (ErrorKind::Internal, Some("custom")));
}

#[test]
fn unknown_modules_pass_through_only_on_request() {
    let module = with_unknown_opcode();
    assert_eq!(Optimizer::new().optimize_bytes(&module).unwrap_err().kind(), ErrorKind::Unknown);
    let passed = Optimizer::new().with_pass_through_unknown(true).optimize_bytes(&module).unwrap();
    assert_eq!((passed.output, passed.report.warnings.len()), (module, 1));
}
