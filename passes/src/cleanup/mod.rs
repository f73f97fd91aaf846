//! Passes that tidy a module's declarations and leave its code alone.

mod flatten_decorations;
mod remove_duplicates;
mod strip_debug;
mod strip_nonsemantic;

use crate::Flag;
use crate::transform::dead_functions::remove_dead_functions;
use crate::transform::duplicates::unify_constants;
use crate::transform::interfaces::remove_unused_interface_variables;
use crate::transform::unused_globals::remove_unused_globals;
use spirv_opt_core::Op;

pub(crate) const FLAGS: &[Flag] = &[
    Flag::new("--compact-ids", "Number the ids from 1, in order of first appearance.", |ctx| {
        ctx.compact_ids();
        Ok(())
    })
    .seeing_location_markers(),
    Flag::new(
        "--eliminate-dead-const",
        "Remove constants that nothing uses.\n\n\
         Specialization constants count too, unless --preserve-spec-constants is given. The \
         constant that sets the workgroup size stays.",
        |ctx| {
            remove_unused_globals(ctx, |op| op.is_constant() || op.is_spec_constant());
            Ok(())
        },
    ),
    Flag::new(
        "--eliminate-dead-functions",
        "Remove functions that no entry point or export can reach.",
        |ctx| {
            remove_dead_functions(ctx);
            Ok(())
        },
    ),
    Flag::new(
        "--eliminate-dead-variables",
        "Remove module-scope variables that nothing uses.\n\n\
         A variable stays if it is exported or an entry point lists it.",
        |ctx| {
            remove_unused_globals(ctx, Op::is_variable);
            Ok(())
        },
    ),
    Flag::new(
        "--flatten-decorations",
        "Replace decoration groups with decorations on each target.",
        flatten_decorations::run,
    ),
    Flag::new(
        "--remove-duplicates",
        "Remove repeated capabilities, extensions, imports, types and decorations.\n\n\
         Types whose decorations differ stay apart. Structs that differ only in their names are \
         merged, unless --preserve-reflection is given.",
        remove_duplicates::run,
    ),
    Flag::new(
        "--remove-unused-interface-variables",
        "Make each entry point list only the variables that it uses.\n\n\
         The stage may then no longer match its neighbors in the pipeline.",
        |ctx| {
            remove_unused_interface_variables(ctx);
            Ok(())
        },
    )
    .changing_behavior(),
    Flag::new(
        "--strip-debug",
        "Remove names, source text, line numbers and debug info.",
        strip_debug::run,
    )
    .seeing_location_markers(),
    Flag::new(
        "--strip-nonsemantic",
        "Remove NonSemantic instructions and HLSL reflection decorations.\n\n\
         That includes DebugPrintf calls and NonSemantic.Shader.DebugInfo.",
        strip_nonsemantic::run,
    )
    .seeing_location_markers(),
    Flag::new("--strip-reflect", "The older name of --strip-nonsemantic.", strip_nonsemantic::run)
        .seeing_location_markers(),
    Flag::new(
        "--unify-const",
        "Merge constants that have the same type, value and decorations.",
        |ctx| {
            unify_constants(ctx);
            Ok(())
        },
    ),
];
