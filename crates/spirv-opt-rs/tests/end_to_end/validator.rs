//! `spirv-val-rs`, and what the optimizer makes of a broken rule.

use crate::sandbox::{Ran, SHADER, Sandbox, binary};
use spirv_opt_rs::{Decoration, ErrorKind, IrContext, Op, Optimizer, Outcome, Pass, Result};
use std::fs::File;
use std::process::Command;

/// Valid by the universal rules. In Vulkan the buffer has no set, and needs scalar layout.
const FAULTY: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %buffer
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 4
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%Block = OpTypeStruct %vec4
%pointer = OpTypePointer StorageBuffer %Block
%buffer = OpVariable %pointer StorageBuffer
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
"#;

/// Samples with an offset that is an input, which nothing can legalize.
const ILLEGAL: &str = r#"OpCapability Shader
OpCapability ImageGatherExtended
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %texture %place %color
OpExecutionMode %main OriginUpperLeft
%file = OpString "a.hlsl"
OpDecorate %texture DescriptorSet 0 OpDecorate %texture Binding 0
OpDecorate %place Location 0 OpDecorate %place Flat OpDecorate %color Location 0
%void = OpTypeVoid %signature = OpTypeFunction %void
%int = OpTypeInt 32 1 %ivec2 = OpTypeVector %int 2
%float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4
%image = OpTypeImage %float 2D 0 0 0 1 Unknown
%sampled = OpTypeSampledImage %image
%vec2 = OpTypeVector %float 2 %origin = OpConstantNull %vec2
%handle = OpTypePointer UniformConstant %sampled %texture = OpVariable %handle UniformConstant
%input = OpTypePointer Input %ivec2 %place = OpVariable %input Input
%output = OpTypePointer Output %vec4 %color = OpVariable %output Output
%main = OpFunction %void None %signature %entry = OpLabel
%i = OpLoad %sampled %texture %p = OpLoad %ivec2 %place
OpLine %file 7 1
%texel = OpImageSampleImplicitLod %vec4 %i %origin Offset %p
OpStore %color %texel
OpReturn OpFunctionEnd
"#;

fn with_set() -> String {
    FAULTY.replace("Binding 0", "Binding 0 OpDecorate %buffer DescriptorSet 0")
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("faulty.spvasm", FAULTY);
    sandbox.write("scalar.spvasm", with_set());
    sandbox
}

fn command(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-val-rs"));
    command.current_dir(sandbox.path("")).args(arguments.split_whitespace());
    command
}

#[track_caller]
fn validate(code: i32, sandbox: &Sandbox, arguments: &str) -> Ran {
    Ran::expecting(code, &mut command(sandbox, arguments))
}

#[test]
fn a_valid_module_is_passed_in_silence() {
    let sandbox = sandbox();
    let stdin = File::open(sandbox.path("in.spv")).unwrap();
    for ran in [
        validate(0, &sandbox, "--target-env vulkan1.3 in.spv"),
        validate(0, &sandbox, "faulty.spvasm"),
        validate(0, &sandbox, "--target-env=vulkan1.3 --scalar-block-layout -- scalar.spvasm"),
        Ran::expecting(0, command(&sandbox, "").stdin(stdin)),
    ] {
        assert_eq!((ran.text(), &*ran.stderr), ("", ""));
    }
}

#[test]
fn every_violation_is_listed() {
    let stderr = validate(1, &sandbox(), "--target-env vulkan1.3 faulty.spvasm").stderr;
    assert_eq!(stderr.matches("error: faulty.spvasm: word ").count(), 2, "{stderr}");
    assert!(stderr.contains("[VUID-StandaloneSpirv-UniformConstant-06677]"), "{stderr}");
}

#[test]
fn json_has_a_record_for_each_module_of_a_folder() {
    let sandbox = sandbox();
    sandbox.write("all/a.spv", SHADER);
    sandbox.write("all/deep/b.spv", binary(ILLEGAL));
    sandbox.write("all/notes.txt", "not a module");
    let json = validate(1, &sandbox, "--format=json --target-env vulkan1.3 all gone.spv").json();
    let [valid, invalid, missing] = &json["modules"].as_array().unwrap()[..] else {
        panic!("{json}")
    };
    assert_eq!([&valid["valid"], &invalid["valid"], &missing["valid"]], [true, false, false]);
    let violation = &invalid["violations"][0];
    assert_eq!(violation["kind"], "Image");
    assert_eq!(violation["vuid"], "VUID-RuntimeSpirv-Offset-10213");
    assert_eq!(violation["source"], serde_json::json!({ "file": "a.hlsl", "line": 7 }));
    assert!(missing["error"].as_str().unwrap().starts_with("cannot read it"));
}

