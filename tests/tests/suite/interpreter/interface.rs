//! Inputs and results are known by their place in the interface.

use super::{assert_differs, assert_inconclusive, assert_same, branching, module, shader};
use spirv_opt_core::IrContext;
use spirv_opt_interp::{Settings, Verdict, compare, run_workgroup};

/// A stage with the input `%in` and the output `%out`, and a uniform block with `members`.
fn stage(model: &str, members: &[u32], body: &str) -> IrContext {
    let modes = match model {
        "Fragment" => {
            "OpExecutionMode %main OriginUpperLeft  OpExecutionMode %main PixelInterlockOrderedEXT"
        }
        _ => "OpExecutionMode %main InputPoints  OpExecutionMode %main OutputPoints",
    };
    let offsets = members
        .iter()
        .enumerate()
        .map(|(index, offset)| format!("OpMemberDecorate %Block {index} Offset {offset} "));
    module(&format!(
        "OpCapability Geometry  OpCapability Image1D  OpCapability FragmentShaderPixelInterlockEXT
         OpExtension \"SPV_EXT_fragment_shader_interlock\"  OpMemoryModel Logical GLSL450
         OpEntryPoint {model} %main \"main\" %in %out %uniform %texture %canvas
         {modes}
         OpDecorate %in Location 3  OpDecorate %out Location 1  OpDecorate %Block Block  {}
         OpDecorate %uniform Binding 0  OpDecorate %texture Binding 1  OpDecorate %canvas Binding 2
         %void = OpTypeVoid  %bool = OpTypeBool  %int = OpTypeInt 32 1  %float = OpTypeFloat 32
         %vec4 = OpTypeVector %float 4  %signature = OpTypeFunction %void
         %i0 = OpConstant %int 0  %i1 = OpConstant %int 1  %half = OpConstant %float 0.5
         %Block = OpTypeStruct {}
         %image = OpTypeImage %float 1D 0 0 0 1 Unknown  %sampled = OpTypeSampledImage %image
         %storage = OpTypeImage %float 1D 0 0 0 2 Rgba32f
         %to_in = OpTypePointer Input %vec4  %to_lane = OpTypePointer Input %float
         %to_out = OpTypePointer Output %vec4
         %to_block = OpTypePointer Uniform %Block  %to_member = OpTypePointer Uniform %vec4
         %to_sampled = OpTypePointer UniformConstant %sampled
         %to_storage = OpTypePointer UniformConstant %storage
         %in = OpVariable %to_in Input  %out = OpVariable %to_out Output
         %uniform = OpVariable %to_block Uniform
         %texture = OpVariable %to_sampled UniformConstant  %canvas = OpVariable %to_storage UniformConstant
         %main = OpFunction %void None %signature
         %entry = OpLabel
         %v = OpLoad %vec4 %in  %x = OpCompositeExtract %float %v 0  %y = OpCompositeExtract %float %v 1
         %t = OpLoad %sampled %texture  %c = OpLoad %storage %canvas
         {body}
         OpReturn
         OpFunctionEnd",
        offsets.collect::<String>(),
        "%vec4 ".repeat(members.len()),
    ))
}

fn fragment(body: &str) -> IrContext {
    stage("Fragment", &[0], body)
}

#[test]
fn a_member_is_known_by_its_offset() {
    let reading = |members, index| {
        let body = format!(
            "%p = OpAccessChain %to_member %uniform {index}  %r = OpLoad %vec4 %p  OpStore %out %r"
        );
        stage("Fragment", members, &body)
    };
    assert_same(&reading(&[0, 16], "%i1"), &reading(&[16], "%i0"));
    assert_differs(
        &reading(&[0, 16], "%i1"),
        &reading(&[0], "%i0"),
        "output location 1, component 0",
    );
}

#[test]
fn a_load_may_be_narrowed_and_an_overwritten_store_dropped() {
    let whole = fragment("OpStore %out %v  %r = OpVectorTimesScalar %vec4 %v %y  OpStore %out %r");
    let narrow = |lane| {
        fragment(&format!(
            "%p = OpAccessChain %to_lane %in {lane}  %s = OpLoad %float %p  %r = OpVectorTimesScalar %vec4 %v %s  OpStore %out %r"
        ))
    };
    assert_same(&whole, &narrow("%i1"));
    assert_differs(&whole, &narrow("%i0"), "output location 1");
}

