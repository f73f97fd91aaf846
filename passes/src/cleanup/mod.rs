//! Passes that tidy a module's declarations and leave its code alone.

mod canonicalize_ids;
mod compact_ids;
mod eliminate_dead_variables;
mod flatten_decorations;
mod remove_dont_inline;
mod remove_duplicates;
mod strip_debug;
mod strip_nonsemantic;
mod trim_capabilities;

use crate::edit::duplicates::unify_constants;
use crate::edit::forward_references::fix_ext_inst_opcodes;
use crate::edit::interfaces::remove_unused_interface_variables;
use crate::engine::dead::{remove_dead_functions, remove_unused_globals};
use crate::flag::Flag;
use compact_ids::CompactIds;
use eliminate_dead_variables::EliminateDeadVariables;
use flatten_decorations::FlattenDecorations;

pub(crate) const FLAGS: &[Flag] = &[
    Flag::new(
        "--canonicalize-ids",
        "Number the ids by content, so that similar modules compress well together.\n\n\
         Run it after other passes, but before --strip-debug, since it draws on names. It raises \
         the id bound.",
        canonicalize_ids::run,
    )
    .seeing_location_markers(),
    Flag::of::<CompactIds>("--compact-ids", "Number the ids from 1, in order of first appearance."),
    Flag::new(
        "--eliminate-dead-const",
        "Remove constants that nothing uses.\n\n\
         Specialization constants count too, unless --preserve-spec-constants is given. A \
         constant that overrides the workgroup size stays.",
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
    Flag::of::<EliminateDeadVariables>(
        "--eliminate-dead-variables",
        "Remove module-scope variables that nothing uses.\n\n\
         A variable stays if it is exported or an entry point lists it.",
    ),
    Flag::new(
        "--fix-opextinst-opcodes",
        "Use OpExtInstWithForwardRefsKHR for just those NonSemantic instructions that refer forward.",
        |ctx| {
            fix_ext_inst_opcodes(ctx);
            Ok(())
        },
    ),
    Flag::of::<FlattenDecorations>(
        "--flatten-decorations",
        "Replace decoration groups with decorations on each target.",
    ),
    Flag::new(
        "--remove-dont-inline",
        "Clear the DontInline hint of every function.",
        remove_dont_inline::run,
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
        "--trim-capabilities",
        "Remove capabilities and extensions that the module does not need.\n\n\
         One that cannot be proved unused stays. A declared type counts as a use, so run it after \
         dead code is gone. Float16, Int16 and Int8 go where such numbers are only loaded, stored and \
         converted, and a declared storage capability covers that.",
        trim_capabilities::run,
    ),
    Flag::new(
        "--unify-const",
        "Merge constants that have the same type, value and decorations.\n\n\
         Specialization constants are merged if they also have the same SpecId.",
        |ctx| {
            unify_constants(ctx);
            Ok(())
        },
    ),
];
