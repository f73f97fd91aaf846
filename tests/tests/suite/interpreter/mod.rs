//! The interpreter and the equivalence check.

mod declared;
mod events;
mod floats;
mod interface;
mod kernels;
mod lanes;
mod pipelines;
mod resources;
mod traps;
mod undefined;

use spirv_opt_core::IrContext;
use spirv_opt_interp::{Settings, Verdict, compare};

fn module(text: &str) -> IrContext {
    let ctx = IrContext::from_words(spirv_opt_text::assemble(text).unwrap()).unwrap();
    ctx.validate().unwrap();
    ctx
}

/// A compute shader that runs `body`. That has the integers `%a` and `%b` and the floats `%x` and
/// `%y` from binding 0, pointers `%out` and `%real_out` into binding 1, and the arrays `%local` and
/// `%shared` of two integers. `%K` is a specialization constant.
fn shader(body: &str) -> IrContext {
    Shader::default().running(body)
}

/// Additions to the module of [`shader`].
#[derive(Clone, Copy, Default)]
struct Shader<'a> {
    capabilities: &'a str,
    /// Execution modes and decorations.
    annotations: &'a str,
    /// Declarations. The variables among them are listed in `interface`.
    globals: &'a str,
    interface: &'a str,
    functions: &'a str,
    /// The size of the workgroup, if it is not 2.
    invocations: Option<u32>,
}

impl Shader<'_> {
    fn running(self, body: &str) -> IrContext {
        let Self { capabilities, annotations, globals, interface, functions, invocations } = self;
        let invocations = invocations.unwrap_or(2);
        let model = if capabilities.contains("PhysicalStorageBuffer") {
            "PhysicalStorageBuffer64"
        } else {
            "Logical"
        };
        let memory = if capabilities.contains("VulkanMemoryModel") { "Vulkan" } else { "GLSL450" };
        module(&format!(
            "OpCapability Shader  {capabilities}
         %glsl = OpExtInstImport \"GLSL.std.450\"
         OpMemoryModel {model} {memory}
         OpEntryPoint GLCompute %main \"main\" %src %dst %shared %index {interface}
         OpExecutionMode %main LocalSize {invocations} 1 1
         {annotations}
         OpDecorate %K SpecId 7  OpDecorate %index BuiltIn LocalInvocationIndex
         OpDecorate %Block Block
         OpMemberDecorate %Block 0 Offset 0  OpMemberDecorate %Block 1 Offset 4
         OpMemberDecorate %Block 2 Offset 8  OpMemberDecorate %Block 3 Offset 12
         OpDecorate %src DescriptorSet 0  OpDecorate %src Binding 0
         OpDecorate %dst DescriptorSet 0  OpDecorate %dst Binding 1
         %void = OpTypeVoid  %bool = OpTypeBool  %int = OpTypeInt 32 0  %float = OpTypeFloat 32
         %signature = OpTypeFunction %void
         %i0 = OpConstant %int 0  %i1 = OpConstant %int 1  %i2 = OpConstant %int 2
         %i3 = OpConstant %int 3  %i32 = OpConstant %int 32  %K = OpSpecConstant %int 1
         %f0 = OpConstant %float 0  %f1 = OpConstant %float 1  %f41 = OpConstant %float 41
         %f1_41 = OpConstant %float 0.024390243  %f2p24 = OpConstant %float 16777216
         %false = OpConstantFalse %bool  %undef = OpUndef %int
         %Block = OpTypeStruct %int %int %float %float  %pair = OpTypeArray %int %i2
         %to_block = OpTypePointer StorageBuffer %Block
         %to_int = OpTypePointer StorageBuffer %int  %to_float = OpTypePointer StorageBuffer %float
         %to_local_pair = OpTypePointer Function %pair  %to_local = OpTypePointer Function %int
         %to_shared_pair = OpTypePointer Workgroup %pair  %to_shared = OpTypePointer Workgroup %int
         %to_input = OpTypePointer Input %int
         %src = OpVariable %to_block StorageBuffer  %dst = OpVariable %to_block StorageBuffer
         %shared = OpVariable %to_shared_pair Workgroup  %index = OpVariable %to_input Input
         {globals}
         %main = OpFunction %void None %signature
         %entry = OpLabel
         %local = OpVariable %to_local_pair Function
         %a_at = OpAccessChain %to_int %src %i0  %a = OpLoad %int %a_at
         %b_at = OpAccessChain %to_int %src %i1  %b = OpLoad %int %b_at
         %x_at = OpAccessChain %to_float %src %i2  %x = OpLoad %float %x_at
         %y_at = OpAccessChain %to_float %src %i3  %y = OpLoad %float %y_at
         %out = OpAccessChain %to_int %dst %i0  %real_out = OpAccessChain %to_float %dst %i2
         {body}
         OpReturn
         OpFunctionEnd
         {functions}"
        ))
    }
}

/// `then` if `condition` holds, and `otherwise` if not.
fn branching(condition: &str, then: &str, otherwise: &str) -> String {
    format!(
        "OpSelectionMerge %end None  OpBranchConditional {condition} %then %else
         %then = OpLabel  {then}  OpBranch %end
         %else = OpLabel  {otherwise}  OpBranch %end
         %end = OpLabel"
    )
}

fn verdict(before: &IrContext, after: &IrContext) -> Verdict {
    compare(before, after, &Settings::default()).verdict
}

#[track_caller]
fn assert_same(before: &IrContext, after: &IrContext) {
    assert_eq!(verdict(before, after), Verdict::Same);
}

#[track_caller]
fn assert_differs(before: &IrContext, after: &IrContext, wanted: &str) {
    match verdict(before, after) {
        Verdict::Differs(it) => assert!(it.description.contains(wanted), "{it}"),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_inconclusive(before: &IrContext, after: &IrContext, wanted: &str) {
    match verdict(before, after) {
        Verdict::Inconclusive(reason) => assert!(reason.contains(wanted), "{reason}"),
        other => panic!("{other:?}"),
    }
}