#[test]
fn misuse_is_explained() {
    let sandbox = sandbox();
    for (arguments, message) in [
        ("--scalar-layout in.spv", "did you mean --scalar-block-layout?"),
        ("--target-env vulkan9 in.spv", "unknown target environment"),
        ("in.spv --max-struct-depth", "--max-struct-depth takes an argument"),
        ("--max-struct-depth -1 in.spv", "takes a number"),
        ("--skip-block-layout=1 in.spv", "takes no argument"),
        ("--image-descriptor-layout 32:3 in.spv", "a power of two"),
        ("--format=xml in.spv", "text or json"),
        ("- -", "only one module"),
    ] {
        let stderr = validate(1, &sandbox, arguments).stderr;
        assert!(stderr.contains(message), "{arguments}: {stderr}");
    }
}

#[test]
fn the_optimizer_warns_about_a_rule_that_its_input_breaks() {
    let sandbox = sandbox();
    let warned = sandbox.run("--target-env=vulkan1.3 -O scalar.spvasm -o warned.spv").stderr;
    assert!(warned.contains("the input is invalid") && warned.contains("straddle"), "{warned}");
    for flags in ["", "--target-env=spv1.6", "--target-env=vulkan1.3 --scalar-block-layout"] {
        let ran = sandbox.run(&format!("{flags} --deny-warnings -O scalar.spvasm -o quiet.spv"));
        assert_eq!((&*ran.stderr, sandbox.read("quiet.spv")), ("", sandbox.read("warned.spv")));
    }
    sandbox.refuse("--target-env=vulkan1.3 --deny-warnings scalar.spvasm -o no.spv", "straddle");
    assert!(!sandbox.path("no.spv").exists());
}

#[test]
fn a_packing_that_the_target_lacks_is_a_warning() {
    let sandbox = sandbox();
    let named = with_set()
        .replace("OpDecorate %Block", "OpName %Block \"Block\" OpDecorate %Block")
        .replace("Offset 4", "Offset 0 OpMemberDecorate %Block 1 Offset 16")
        .replace("OpTypeStruct %vec4", "OpTypeStruct %float %vec4");
    sandbox.write("named.spvasm", named);
    let flags = "--target-env=vulkan1.3 --struct-packing=Block:scalar named.spvasm -o out.spv";
    let warned = sandbox.run(flags).stderr;
    assert!(warned.contains("--struct-packing gave") && warned.contains("straddle"), "{warned}");
    assert_eq!(sandbox.run(&format!("{flags} --scalar-block-layout")).stderr, "");
}

#[test]
fn the_library_denies_warnings_and_takes_the_options_of_the_validator() {
    let module = binary(&with_set());
    let vulkan = || Optimizer::new().with_flags(["--target-env=vulkan1.3"]).unwrap();
    assert!(vulkan().optimize_bytes(&module).is_ok());
    let strict = || vulkan().with_deny_warnings(true);
    assert_eq!(strict().optimize_bytes(&module).unwrap_err().kind(), ErrorKind::Refused);
    let scalar = strict().with_validator_options(|options| options.scalar_block_layout = true);
    assert!(scalar.optimize_bytes(&module).is_ok());
}

#[test]
fn what_stays_illegal_is_shown_with_its_source_line() {
    let sandbox = sandbox();
    sandbox.write("illegal.spvasm", ILLEGAL);
    for env in ["", "--target-env=vulkan1.3"] {
        let stderr =
            sandbox.run(&format!("{env} --legalize-hlsl illegal.spvasm -o out.spv")).stderr;
        for part in ["still illegal after legalization", "OpImageSampleImplicitLod", "at a.hlsl:7"]
        {
            assert!(stderr.contains(part), "{env}: {stderr}");
        }
    }
}

#[test]
fn a_rule_that_only_the_output_breaks_is_an_error() {
    struct Unbinds;
    impl Pass for Unbinds {
        fn name(&self) -> &str {
            "unbinds"
        }

        fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
            let binding = ctx.instructions().find(|it| {
                ctx.op(*it) == Op::Decorate && ctx.operands(*it)[1] == Decoration::Binding.0
            });
            ctx.kill_inst(binding.unwrap());
            Ok(Outcome::new(true))
        }
    }
    let run = |flags: &[&str]| {
        let optimizer = Optimizer::new().with_pass(Unbinds).with_flags(flags).unwrap();
        optimizer.optimize_bytes(&binary(&with_set()))
    };
    assert!(run(&[]).is_ok());
    let error = run(&["--target-env=vulkan1.3"]).unwrap_err();
    assert!(error.kind() == ErrorKind::Invalid && error.message().contains("06677"), "{error}");
    let error = run(&["--target-env=vulkan1.3", "--validate-after-all"]).unwrap_err();
    assert_eq!(error.pass(), Some("unbinds"));
}
