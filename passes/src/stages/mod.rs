//! The interfaces between the stages of a graphics pipeline: linking all the stages, and passes that
//! do a part of that to one.

mod access;
mod constants;
mod dead_components;
mod dead_output_stores;
mod dead_outputs;
mod interface;
mod link;
mod live_inputs;
mod split_variables;

pub use link::Pipeline;
pub use live_inputs::LiveInputs;

use crate::flag::{Argument, Flag};
use spirv_opt_core::ExecutionModel;

/// The stages that can be linked, in the order of a pipeline.
const ORDER: [ExecutionModel; 5] = [
    ExecutionModel::Vertex,
    ExecutionModel::TessellationControl,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Geometry,
    ExecutionModel::Fragment,
];

pub(crate) const FLAGS: &[Flag] = &[
    Flag::new(
        "--analyze-live-input",
        "Report, as a warning, the inputs that a stage reads.\n\n\
         The list is the argument of --eliminate-dead-output-stores for the stage before. Remove \
         dead code first. The module needs one tessellation, geometry or fragment entry point.",
        live_inputs::run,
    ),
    Flag::new(
        "--eliminate-dead-input-components",
        "Cut unread elements off the end of a vertex shader's input arrays.",
        dead_components::input_elements,
    )
    .changing_behavior(),
    Flag::new(
        "--eliminate-dead-input-members",
        "Cut unread members off the end of input blocks.\n\n\
         The stage before then no longer matches, until it has had --eliminate-dead-output-stores \
         and --eliminate-dead-output-components.",
        dead_components::input_members,
    )
    .changing_behavior(),
    Flag::new(
        "--eliminate-dead-output-components",
        "Cut unused parts off the end of output blocks, and of a fragment shader's output arrays.\n\n\
         The next stage needs --eliminate-dead-input-members to match. What transform feedback \
         captures stays whole.",
        dead_components::output_parts,
    )
    .changing_behavior(),
    Flag::with_argument(
        "--eliminate-dead-output-stores",
        Argument::Required("\"LIVE ...\""),
        "Remove the stores to all outputs but those that the next stage reads.\n\n\
         Each LIVE is a location, PointSize, ClipDistance or CullDistance. Other built-ins stay, as \
         does what transform feedback captures or the stage reads back. The module needs one \
         vertex, tessellation or geometry entry point.",
        dead_output_stores::parse,
    )
    .changing_behavior(),
    Flag::new(
        "--interface-variable-scalar-replacement",
        "Split the inputs and outputs that are arrays or matrices into scalars and vectors.\n\n\
         Each keeps its location, and its array of vertices if it has one. Every other index must \
         be constant. Blocks, structs and built-ins stay whole.",
        split_variables::run,
    )
    .changing_behavior(),
];
