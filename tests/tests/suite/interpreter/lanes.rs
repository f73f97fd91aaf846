//! Operations that see which invocations of a subgroup are active.

use super::{Shader, assert_differs, assert_inconclusive, assert_same, branching};
use spirv_opt_core::IrContext;
use spirv_opt_interp::run_workgroup;
use spirv_opt_rs::Optimizer;

/// Four lanes. Each has its number in `%self`, and its own word of binding 1 at `%mine`.
const LANES: Shader<'static> = Shader {
    capabilities: "OpCapability GroupNonUniformArithmetic  OpCapability GroupNonUniformBallot
                   OpCapability GroupNonUniformShuffle  OpCapability ShaderNonUniform",
    annotations: "OpDecorate %words ArrayStride 4  OpDecorate %Words Block  OpMemberDecorate %Words 0 Offset 0
                  OpDecorate %each DescriptorSet 0  OpDecorate %each Binding 1
                  OpDecorate %many DescriptorSet 0  OpDecorate %many Binding 2",
    globals: "%words = OpTypeRuntimeArray %int  %Words = OpTypeStruct %words
              %to_words = OpTypePointer StorageBuffer %Words  %each = OpVariable %to_words StorageBuffer
              %Blocks = OpTypeArray %Block %i32  %to_blocks = OpTypePointer StorageBuffer %Blocks
              %many = OpVariable %to_blocks StorageBuffer",
    interface: "%each %many",
    functions: "",
    invocations: Some(4),
};

const PROLOGUE: &str = "%self = OpLoad %int %index  %mine = OpAccessChain %to_int %each %i0 %self
                        %bit = OpBitwiseAnd %int %self %i1  %odd = OpIEqual %bool %bit %i1";
const SUM: &str = "%sum = OpGroupNonUniformIAdd %int %i3 Reduce %self";
const KEEP: &str = "OpStore %mine %sum";

fn lanes(body: &str) -> IrContext {
    LANES.running(&format!("{PROLOGUE}  {body}"))
}

fn decorated(decoration: &str, body: &str) -> IrContext {
    let annotations = &format!("{}  OpDecorate {decoration}", LANES.annotations);
    Shader { annotations, ..LANES }.running(&format!("{PROLOGUE}  {body}"))
}

fn words(module: &IrContext) -> Vec<Option<u32>> {
    run_workgroup(module, &[], 4).unwrap()
}

/// Each lane leaves in the iteration `%n` that equals its `%bit`, by way of `leaving`.
fn leaving_in_turn(leaving: &str, after: &str) -> String {
    format!(
        "OpBranch %loop
         %loop = OpLabel  %n = OpPhi %int %i0 %entry %next %again
         OpLoopMerge %done %again None  OpBranch %test
         %test = OpLabel  %leaves = OpIEqual %bool %n %bit
         OpSelectionMerge %leave None  OpBranchConditional %leaves %leave %again
         %leave = OpLabel  {leaving}  OpBranch %done
         %again = OpLabel  %next = OpIAdd %int %n %i1  OpBranch %loop
         %done = OpLabel  {after}"
    )
}

#[test]
fn a_reduction_takes_in_the_active_lanes() {
    let inside = lanes(&branching("%odd", &format!("{SUM} {KEEP}"), ""));
    let before = lanes(&format!("{SUM} {}", branching("%odd", KEEP, "")));
    let after = lanes(&format!("{} {SUM} {KEEP}", branching("%odd", "", "")));
    assert_eq!(words(&inside), [0, 4, 0, 4].map(Some));
    assert_eq!(words(&before), [0, 6, 0, 6].map(Some));
    assert_eq!(words(&after), [6; 4].map(Some));
    assert_differs(&before, &inside, "binding 1, byte 4");
}

#[test]
fn lanes_that_leave_a_loop_in_different_iterations_meet_only_after_it() {
    let summing = format!("{SUM} {KEEP}");
    assert_eq!(words(&lanes(&leaving_in_turn(&summing, ""))), [2, 4, 2, 4].map(Some));
    assert_eq!(words(&lanes(&leaving_in_turn("", &summing))), [6; 4].map(Some));
}

#[test]
fn calls_from_different_places_do_not_meet() {
    let functions = "%count = OpFunction %void None %signature  %start = OpLabel
         %me = OpLoad %int %index  %total = OpGroupNonUniformIAdd %int %i3 InclusiveScan %i1
         %at = OpAccessChain %to_int %each %i0 %me  OpStore %at %total  OpReturn  OpFunctionEnd";
    let calls =
        branching("%odd", "%c1 = OpFunctionCall %void %count", "%c2 = OpFunctionCall %void %count");
    let module = Shader { functions, ..LANES }.running(&format!("{PROLOGUE} {calls}"));
    assert_eq!(words(&module), [1, 1, 2, 2].map(Some));
}