#[test]
fn sampling_is_a_function_of_its_operands() {
    let sampling = |first: &str, second: &str| {
        fragment(&format!(
            "%p = OpImageSampleImplicitLod %vec4 %t {first}  %q = {second}  %r = OpFMul %vec4 %p %q  OpStore %out %r"
        ))
    };
    let twice = sampling("%x", "OpImageSampleImplicitLod %vec4 %t %x");
    assert_same(&twice, &sampling("%x", "OpCopyObject %vec4 %p"));
    assert_same(&twice, &sampling("%x ConstOffset %i0", "OpCopyObject %vec4 %p"));
    assert_differs(&twice, &sampling("%y", "OpCopyObject %vec4 %p"), "output");
    assert_differs(&twice, &sampling("%x ConstOffset %i1", "OpCopyObject %vec4 %p"), "output");
}

#[test]
fn a_storage_image_is_memory() {
    let write = "OpImageWrite %c %i0 %v";
    let read = |texel| format!("%r = OpImageRead %vec4 %c {texel}  OpStore %out %r");
    assert_differs(&fragment(write), &fragment(""), "binding 2, texel (0, 0, 0)");
    assert_same(&fragment(&format!("{write} {write}")), &fragment(write));
    let orders = |texel| {
        [format!("{write} {}", read(texel)), format!("{} {write}", read(texel))]
            .map(|it| fragment(&it))
    };
    let [before, after] = orders("%i0");
    assert_differs(&before, &after, "output");
    assert_same(&before, &fragment(&format!("{write}  OpStore %out %v")));
    let [before, after] = orders("%i1");
    assert_same(&before, &after);
}

#[test]
fn derivatives_need_the_whole_quad() {
    for value in ["OpDPdx %vec4 %v", "OpFwidth %vec4 %v", "OpImageSampleImplicitLod %vec4 %own %y"]
    {
        let value = format!("%own = OpLoad %sampled %texture  %r = {value}");
        let guarded = |outside: &str, inside: &str| {
            let rest = branching("%low", &format!("{inside}  OpStore %out %r"), "");
            fragment(&format!(
                "%low = OpFOrdLessThan %bool %x %half  %unused = OpImageSampleImplicitLod %vec4 %t %x  {outside}  {rest}"
            ))
        };
        assert_differs(&guarded(&value, ""), &guarded("", &value), "undefined after");
        assert_same(&guarded("", &value), &guarded(&value, ""));
    }
}

#[test]
fn an_image_is_used_in_the_block_that_loads_it() {
    let writing = |image| {
        fragment(&format!(
            "OpBranch %next  %next = OpLabel  %own = OpLoad %storage %canvas  OpImageWrite {image} %i0 %v"
        ))
    };
    assert_differs(&writing("%own"), &writing("%c"), "outside the block that loads it");
    assert_same(&writing("%c"), &writing("%own"));
}

#[test]
fn a_critical_section_may_grow_but_not_lose_an_access() {
    let (begin, end) = ("OpBeginInvocationInterlockEXT", "OpEndInvocationInterlockEXT");
    let (first, second) = ("OpImageWrite %c %i0 %v", "OpImageWrite %c %i1 %v");
    let both = fragment(&format!("{begin} {first} {second} {end}"));
    let one = fragment(&format!("{begin} {first} {end} {second}"));
    assert_same(&one, &both);
    assert_differs(&both, &one, "outside the critical section");
    let two = fragment(&format!("{begin} {first} {end} {begin} {second} {end}"));
    assert_same(&two, &both);
    assert_differs(&both, &two, "exactly one critical section");
}

#[test]
fn a_discard_is_observed_and_hides_the_outputs() {
    let discarding = |limit: &str, last_words: &str| {
        fragment(&format!(
            "%low = OpFOrdLessThan %bool %x {limit}  OpSelectionMerge %end None  OpBranchConditional %low %then %end
             %then = OpLabel  {last_words}  OpKill  %end = OpLabel  OpStore %out %v"
        ))
    };
    assert_same(&discarding("%half", "OpStore %out %v"), &discarding("%half", ""));
    assert_differs(&discarding("%half", ""), &discarding("%y", ""), "discarded");
}

