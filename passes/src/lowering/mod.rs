//! Passes that adapt code to a device, driver or memory model.

mod amd;
mod memory_model;
mod precision;
mod reconvergence;
mod replace_invalid_opcode;
mod robust_access;
mod spread_volatile;
mod strength_reduction;
mod unreachable_in_loops;
mod untyped_pointers;

use crate::flag::{Argument, Flag};

pub(crate) const FLAGS: &[Flag] = &[
    Flag::new(
        "--amd-ext-to-khr",
        "Replace AMD extension instructions with core and KHR ones.\n\n\
         Covers SPV_AMD_shader_ballot, SPV_AMD_gcn_shader and SPV_AMD_shader_trinary_minmax. A \
         module that needs subgroup operations for it is raised to SPIR-V 1.3. \
         SPV_AMD_shader_ballot stays declared if an instruction still needs the Groups capability.",
        amd::run,
    )
    .changing_behavior(),
    Flag::new(
        "--convert-relaxed-to-half",
        "Compute RelaxedPrecision arithmetic in 16-bit floats.\n\n\
         Variables and interfaces keep their types, and every RelaxedPrecision decoration is \
         removed. It needs fewest conversions once local variables are promoted, as after -O.",
        precision::to_half::run,
    )
    .changing_behavior(),
    Flag::new(
        "--convert-to-untyped",
        "Use untyped pointers for buffers, push constants and explicitly laid out workgroup memory.\n\n\
         The result needs SPV_KHR_untyped_pointers, and BufferBlock variables move to the \
         StorageBuffer class. A module that subtracts such pointers, or loads or stores \
         NV cooperative types through them, is refused. A warning names each matrix that is indexed \
         through a pointer that no access chain leads to from its struct, such as a parameter.",
        untyped_pointers::run,
    ),
    Flag::new(
        "--graphics-robust-access",
        "Clamp every index into an array, vector or matrix to its bounds.\n\n\
         Indices count as signed. A runtime array must have one element or more, and image \
         coordinates are not clamped. A module with buffer addresses, variable or untyped pointers \
         or runtime descriptor arrays is refused.",
        robust_access::run,
    )
    .changing_behavior(),
    Flag::with_argument(
        "--modify-maximal-reconvergence",
        Argument::Required("add|remove"),
        "Add the MaximallyReconvergesKHR mode to every entry point, or remove it.\n\n\
         A module that traces rays, or whose control flow the mode does not allow, is refused.",
        reconvergence::parse,
    )
    .changing_behavior(),
    Flag::new(
        "--relax-float-ops",
        "Mark every operation on 32-bit floats RelaxedPrecision.\n\n\
         Variables, parameters and types are not marked.",
        precision::relax::run,
    )
    .changing_behavior(),
    Flag::new(
        "--replace-invalid-opcode",
        "Remove the instructions that a shader's stage does not have, with a warning.\n\n\
         These are derivatives and implicit-LOD sampling, whose results become the bits \
         0xDEADBEEF, and control barriers before SPIR-V 1.3.",
        replace_invalid_opcode::run,
    )
    .changing_behavior(),
    Flag::new(
        "--spread-volatile-semantics",
        "Make reads volatile for the built-ins that can change during an invocation.\n\n\
         These are the subgroup, warp and SM built-ins in ray tracing, RayTmaxKHR in intersection \
         shaders, and HelperInvocation from SPIR-V 1.6 on.",
        spread_volatile::run,
    ),
    Flag::new(
        "--strength-reduction",
        "Turn integer multiplications by a power of two into shifts.",
        strength_reduction::run,
    ),
    Flag::new(
        "--upgrade-memory-model",
        "Move a module from the GLSL450 memory model to the Vulkan memory model.\n\n\
         Coherent and Volatile decorations become operands of each access, and Device scope \
         becomes QueueFamily. A module older than SPIR-V 1.3 is refused.",
        memory_model::run,
    )
    .changing_behavior(),
    Flag::new(
        "--workaround-1209",
        "Turn OpUnreachable inside a loop into a break, for drivers that miscompile it.",
        unreachable_in_loops::run,
    ),
];