#[test]
fn the_value_of_an_inactive_lane_is_undefined() {
    let reading = |source| {
        let read = format!("%sum = OpGroupNonUniformShuffle %int %i3 %self {source}  {KEEP}");
        words(&lanes(&branching("%odd", &read, "")))[1]
    };
    assert_eq!([reading("%i3"), reading("%i2")], [Some(3), None]);
}

#[test]
fn an_access_may_not_leave_its_waterfall_loop() {
    let access = "%p = OpAccessChain %to_int %many %n %i0  %sum = OpLoad %int %p";
    let inside = lanes(&leaving_in_turn(access, KEEP));
    let sunk = leaving_in_turn("", &format!("{access} {KEEP}"));
    assert_differs(&inside, &lanes(&sunk), "without NonUniform");
    let marked = decorated("%p NonUniform", &sunk);
    assert_same(&inside, &marked);
    assert_differs(&marked, &decorated("%n NonUniform", &sunk), "loses its NonUniform");
}

#[test]
fn a_uniform_value_may_not_leave_the_branch_that_makes_it_so() {
    let value = "%sum = OpIAdd %int %bit %a";
    let inside = decorated("%sum Uniform", &branching("%odd", &format!("{value} {KEEP}"), ""));
    let hoisted = format!("{value} {}", branching("%odd", KEEP, ""));
    assert_differs(&inside, &decorated("%sum Uniform", &hoisted), "Uniform value");
    assert_same(&inside, &lanes(&hoisted));
}

#[test]
fn code_that_both_arms_share_may_be_hoisted() {
    let load = |name: &str| {
        format!(
            "%{name}_at = OpAccessChain %to_int %many %i1 %i0  %{name} = OpLoad %int %{name}_at"
        )
    };
    let arms = |first: &str, second: &str| {
        [
            format!("%r = OpIAdd %int {first} %b  OpStore %mine %r"),
            format!("OpStore %mine {second}"),
        ]
    };
    let [then, otherwise] = arms("%p", "%q");
    let twice =
        branching("%odd", &format!("{} {then}", load("p")), &format!("{} {otherwise}", load("q")));
    let [then, otherwise] = arms("%p", "%p");
    let once = format!("{} {}", load("p"), branching("%odd", &then, &otherwise));
    assert_same(&lanes(&twice), &lanes(&once));
}

#[test]
fn removing_an_unused_operation_may_change_who_wins_a_race() {
    let racing = |between: &str| {
        lanes(&format!(
            "%old = OpLoad %int %out  {between}  %new = OpIAdd %int %old %i1  OpStore %out %new"
        ))
    };
    assert_inconclusive(&racing(SUM), &racing(""), "race");
    assert_same(&racing(SUM), &racing(SUM));
}

#[test]
fn a_load_that_is_reused_or_a_call_to_an_import_may_be_part_of_a_race() {
    let adding = |load: &str, value: &str| {
        lanes(&format!(
            "%old = OpLoad %int %out  {SUM}  {load}  %new = OpIAdd %int {value} %sum  OpStore %out %new"
        ))
    };
    let reloading = adding("%again = OpLoad %int %out", "%again");
    assert_inconclusive(&reloading, &adding("", "%old"), "race");

    let library = Shader {
        capabilities: &format!("{}  OpCapability Linkage", LANES.capabilities),
        annotations: &format!(
            "{}  OpDecorate %import LinkageAttributes \"import\" Import
             OpDecorate %lent LinkageAttributes \"lent\" Export",
            LANES.annotations
        ),
        globals: &format!(
            "{}  %lent = OpVariable %to_shared Workgroup
             %import = OpFunction %void None %signature  OpFunctionEnd",
            LANES.globals
        ),
        interface: "%each %many %lent",
        ..LANES
    };
    let calling = |between: &str| {
        library.running(&format!(
            "{PROLOGUE}  %c = OpFunctionCall %void %import  {between}
             %left = OpLoad %int %lent  OpStore %mine %left"
        ))
    };
    // Where the import happens to write the same in every lane, the two agree.
    assert_same(&calling(SUM), &calling(""));
}

