//! Numbers the ids from 1, in order of first appearance.

use spirv_opt_core::{IrContext, Outcome, Pass, Result};

#[derive(Default)]
pub(super) struct CompactIds;

impl Pass for CompactIds {
    fn name(&self) -> &str {
        "compact-ids"
    }

    /// Every analysis is keyed by ids, so none is preserved.
    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        Ok(Outcome::new(ctx.compact_ids()))
    }

    /// Debug markers have ids too, which count where they stand in the binary.
    fn sees_location_markers(&self) -> bool {
        true
    }
}