#[test]
fn each_emitted_vertex_is_observed() {
    let geometry = |body| stage("Geometry", &[0], body);
    let both = geometry("OpStore %out %v  OpEmitVertex  OpStore %out %v  OpEmitVertex");
    assert_same(&both, &both);
    assert_differs(
        &both,
        &geometry("OpStore %out %v  OpEmitVertex  OpEmitVertex"),
        "at side effect 1",
    );
}

#[test]
fn a_barrier_orders_the_invocations() {
    let swapping = |barrier: &str| {
        shader(&format!(
            "%self = OpLoad %int %index  %other = OpBitwiseXor %int %self %i1  %value = OpIAdd %int %a %self
             %mine = OpAccessChain %to_shared %shared %self  OpStore %mine %value
             {barrier}
             %theirs = OpAccessChain %to_shared %shared %other  %seen = OpLoad %int %theirs
             %old = OpAtomicIAdd %int %out %i1 %i0 %seen"
        ))
    };
    let ordered = swapping("OpControlBarrier %i2 %i2 %i0");
    assert_eq!(run_workgroup(&ordered, &[10], 1).unwrap(), [Some(21)]);
    assert_eq!(run_workgroup(&swapping(""), &[10], 1).unwrap(), [None]);
    assert_differs(&ordered, &swapping(""), "number of side effects");
}

#[test]
fn specialization_constants_are_varied_on_request() {
    let (open, frozen) = (shader("OpStore %out %K"), shader("OpStore %out %i1"));
    assert_differs(&open, &frozen, "byte 0");
    let mut settings = Settings::default();
    settings.vary_spec_constants = false;
    assert_eq!(compare(&open, &frozen, &settings).verdict, Verdict::Same);
}

fn library(name: &str, body: &str) -> IrContext {
    module(&format!(
        "OpCapability Addresses  OpCapability Kernel  OpCapability Linkage  OpMemoryModel Physical64 OpenCL
         OpDecorate %f LinkageAttributes \"{name}\" Export
         %int = OpTypeInt 32 0  %pointer = OpTypePointer CrossWorkgroup %int
         %signature = OpTypeFunction %int %pointer %int
         %f = OpFunction %int None %signature  %p = OpFunctionParameter %pointer  %n = OpFunctionParameter %int
         %entry = OpLabel  %q = OpInBoundsPtrAccessChain %pointer %p %n  %old = OpLoad %int %q
         {body}
         OpFunctionEnd"
    ))
}

#[test]
fn exported_functions_get_arguments_and_are_matched_by_name() {
    const SWAP: &str = "OpStore %q %n  OpReturnValue %old";
    let swap = library("swap", SWAP);
    assert_same(&swap, &swap);
    assert_differs(&swap, &library("swap", "OpStore %q %n  OpReturnValue %n"), "returned value");
    assert_differs(&swap, &library("swap", "OpStore %p %n  OpReturnValue %old"), "argument 0");
    assert_differs(&swap, &library("other", SWAP), "missing");
    let recursive = library("swap", "%r = OpFunctionCall %int %f %q %n  OpReturnValue %r");
    assert_inconclusive(&recursive, &recursive, "recursive");
}

#[test]
fn the_report_counts_blocks_and_instructions() {
    let detour = shader(
        "OpSelectionMerge %end None  OpBranchConditional %false %never %end
         %never = OpLabel  OpBranch %end  %end = OpLabel  OpStore %out %a",
    );
    let report = compare(&detour, &shader("OpStore %out %a"), &Settings::quick());
    assert_eq!((report.blocks, report.blocks_executed, report.executed_after.len()), (3, 2, 1));
    let runs = 2 * u64::from(report.trials);
    assert_eq!((report.instructions_before, report.instructions_after), (13 * runs, 12 * runs));
    assert_eq!(
        report.to_string(),
        "no difference in 16 trials, which executed 2 of 3 blocks (66%)"
    );
}
