//! Moves access chains, and loads of memory that cannot change, down to where they are used.
//!
//! An instruction goes to the last block that dominates all its uses and is in the same loop, so it
//! never runs more often than it did.

use crate::transform::type_contents::peel_arrays;
use spirv_opt_core::{
    Block, Capability, Cfg, Decoration, Dominators, Id, IdSet, Inst, IrContext, Op, Result,
    StorageClass, Structure, Use, View,
};

/// How far up the dominator tree the search for one place goes. Beyond that, nothing moves.
const MAX_CLIMB: usize = 256;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    // Only structured control flow says where its loops are.
    if !ctx.has_capability(Capability::Shader) {
        return Ok(());
    }
    let mut read_only: IdSet = ctx.global_variables().filter(|it| is_read_only(ctx, *it)).collect();
    for function in ctx.functions().collect::<Vec<_>>() {
        let movable: Vec<Inst> =
            ctx.body(function).filter(|inst| can_move(ctx, *inst, &mut read_only)).collect();
        let (cfg, dominators) = (ctx.cfg(function), ctx.dominators(function));
        let flow = Flow { cfg: &cfg, dominators: &dominators, structure: &ctx.structure(function) };
        // Users first, so that an access chain follows its load.
        for inst in movable.into_iter().rev() {
            if let Some(target) = flow.destination(ctx, inst) {
                flow.sink(ctx, inst, target);
            }
        }
    }
    Ok(())
}

/// Also adds the result of `inst` to `read_only` if it points into such memory.
fn can_move(ctx: &IrContext, inst: Inst, read_only: &mut IdSet) -> bool {
    match ctx.view(inst) {
        View::AccessChain { base, .. } => {
            read_only.extend(read_only.contains(base).then_some(ctx.result(inst)));
            true
        }
        View::Load { pointer, .. } => {
            read_only.contains(pointer) && ctx.effects(inst).is_removable()
        }
        _ => false,
    }
}

fn is_read_only(ctx: &IrContext, variable: Id) -> bool {
    let (_, block) = peel_arrays(ctx, ctx.pointee_of(variable));
    let has = |kind| {
        [variable, block].iter().any(|id| ctx.decorations_of_kind(*id, kind).next().is_some())
    };
    let is_constant = match ctx.storage_class_of(variable) {
        Some(StorageClass::UniformConstant | StorageClass::PushConstant) => true,
        // Some built-ins change as the invocation runs.
        Some(StorageClass::Input) => !has(Decoration::BuiltIn),
        Some(StorageClass::Uniform) if !has(Decoration::BufferBlock) => true,
        Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
            ctx.has_decoration(variable, Decoration::NonWritable)
                && !has(Decoration::Aliased)
                && !has(Decoration::Coherent)
        }
        _ => false,
    };
    is_constant && block != Id::NONE && !has(Decoration::Volatile)
}

/// The control flow of one function, which sinking does not change.
struct Flow<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    structure: &'a Structure,
}

impl Flow<'_> {
    /// The block in which a use needs its value: for a phi, the predecessor.
    fn block_of_use(&self, ctx: &IrContext, place: Use) -> Option<Block> {
        self.cfg.block(match ctx.op(place.inst) {
            Op::Phi => ctx.id_at(place.inst, place.operand? + 1),
            _ => ctx.block_of(place.inst)?,
        })
    }

    /// The header of the innermost loop that repeats `block`.
    fn loop_of(&self, block: Block) -> Option<Block> {
        let is_header = self.cfg.construct(block).is_some_and(|it| it.is_loop());
        if is_header { Some(block) } else { self.structure.enclosing_loop(block) }
    }

    fn destination(&self, ctx: &IrContext, inst: Inst) -> Option<Block> {
        let origin = self.cfg.block(ctx.block_of(inst)?)?;
        let uses = ctx.strong_uses(ctx.result(inst)).map(|place| self.block_of_use(ctx, place));
        let uses: Vec<Block> = uses.collect::<Option<_>>()?;
        let above =
            std::iter::successors(uses.first().copied(), |it| self.dominators.immediate(*it));
        let mut waiting = uses.iter().peekable();
        above.take(MAX_CLIMB).take_while(|block| *block != origin).find(|&block| {
            while waiting.next_if(|user| self.dominators.dominates(block, **user)).is_some() {}
            waiting.peek().is_none() && self.loop_of(block) == self.loop_of(origin)
        })
    }

    fn sink(&self, ctx: &mut IrContext, inst: Inst, target: Block) {
        // Only debug info can be left behind, and it may not describe a value before it exists.
        let is_behind = |place: &Use| {
            self.block_of_use(ctx, *place).is_some_and(|it| !self.dominators.dominates(target, it))
        };
        for place in ctx.uses(ctx.result(inst)).filter(is_behind).collect::<Vec<_>>() {
            ctx.kill_inst(place.inst);
        }
        ctx.move_inst(inst, ctx.block_start(self.cfg.label(target)));
    }
}
