//! Passes that fix specialization constants.

mod freeze;
mod set_defaults;
mod values;
mod variants;

pub use variants::Variants;

use crate::flag::{Argument, Flag};

pub(crate) const FLAGS: &[Flag] = &[
    Flag::with_argument(
        "--freeze-spec-const",
        Argument::Optional("ID,..."),
        "Turn specialization constants into ordinary constants with their default values.\n\n\
         With a list of SpecIds, the others stay open, and an ID that the module lacks gives a \
         warning. Follow it with --fold-spec-const-op-composite to do the same for the constants \
         computed from them.",
        freeze::parse,
    )
    .changing_behavior(),
    Flag::with_argument(
        "--set-spec-const-default-value",
        Argument::Required("\"ID:VALUE ...\""),
        "Change the default values of specialization constants.\n\n\
         ID is a SpecId. VALUE is a number as in assembly, or for a boolean true, false, 1 or 0. \
         It may also be bits, as !WORD or !LOW!HIGH. \
         An ID that the module lacks, or a VALUE that its type cannot hold, gives a warning and \
         changes nothing.",
        set_defaults::parse,
    )
    .changing_behavior(),
    Flag::preset_with_argument(
"--specialize",
        Argument::Required("ID=VALUE,..."),
        "Fix every specialization constant, and optimize the result.\n\n\
         This is -O without the unrolling that makes code larger. \
         ID is a SpecId, and VALUE is as for --set-spec-const-default-value. The constants that are \
         not listed get their defaults. An ID that the module lacks, or a VALUE that its type cannot \
         hold, is an error.",
        variants::parse,
    )
    .changing_behavior(),
];