#[test]
fn the_stride_of_a_cooperative_load_is_in_bytes_if_its_pointer_is_untyped() {
    let typed = Shader {
        capabilities: &format!(
            "{}  OpCapability VulkanMemoryModel  OpCapability CooperativeMatrixKHR
             OpExtension \"SPV_KHR_cooperative_matrix\"",
            LANES.capabilities
        ),
        globals: &format!(
            "{}  %Matrix = OpTypeCooperativeMatrixKHR %int %i3 %i32 %i32 %i2",
            LANES.globals
        ),
        ..LANES
    }
    .running(&format!(
        "{PROLOGUE}  %rows = OpAccessChain %to_int %each %i0 %i32
         %m = OpCooperativeMatrixLoadKHR %Matrix %rows %i0 %i32
         %sum = OpCompositeExtract %int %m 0  {KEEP}"
    ));
    let mut untyped = typed.clone();
    Optimizer::new().with_flags(["--convert-to-untyped"]).unwrap().run(&mut untyped).unwrap();
    assert_same(&typed, &untyped);
}

#[test]
fn cooperative_arithmetic_needs_every_lane() {
    let capabilities = &format!(
        "{} OpCapability CooperativeMatrixKHR  OpExtension \"SPV_KHR_cooperative_matrix\"",
        LANES.capabilities
    );
    let globals =
        &format!("{} %Matrix = OpTypeCooperativeMatrixKHR %int %i3 %i32 %i32 %i2", LANES.globals);
    let module = |outside: &str, inside: &str| {
        let part = format!("{inside}  %sum = OpCompositeExtract %int %square 0  {KEEP}");
        Shader { capabilities, globals, ..LANES }.running(&format!(
            "{PROLOGUE}  %m = OpCompositeConstruct %Matrix %a  {outside}  {}",
            branching("%odd", &part, "")
        ))
    };
    let square = "%square = OpIMul %Matrix %m %m";
    assert_differs(&module(square, ""), &module("", square), "cooperative matrix");
    assert_same(&module(square, ""), &module(square, ""));
}

#[test]
fn the_zeroing_of_shared_memory_may_be_spread_over_the_invocations() {
    let shader = Shader { globals: "%zeros = OpConstantNull %pair", ..Shader::default() };
    let zeroing = |zeroing: &str| {
        shader.running(&format!(
            "%self = OpLoad %int %index  %slot = OpAccessChain %to_shared %shared %self
             %first = OpIEqual %bool %self %i0  {zeroing}  OpControlBarrier %i2 %i2 %i0
             %other = OpBitwiseXor %int %self %i1  %theirs = OpAccessChain %to_shared %shared %other
             %seen = OpLoad %int %theirs  %old = OpAtomicIAdd %int %out %i1 %i0 %seen"
        ))
    };
    let by_one = zeroing(&branching("%first", "OpStore %shared %zeros", ""));
    assert_same(&by_one, &zeroing("OpStore %slot %i0"));
    assert_differs(
        &by_one,
        &zeroing(&branching("%first", "OpStore %slot %i0", "")),
        "undefined after",
    );
}

#[test]
fn each_lane_has_its_own_copy_of_a_linked_private_variable() {
    let writing = |value: &str| {
        super::module(&format!(
            "OpCapability Shader  OpCapability Linkage  OpCapability GroupNonUniform
             OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main \"main\" %index %own %out
             OpExecutionMode %main LocalSize 4 1 1  OpDecorate %index BuiltIn LocalInvocationIndex
             OpDecorate %own LinkageAttributes \"own\" Export  OpDecorate %words ArrayStride 4
             OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
             OpDecorate %out DescriptorSet 0  OpDecorate %out Binding 0
             %void = OpTypeVoid  %action = OpTypeFunction %void  %bool = OpTypeBool
             %uint = OpTypeInt 32 0  %u0 = OpConstant %uint 0  %u3 = OpConstant %uint 3
             %words = OpTypeRuntimeArray %uint  %block = OpTypeStruct %words
             %to_block = OpTypePointer StorageBuffer %block  %to_word = OpTypePointer StorageBuffer %uint
             %input = OpTypePointer Input %uint  %private = OpTypePointer Private %uint
             %index = OpVariable %input Input  %own = OpVariable %private Private
             %out = OpVariable %to_block StorageBuffer
             %main = OpFunction %void None %action  %entry = OpLabel
             %lane = OpLoad %uint %index  %first = OpLoad %uint %own  OpStore %own %lane
             %elected = OpGroupNonUniformElect %bool %u3  %back = OpLoad %uint %own
             %word = OpAccessChain %to_word %out %u0 %lane  OpStore %word {value}  OpReturn  OpFunctionEnd"
        ))
    };
    assert_same(&writing("%back"), &writing("%lane"));
    assert_differs(&writing("%first"), &writing("%u0"), "binding 0");
}
