//! The instructions of `SPV_AMD_shader_ballot`, as the subgroup operations of SPIR-V 1.3.

use crate::edit::builder::Builder;
use spirv_opt_core::grammar::{GroupOperation, Scope};
use spirv_opt_core::{Capability, Id, Inst, IrContext, Op, Version, words};

pub(super) fn replace_group_operation(ctx: &mut IrContext, inst: Inst, has_extension: bool) {
    let op = match ctx.op(inst) {
        Op::GroupIAdd | Op::GroupIAddNonUniformAMD => Op::GroupNonUniformIAdd,
        Op::GroupFAdd | Op::GroupFAddNonUniformAMD => Op::GroupNonUniformFAdd,
        Op::GroupFMin | Op::GroupFMinNonUniformAMD => Op::GroupNonUniformFMin,
        Op::GroupUMin | Op::GroupUMinNonUniformAMD => Op::GroupNonUniformUMin,
        Op::GroupSMin | Op::GroupSMinNonUniformAMD => Op::GroupNonUniformSMin,
        Op::GroupFMax | Op::GroupFMaxNonUniformAMD => Op::GroupNonUniformFMax,
        Op::GroupUMax | Op::GroupUMaxNonUniformAMD => Op::GroupNonUniformUMax,
        Op::GroupSMax | Op::GroupSMaxNonUniformAMD => Op::GroupNonUniformSMax,
        _ => return,
    };
    // The core ones are the extension's only where it lends them to a shader.
    let is_core = (Op::GroupIAdd..=Op::GroupSMax).contains(&ctx.op(inst));
    let [scope] = ctx.ids(inst);
    if is_core && !(has_extension && ctx.constant_u32(scope) == Some(Scope::Subgroup.0)) {
        return;
    }
    require(ctx, Capability::GroupNonUniformArithmetic);
    ctx.rewrite(inst, op, ctx.operands(inst).to_vec());
}

pub(super) fn needs_groups(ctx: &IrContext) -> bool {
    ctx.instructions().any(|inst| {
        ctx.op(inst).info().is_some_and(|it| it.capabilities().contains(&Capability::Groups))
    })
}

fn require(ctx: &mut IrContext, capability: Capability) {
    const FIRST_VERSION: Version = Version::new(1, 3);
    if ctx.version() < FIRST_VERSION {
        ctx.warn(format!("the module is now SPIR-V {FIRST_VERSION}, for its subgroup operations"));
        ctx.set_version(FIRST_VERSION);
    }
    ctx.add_capability(capability);
}

/// The types of a lane number and of a ballot, and the subgroup scope.
fn subgroup(emit: &mut Builder<'_>) -> [Id; 3] {
    require(emit.ctx, Capability::GroupNonUniformBallot);
    let uint = emit.ctx.int_type(32, false);
    [uint, emit.ctx.vector_type(uint, 4), emit.ctx.u32_constant(Scope::Subgroup.0)]
}

/// How many bits of `ballot` stand for lanes below this one.
fn count_below(emit: &mut Builder<'_>, ballot: Id) -> Id {
    let [uint, _, scope] = subgroup(emit);
    emit.op(
        Op::GroupNonUniformBallotBitCount,
        uint,
        words![scope, GroupOperation::ExclusiveScan, ballot],
    )
}

/// This lane's number. Counting the lanes below leaves the interface as it is; a built-in would not.
fn own_lane(emit: &mut Builder<'_>) -> Id {
    let [_, ballot_type, _] = subgroup(emit);
    let every_lane = emit.ctx.splat_constant(ballot_type, u64::MAX);
    count_below(emit, every_lane)
}

/// The `value` of another lane, or zero if that lane is not active.
fn read_lane(emit: &mut Builder<'_>, value: Id, lane: Id) -> Id {
    let [_, ballot_type, scope] = subgroup(emit);
    require(emit.ctx, Capability::GroupNonUniformShuffle);
    let (ty, bool_type) = (emit.ctx.type_of(value), emit.ctx.bool_type());
    let (yes, zero) = (emit.ctx.bool_constant(true), emit.ctx.null_constant(ty));
    let active = emit.op(Op::GroupNonUniformBallot, ballot_type, [scope, yes]);
    let is_active = emit.op(Op::GroupNonUniformBallotBitExtract, bool_type, [scope, active, lane]);
    let read = emit.op(Op::GroupNonUniformShuffle, ty, [scope, value, lane]);
    emit.select(is_active, read, zero)
}

/// Each lane of a quad reads the lane of that quad which its component of `offsets` names.
pub(super) fn swizzle(emit: &mut Builder<'_>, value: Id, offsets: Id) -> Id {
    const QUAD_MASK: u32 = 3;
    let (lane, mask) = (own_lane(emit), emit.ctx.u32_constant(QUAD_MASK));
    let (uint, (offset_type, _)) =
        (emit.ctx.type_of(lane), emit.ctx.lanes(emit.ctx.type_of(offsets)));
    let in_quad = emit.op(Op::BitwiseAnd, uint, [lane, mask]);
    let quad = emit.op(Op::ISub, uint, [lane, in_quad]);
    let offset = emit.op(Op::VectorExtractDynamic, offset_type, [offsets, in_quad]);
    let source = emit.op(Op::IAdd, uint, [quad, offset]);
    read_lane(emit, value, source)
}

/// Within each group of 32, a lane reads the lane `(own & masks.x | masks.y) ^ masks.z`.
pub(super) fn swizzle_masked(emit: &mut Builder<'_>, value: Id, masks: Id) -> Id {
    const GROUP_MASK: u32 = 31;
    let lane = own_lane(emit);
    let uint = emit.ctx.type_of(lane);
    let mut source = lane;
    for (index, op) in (0..).zip([Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor]) {
        let mask = emit.extract(masks, index);
        source = emit.op(op, uint, [source, mask]);
    }
    let [in_group, group] = [(source, GROUP_MASK), (lane, !GROUP_MASK)].map(|(bits, mask)| {
        let mask = emit.ctx.u32_constant(mask);
        emit.op(Op::BitwiseAnd, uint, [bits, mask])
    });
    let source = emit.op(Op::BitwiseOr, uint, [group, in_group]);
    read_lane(emit, value, source)
}

pub(super) fn write_invocation(emit: &mut Builder<'_>, input: Id, written: Id, lane: Id) -> Id {
    let own = own_lane(emit);
    let is_chosen = emit.compare(Op::IEqual, own, lane);
    emit.select(is_chosen, written, input)
}

/// How many bits of the 32-bit or 64-bit `mask` stand for lanes below this one.
pub(super) fn count_lower_bits(emit: &mut Builder<'_>, mask: Id) -> Id {
    let [uint, ballot_type, _] = subgroup(emit);
    let words = if emit.ctx.scalar_width(emit.ctx.type_of(mask)) == Some(64) { 2 } else { 1 };
    let (words_type, zero) = (emit.ctx.vector_type(uint, words), emit.ctx.u32_constant(0));
    let low = emit.op(Op::Bitcast, words_type, [mask]);
    let parts = std::iter::once(low).chain((words..4).map(|_| zero));
    let ballot = emit.op(Op::CompositeConstruct, ballot_type, parts);
    count_below(emit, ballot)
}
