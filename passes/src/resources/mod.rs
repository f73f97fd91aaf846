//! Passes that reshape descriptors and bindings.

mod binding;
mod binding_conflicts;
mod combine_samplers;
mod split_combined_samplers;
mod split_descriptors;
mod struct_packing;
mod switch_descriptor_set;
mod variable_indices;

use crate::flag::{Argument, Flag};
use split_descriptors::Splitting;

pub(crate) const FLAGS: &[Flag] = &[
    Flag::with_argument(
        "--convert-to-sampled-image",
        Argument::Required("\"SET:BINDING ...\""),
        "Turn the images at these bindings into combined image samplers.\n\n\
         A sampler at the same binding is merged into the image.",
        combine_samplers::parse,
    )
    .changing_behavior(),
    Flag::new(
        "--descriptor-array-scalar-replacement",
        "Like --descriptor-scalar-replacement, for arrays only.",
        |ctx| split_descriptors::run(ctx, Splitting::Arrays),
    )
    .changing_behavior(),
    Flag::new(
        "--descriptor-composite-scalar-replacement",
        "Like --descriptor-scalar-replacement, for structs and arrays of structs only.",
        |ctx| split_descriptors::run(ctx, Splitting::Structs),
    )
    .changing_behavior(),
    Flag::new(
        "--descriptor-scalar-replacement",
        "Split arrays and structs of descriptors into one variable for each.\n\n\
         The parts take consecutive bindings in the same set, starting at that of the whole. Unused \
         parts get no variable, unless --preserve-bindings is given. Every index must be constant.",
        |ctx| split_descriptors::run(ctx, Splitting::Both),
    )
    .changing_behavior(),
    Flag::new(
        "--replace-desc-array-access-using-var-index",
        "Replace each variable index into an array of descriptors with a switch.\n\n\
         An index out of range reads zero and writes nothing. Sampling moves into the cases, so \
         implicit derivatives hold only where a whole quad has the same index.",
        variable_indices::run,
    ),
    Flag::new(
        "--resolve-binding-conflicts",
        "Raise binding numbers until no entry point uses two resources at one binding.\n\n\
         Of an image and a sampler, the sampler moves. Higher bindings move up to make room.",
        binding_conflicts::run,
    )
    .changing_behavior(),
    Flag::new(
        "--split-combined-image-sampler",
        "Split each combined image sampler into an image and a sampler.\n\n\
         Both keep its binding; --resolve-binding-conflicts can then part them. Function \
         parameters are split too. A texel buffer has no sampler, and stays as it is.",
        split_combined_samplers::run,
    )
    .changing_behavior(),
    Flag::with_argument(
        "--struct-packing",
        Argument::Required("NAME:RULE"),
        "Recompute the member offsets of the struct NAME by a packing rule.\n\n\
         RULE is std140, std430, scalar or hlslCbuffer; std140EnhancedLayout, std430EnhancedLayout, \
         scalarEnhancedLayout and hlslCbufferPackOffset mean the same. Strides, and the offsets \
         within nested structs, stay as they are.",
        struct_packing::parse,
    )
    .changing_behavior(),
    Flag::with_argument(
        "--switch-descriptorset",
        Argument::Required(switch_descriptor_set::ARGUMENT),
        "Move the resources of descriptor set FROM to set TO.",
        switch_descriptor_set::parse,
    )
    .changing_behavior(),
];
