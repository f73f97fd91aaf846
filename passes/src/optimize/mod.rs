//! The presets, and the single flags that run one of their engines.

mod code_sink;
mod single;

use crate::engine::dead::eliminate_dead_members;
use crate::flag::{Argument, Flag};
use crate::pipeline::{module, size};

pub(crate) const FLAGS: &[Flag] = &[
    Flag::preset(
        "-O",
        "Optimize for speed.\n\n\
         Inlines every function that is not marked DontInline and unrolls the loops marked Unroll, \
         within a growth budget. Then builds SSA, simplifies, and removes dead code and declarations.",
        &[
            ("O:prepare", module::prepare),
            ("O:inline", module::inline_for_speed),
            ("O:simplify", module::simplify_for_speed),
            ("O:sweep", module::sweep),
        ],
    ),
    Flag::preset(
        "-Os",
        "Optimize for size.\n\n\
         Like -O, but inlines and unrolls only where that shrinks the module or Vulkan needs it. \
         Also merges identical functions and removes unused parameters and struct members. A legal \
         module never grows.",
        &[("Os", size::optimize_for_size)],
    ),
    Flag::new(
        "--inline-entry-points-exhaustive",
        "Inline every call that an entry point or export can reach.\n\n\
         Functions that are recursive or marked DontInline stay calls.",
        single::inline_all,
    ),
    Flag::new(
        "--inline-entry-points-opaque",
        "Inline the calls that pass or return images, samplers or other handles.",
        single::inline_opaque,
    ),
    Flag::new("--merge-return", "Give each function a single return.", single::merge_return),
    Flag::new(
        "--wrap-opkill",
        "Move OpKill and its kin into functions of their own where a continue construct can reach them.",
        single::wrap_kill,
    ),
    Flag::new(
        "--private-to-local",
        "Turn a Private variable into a local of the function that uses it.\n\n\
         Not done where a value could carry over from one call to the next.",
        single::private_to_local,
    ),
    Flag::with_argument(
        "--scalar-replacement",
        Argument::Optional("N"),
        "Split local structs and arrays into one variable for each part.\n\n\
         Those with more than N parts stay whole. N is 100 by default, and 0 means no limit.",
        single::scalar_replacement,
    ),
    Flag::new(
        "--convert-local-access-chains",
        "Replace accesses to parts of local variables with whole accesses, extracts and inserts.",
        single::convert_access_chains,
    ),
    Flag::new(
        "--eliminate-local-single-block",
        "Replace loads with the value just stored or loaded, and remove overwritten stores.",
        single::forward_stores,
    ),
    Flag::new(
        "--eliminate-local-single-store",
        "Replace the local variables that are stored once with their value.",
        single::promote_single_stores,
    ),
    Flag::new(
        "--eliminate-local-multi-store",
        "The same as --ssa-rewrite.",
        single::rewrite_to_ssa,
    ),
    Flag::new(
        "--ssa-rewrite",
        "Replace the local variables that are only loaded and stored with values and phis.",
        single::rewrite_to_ssa,
    ),
    Flag::new(
        "--ccp",
        "Propagate constants through instructions, phis and branches, then remove dead code.",
        single::propagate_constants,
    ),
    Flag::new(
        "--simplify-instructions",
        "Fold constants, and apply the algebraic and composite rules.",
        single::simplify_instructions,
    ),
    Flag::new(
        "--eliminate-insert-extract",
        "The same as --simplify-instructions.",
        single::simplify_instructions,
    ),
    Flag::new(
        "--redundancy-elimination",
        "Reuse values that were already computed or loaded on every path.",
        single::remove_redundancy,
    ),
    Flag::new(
        "--local-redundancy-elimination",
        "Reuse values that were already computed or loaded in the same block.",
        single::remove_local_redundancy,
    ),
    Flag::new(
        "--eliminate-dead-code-aggressive",
        "Remove the code, control flow, functions and declarations that no result depends on.",
        single::remove_dead,
    ),
    Flag::new(
        "--eliminate-dead-branches",
        "Fold branches on constants, and remove the code and constructs that this leaves unused.",
        single::remove_dead_branches,
    ),
    Flag::new("--cfg-cleanup", "Remove unreachable blocks.", single::clean_up_cfg),
    Flag::new(
        "--merge-blocks",
        "Join blocks that always run one after the other.",
        single::join_blocks,
    ),
    Flag::new(
        "--if-conversion",
        "Replace the phis after an if with OpSelect, and the if itself where its arms are short.",
        single::convert_if,
    ),
    Flag::new(
        "--vector-dce",
        "Stop computing the components of vectors and other composites that are never read.",
        single::remove_dead_components,
    ),
    Flag::new(
        "--eliminate-dead-inserts",
        "The same as --vector-dce.",
        single::remove_dead_components,
    ),
    Flag::new(
        "--copy-propagate-arrays",
        "Read a local array or struct from the read-only memory or constant that it is a copy of.",
        single::propagate_arrays,
    ),
    Flag::new(
        "--combine-access-chains",
        "Merge an access chain with the one that it starts from.",
        single::combine_access_chains,
    ),
    Flag::with_argument(
        "--reduce-load-size",
        Argument::Optional("SHARE"),
        "Load only the parts of a struct or array that are used.\n\n\
         Done where less than SHARE of its parts are, which is 0.9 by default.",
        single::reduce_load_size,
    ),
    Flag::new(
        "--loop-unroll",
        "Fully unroll the loops marked Unroll that have a constant trip count.",
        single::unroll,
    ),
    Flag::new(
        "--fold-spec-const-op-composite",
        "Turn the specialization constants that depend only on ordinary constants into constants.",
        single::fold_specialization,
    ),
    Flag::new(
        "--code-sink",
        "Move access chains and loads of read-only memory down to their uses.\n\n\
         Nothing moves into a loop.",
        code_sink::run,
    ),
    Flag::new(
        "--eliminate-dead-members",
        "Remove the struct members that nothing selects.\n\n\
         The others keep their offsets. Stage inputs and outputs and storage buffers stay whole, \
         and with --preserve-reflection so do uniform buffers and push constants.",
        |ctx| {
            eliminate_dead_members(ctx);
            Ok(())
        },
    ),
];
