//! What the pipeline sees without any instruction.

use super::{Shader, assert_differs, assert_same, branching, module};
use spirv_opt_core::IrContext;
use spirv_opt_interp::{Settings, compare};

/// A stage that writes 1 to `%out`, and lists `inputs`, which may have the block `%in`.
fn stage(model: &str, inputs: &str, annotations: &str) -> IrContext {
    module(&format!(
        "OpCapability Geometry  OpCapability SampleRateShading  OpCapability GeometryShaderPassthroughNV
         OpExtension \"SPV_NV_geometry_shader_passthrough\"  OpMemoryModel Logical GLSL450
         OpEntryPoint {model} %main \"main\" %out {inputs}  {annotations}
         OpDecorate %In Block  OpDecorate %in Location 2  OpDecorate %out Location 0
         %void = OpTypeVoid  %action = OpTypeFunction %void  %float = OpTypeFloat 32
         %one = OpConstant %float 1  %In = OpTypeStruct %float
         %to_in = OpTypePointer Input %In  %to_out = OpTypePointer Output %float
         %in = OpVariable %to_in Input  %out = OpVariable %to_out Output
         %main = OpFunction %void None %action  %entry = OpLabel  OpStore %out %one  OpReturn  OpFunctionEnd"
    ))
}

fn fragment(inputs: &str, annotations: &str) -> IrContext {
    stage("Fragment", inputs, &format!("OpExecutionMode %main OriginUpperLeft  {annotations}"))
}

#[test]
fn an_unread_input_stays_if_it_turns_on_sample_shading() {
    assert_same(&fragment("%in", ""), &fragment("", ""));
    for decoration in ["OpDecorate %in Sample", "OpMemberDecorate %In 0 Sample"] {
        assert_differs(&fragment("%in", decoration), &fragment("", decoration), "sample shading");
    }
}

#[test]
fn an_unread_input_stays_if_it_is_passed_through() {
    let annotations = "OpExecutionMode %main InputPoints  OpExecutionMode %main OutputPoints
                       OpDecorate %in PassthroughNV";
    let [before, after] = ["%in", ""].map(|inputs| stage("Geometry", inputs, annotations));
    assert_differs(&before, &after, "passes through location 2");
}

#[test]
fn execution_modes_are_neither_lost_nor_gained() {
    let (early, plain) =
        (fragment("", "OpExecutionMode %main EarlyFragmentTests"), fragment("", ""));
    assert_differs(&early, &plain, "EarlyFragmentTests before, but not afterwards");
    assert_differs(&plain, &early, "EarlyFragmentTests afterwards, but not before");
}

#[test]
fn a_written_output_stays_invariant() {
    let [before, after] = ["OpDecorate %out Invariant", ""].map(|it| stage("Vertex", "", it));
    assert_differs(&before, &after, "decorated differently");
}

#[test]
fn a_payload_is_found_by_its_location() {
    let calling = |location: u32| {
        module(&format!(
            "OpCapability RayTracingNV  OpExtension \"SPV_NV_ray_tracing\"  OpMemoryModel Logical GLSL450
             OpEntryPoint RayGenerationNV %main \"main\" %data  OpDecorate %data Location {location}
             %void = OpTypeVoid  %action = OpTypeFunction %void  %int = OpTypeInt 32 0
             %zero = OpConstant %int 0  %to_data = OpTypePointer CallableDataKHR %int
             %data = OpVariable %to_data CallableDataKHR
             %main = OpFunction %void None %action  %entry = OpLabel
             OpExecuteCallableNV %zero %zero  OpReturn  OpFunctionEnd"
        ))
    };
    assert_same(&calling(0), &calling(0));
    assert_differs(&calling(0), &calling(1), "side effect 0");
}

#[test]
fn the_entry_points_of_a_module_share_one_budget() {
    let points: String =
        (0..100).map(|nth| format!("OpEntryPoint Vertex %main \"v{nth}\" %out\n")).collect();
    let module = module(&format!(
        "OpCapability Shader  OpMemoryModel Logical GLSL450  {points}  OpDecorate %out Location 0
         %void = OpTypeVoid  %action = OpTypeFunction %void  %bool = OpTypeBool  %int = OpTypeInt 32 0
         %zero = OpConstant %int 0  %one = OpConstant %int 1  %many = OpConstant %int 200
         %to_out = OpTypePointer Output %int  %out = OpVariable %to_out Output
         %main = OpFunction %void None %action  %entry = OpLabel  OpBranch %loop
         %loop = OpLabel  %i = OpPhi %int %zero %entry %next %loop  %next = OpIAdd %int %i %one
         %more = OpULessThan %bool %next %many
         OpLoopMerge %done %loop None  OpBranchConditional %more %loop %done
         %done = OpLabel  OpStore %out %i  OpReturn  OpFunctionEnd"
    ));
    let mut settings = Settings::default();
    settings.steps = 1_000_000;
    let report = compare(&module, &module, &settings);
    assert!(report.trials >= 100 && report.instructions_before < settings.steps / 2, "{report:?}");
}

#[test]
fn an_exported_input_stays_listed_as_long_as_an_import_is_called() {
    let shader = Shader {
        capabilities: "OpCapability Linkage",
        annotations: "OpDecorate %import LinkageAttributes \"import\" Import
                      OpDecorate %lent LinkageAttributes \"lent\" Export",
        globals: "%lent = OpVariable %to_input Input
                  %import = OpFunction %void None %signature  OpFunctionEnd",
        ..Shader::default()
    };
    let listing = Shader { interface: "%lent", ..shader };
    let (call, store) = ("%c = OpFunctionCall %void %import", "OpStore %out %a");
    assert_differs(&listing.running(call), &shader.running(call), "lists the exported variable");
    assert_same(&listing.running(&branching("%false", call, store)), &shader.running(store));
}
