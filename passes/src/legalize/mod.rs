//! Passes that turn what a front end emits into what Vulkan allows.

mod computed_offsets;
mod dont_inline;
mod fix_func_call_param;
mod hlsl;
mod interlock;
mod interpolants;
mod multidim_arrays;

use crate::edit::storage_class::fix_storage_class;
use crate::flag::Flag;
use crate::pipeline::module;
use interpolants::fix_interpolants;
use multidim_arrays::flatten_descriptor_arrays;

pub(crate) const FLAGS: &[Flag] = &[
    Flag::preset(
        "--legalize-hlsl",
        "Turn what an HLSL front end emits into valid Vulkan SPIR-V.\n\n\
         Inlines and simplifies until no variable, struct or phi holds a resource, and fixes \
         storage classes. Unrolls loops and overrules DontInline where a texel offset or a resource \
         needs that. Implies --before-hlsl-legalization for the input.",
        &[
            ("legalize-hlsl:prepare", hlsl::prepare),
            ("legalize-hlsl:inline", hlsl::inline),
            ("legalize-hlsl:simplify", hlsl::simplify),
            ("legalize-hlsl:repair", hlsl::repair),
            ("legalize-hlsl:sweep", module::sweep),
        ],
    ).required(),
    Flag::new(
        "--fix-func-call-param",
        "Pass a variable to a function where a call passes an access chain.\n\n\
         The part is copied in before the call and back after it, so arguments no longer alias. \
         A module with physical addressing needs no copies, and stays as it is.",
        fix_func_call_param::run,
    )
    .changing_behavior(),
    Flag::new(
        "--fix-storage-class",
        "Give derived pointers the storage class and pointee type of their source.\n\n\
         HLSL output needs it after inlining. A valid module is left as it is.",
        |ctx| {
            fix_storage_class(ctx);
            Ok(())
        },
    ).required(),
    Flag::new(
        "--interpolate-fixup",
        "Make InterpolateAt instructions take the input itself, not a value loaded from it.",
        |ctx| {
            fix_interpolants(ctx);
            Ok(())
        },
    ).required(),
    Flag::new(
        "--invocation-interlock-placement",
        "Join the critical sections of a fragment shader into one that runs exactly once.",
        |ctx| {
            interlock::place_interlock(ctx);
            Ok(())
        },
    ),
    Flag::new(
        "--legalize-multidim-array",
        "Flatten arrays of arrays of descriptors to one dimension.\n\n\
         The elements keep their row-major order. Code must use them one at a time.",
        flatten_descriptor_arrays,
    ).required(),
];
