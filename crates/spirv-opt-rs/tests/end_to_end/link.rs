//! `--link-stages`.

use crate::sandbox::{OTHER_SHADER, Sandbox, binary};

const TYPES: &str = "
%void = OpTypeVoid  %signature = OpTypeFunction %void
%float = OpTypeFloat 32  %int = OpTypeInt 32 1
%seven = OpConstant %float 7
%float_in = OpTypePointer Input %float  %float_out = OpTypePointer Output %float
%int_in = OpTypePointer Input %int  %int_out = OpTypePointer Output %int";

/// A stage that copies `%in` to `%out`, or stores `value` there.
fn stage(model: &str, decorations: &str, ty: &str, value: &str) -> String {
    let mode = if model == "Fragment" { "OriginUpperLeft" } else { "Xfb" };
    format!(
        "OpCapability TransformFeedback  OpCapability SampleRateShading  OpMemoryModel Logical GLSL450
         OpEntryPoint {model} %main \"main\" %in %out  OpExecutionMode %main {mode}
         OpDecorate %in Location 0  {decorations}  {TYPES}
         %in = OpVariable %{ty}_in Input  %out = OpVariable %{ty}_out Output
         %main = OpFunction %void None %signature
         %entry = OpLabel  %copy = OpLoad %{ty} %in  OpStore %out {value}  OpReturn  OpFunctionEnd"
    )
}

const AT_0: &str = "OpDecorate %out Location 0";
const LINK: &str = "--link-stages f.spvasm v.spvasm --emit=text --out-dir out";

fn pair(vertex: &str, fragment: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("v.spvasm", vertex);
    sandbox.write("f.spvasm", fragment);
    sandbox
}

/// Whether the vertex stage still has an output, and the fragment stage an input.
fn what_stays(vertex: &str, fragment: &str, flags: &str) -> [bool; 2] {
    let sandbox = pair(vertex, fragment);
    sandbox.run(&format!("{LINK} {flags}"));
    [("out/v.spvasm", " Output"), ("out/f.spvasm", " Input")].map(|(name, class)| {
        let text = String::from_utf8(sandbox.read(name)).unwrap();
        text.lines().any(|line| line.contains("OpVariable") && line.ends_with(class))
    })
}

#[test]
fn an_output_stays_only_if_it_is_read_and_not_constant() {
    let [varying, constant] =
        ["%copy", "%seven"].map(|value| stage("Vertex", AT_0, "float", value));
    let [reader, ignorer] =
        ["%copy", "%seven"].map(|value| stage("Fragment", AT_0, "float", value));
    assert_eq!(what_stays(&varying, &reader, ""), [true, true]);
    assert_eq!(what_stays(&varying, &ignorer, ""), [false, false]);
    assert_eq!(what_stays(&constant, &reader, ""), [false, false]);
    assert_eq!(what_stays(&constant, &reader, "--strict-float"), [true, true]);

    let per_sample = stage("Fragment", &format!("{AT_0}  OpDecorate %in Sample"), "float", "%copy");
    assert_eq!(what_stays(&constant, &per_sample, ""), [true, true]);
}

#[test]
fn captured_outputs_and_built_ins_stay() {
    let ignorer = stage("Fragment", AT_0, "float", "%seven");
    let captured = format!(
        "{AT_0}  OpDecorate %out XfbBuffer 0  OpDecorate %out XfbStride 4  OpDecorate %out Offset 0"
    );
    for decorations in [&captured, "OpDecorate %out BuiltIn PointSize"] {
        assert_eq!(
            what_stays(&stage("Vertex", decorations, "float", "%copy"), &ignorer, ""),
            [true, false]
        );
    }
}

#[test]
fn verification_says_what_it_did_not_check() {
    let sandbox =
        pair(&stage("Vertex", AT_0, "float", "%seven"), &stage("Fragment", AT_0, "float", "%copy"));
    let notes = sandbox.run(&format!("{LINK} --verify")).stderr;
    assert_eq!(notes.matches("meant to change behavior: link-stages\n").count(), 2, "{notes}");
}

#[test]
fn mismatched_interfaces_are_refused_and_nothing_is_written() {
    let reader = stage("Fragment", AT_0, "float", "%copy");
    let cases = [
        (stage("Vertex", "OpDecorate %out Location 1", "float", "%copy"), "nothing"),
        (
            stage("Vertex", &format!("{AT_0}  OpDecorate %out Component 1"), "float", "%copy"),
            "nothing",
        ),
        (stage("Vertex", AT_0, "int", "%copy"), "a 32-bit integer"),
    ];
    for (vertex, given) in cases {
        let sandbox = pair(&vertex, &reader);
        let message = format!(
            "location 0, component 0: the Fragment stage takes a 32-bit float, but the Vertex stage gives {given}"
        );
        sandbox.refuse(LINK, &message);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_patch_and_its_vertices_have_separate_locations() {
    let tessellation = |model: &str, class: &str, list: &str, code: &str| {
        format!(
            "OpCapability Tessellation  OpMemoryModel Logical GLSL450
             OpEntryPoint Tessellation{model} %main \"main\" %in %out {list}
             OpDecorate %in Location 1  OpDecorate %out Location 1
             OpDecorate %in Patch  OpDecorate %patch Patch
             OpDecorate %patch Location 0  OpDecorate %vertices Location 0  {TYPES}
             %zero = OpConstant %int 0  %one = OpConstant %int 1  %array = OpTypeArray %float %one
             %pointer = OpTypePointer {class} %array  %vertices = OpVariable %pointer {class}
             %scalar = OpTypePointer {class} %float  %patch = OpVariable %scalar {class}
             %in = OpVariable %float_in Input  %out = OpVariable %float_out Output
             %main = OpFunction %void None %signature  %entry = OpLabel
             {code}  OpReturn  OpFunctionEnd"
        )
    };
    let first = "%first = OpAccessChain %scalar %vertices %zero";
    let copy = format!("{first}  %copy = OpLoad %float %in  OpStore %first %copy");
    let both = format!("{copy}  OpStore %patch %seven");
    let sum = format!(
        "{first}  %a = OpLoad %float %first  %b = OpLoad %float %patch
         %sum = OpFAdd %float %a %b  OpStore %out %sum"
    );
    let reader = tessellation("Evaluation", "Input", "%vertices %patch", &sum);
    let sandbox = pair(&tessellation("Control", "Output", "%vertices %patch", &both), &reader);
    sandbox.run(LINK);
    // Only the variable of the patch is constant.
    let linked = String::from_utf8(sandbox.read("out/f.spvasm")).unwrap();
    assert_eq!([" OpLoad ", " OpFAdd ", " Patch"].map(|it| linked.matches(it).count()), [1, 1, 0]);

    pair(&tessellation("Control", "Output", "%vertices", &copy), &reader).refuse(
        LINK,
        "takes a 32-bit float for each patch, but the TessellationControl stage gives a 32-bit float",
    );
}

#[test]
fn an_invalid_stage_is_refused_at_its_word() {
    let reader = stage("Fragment", AT_0, "float", "%copy");
    let sandbox = pair(&stage("Vertex", AT_0, "int", "%seven"), &reader);
    let alone = sandbox.refuse("v.spvasm", "OpStore").stderr;
    let place = alone.split(": ").find(|part| part.starts_with("word ")).unwrap();
    sandbox.refuse(LINK, &format!("{place}: the Vertex stage: "));
}

#[test]
fn no_stage_is_replaced_if_one_is_a_text() {
    let (sandbox, vertex) = (Sandbox::new(), binary(&stage("Vertex", AT_0, "float", "%seven")));
    sandbox.write("v.spv", &vertex);
    sandbox.write("f.txt", stage("Fragment", AT_0, "float", "%copy"));
    sandbox.refuse("--link-stages --in-place v.spv f.txt", "f.txt: --in-place cannot turn text");
    assert_eq!(sandbox.read("v.spv"), vertex);
}

#[test]
fn what_is_not_a_pipeline_is_refused() {
    let sandbox =
        pair(&stage("Vertex", AT_0, "float", "%copy"), &stage("Fragment", AT_0, "float", "%copy"));
    sandbox.write("compute.spv", OTHER_SHADER);
    sandbox.refuse("--link-stages in.spv --out-dir out", "at least two stages");
    sandbox.refuse(&format!("{LINK} in.spv"), "two Fragment stages");
    sandbox.refuse(&format!("{LINK} compute.spv"), "module 3 is a GLCompute stage");
    sandbox.refuse(&format!("{LINK} --preserve-interface"), "cannot also preserve");
    sandbox.refuse(&format!("{LINK} --stats"), "does not go with");
    sandbox.refuse("--link-stages v.spvasm f.spvasm -o out.spv", "needs --out-dir");
}
