//! Clamps every index to the bounds of what it selects from.
//!
//! SPIR-V reads an index as signed, whatever its type says. A negative one becomes 0, and one past
//! the end becomes the last. A module with an access that cannot be bounded is refused.

use crate::analysis::code::find_code;
use crate::edit::builder::Builder;
use spirv_opt_core::grammar::AddressingModel;
use spirv_opt_core::{
    AccessChain, At, Capability, ChainStep, Decoration, Error, GlslOp, Id, IdMap, Inst, IrContext,
    Op, Result, words,
};

/// How many parts there are to select from.
#[derive(Clone, Copy)]
enum Count {
    Known(u64),
    /// An integer, to be read as unsigned.
    Computed(Id),
}

/// For a pointer to a runtime array, the access chain whose last index selected that array.
type Origins = IdMap<Option<AccessChain>>;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    check_module(ctx)?;
    let mut origins = Origins::new();
    for inst in find_code(ctx, |_| true) {
        let [first] = ctx.ids(inst);
        match ctx.op(inst) {
            Op::CopyObject => origins[ctx.result(inst)] = origins[first],
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let index = ctx.operands(inst).len() - 1;
                let count = count_parts(ctx, inst, ctx.type_of(first))?;
                clamp_operand(ctx, inst, index, count)?;
            }
            Op::CooperativeMatrixLoadKHR
            | Op::CooperativeMatrixLoadNV
            | Op::CooperativeMatrixStoreKHR
            | Op::CooperativeMatrixStoreNV
            | Op::CooperativeVectorLoadNV
            | Op::CooperativeVectorStoreNV => {
                ctx.warn("only the first element of a cooperative load or store is kept in bounds");
            }
            _ => {
                if let Some(chain) = AccessChain::new(ctx, inst) {
                    clamp_chain(ctx, chain, &mut origins)?;
                }
            }
        }
    }
    Ok(())
}

fn check_module(ctx: &IrContext) -> Result<()> {
    let unbounded = [Capability::VariablePointersStorageBuffer, Capability::RuntimeDescriptorArray];
    let cause = if !ctx.has_capability(Capability::Shader) {
        "it lacks the Shader capability".to_owned()
    } else if ctx.addressing_model() != AddressingModel::Logical {
        format!("its addressing model is {}, not Logical", ctx.addressing_model())
    } else if let Some(capability) = unbounded.into_iter().find(|it| ctx.has_capability(*it)) {
        format!("it has the {capability} capability")
    } else {
        return Ok(());
    };
    Err(Error::refused(format!("the accesses of this module cannot be bounded: {cause}")))
}

fn refuse(ctx: &IrContext, inst: Inst, cause: &str) -> Error {
    Error::refused(format!("the {} {} cannot be bounded: {cause}", ctx.op(inst), ctx.result(inst)))
}

fn clamp_chain(ctx: &mut IrContext, chain: AccessChain, origins: &mut Origins) -> Result<()> {
    let inst = chain.inst;
    if !chain.is_typed || chain.has_element {
        return Err(refuse(ctx, inst, "the extent of its base is unknown"));
    }
    let steps: Vec<ChainStep> = chain.steps(ctx).collect();
    for step in &steps {
        let count = match ctx.def_op(step.composite) {
            Op::TypeStruct if ctx.is_constant(step.index) && step.part != Id::NONE => continue,
            Op::TypeStruct => return Err(refuse(ctx, inst, "it names no member of a struct")),
            Op::TypeRuntimeArray => {
                let origin = if step.operand > chain.first_index() {
                    Some((chain, step.operand))
                } else {
                    origins[chain.base].map(|origin| (origin, ctx.operands(origin.inst).len()))
                };
                let length = origin.and_then(|(origin, end)| array_length(ctx, inst, origin, end));
                let cause = "no buffer is known to end in its runtime array";
                Count::Computed(length.ok_or_else(|| refuse(ctx, inst, cause))?)
            }
            _ => count_parts(ctx, inst, step.composite)?,
        };
        clamp_operand(ctx, inst, step.operand, count)?;
    }
    origins[ctx.result(inst)] = if steps.is_empty() { origins[chain.base] } else { Some(chain) };
    Ok(())
}

/// The length, asked for just before `user`, of the runtime array that the operands of `chain`
/// before word `end` lead to. Those are clamped already.
fn array_length(ctx: &mut IrContext, user: Inst, chain: AccessChain, end: usize) -> Option<Id> {
    let last = chain.steps(ctx).find(|step| step.operand + 1 == end)?;
    ctx.def_if(last.composite, Op::TypeStruct)?;
    let (member, at) = (ctx.constant_u32(last.index)?, At::Before(user));
    let mut buffer = chain.base;
    if last.operand > chain.first_index() {
        let ty = ctx.pointer_type(ctx.storage_class_of(chain.base)?, last.composite);
        let prefix = ctx.operands(chain.inst)[..last.operand].to_vec();
        buffer = ctx.emit(at, Op::AccessChain, ty, prefix);
        keep_non_uniform(ctx, ctx.result(chain.inst), buffer);
    }
    let uint = ctx.int_type(32, false);
    Some(ctx.emit(at, Op::ArrayLength, uint, words![buffer, member]))
}

fn count_parts(ctx: &mut IrContext, user: Inst, ty: Id) -> Result<Count> {
    let ask = |ctx: &mut IrContext, op: Op| {
        let uint = ctx.int_type(32, false);
        Count::Computed(ctx.emit(At::Before(user), op, uint, [ty]))
    };
    Ok(match (ctx.def_op(ty), ctx.def_operands(ty)) {
        (Op::TypeVector | Op::TypeMatrix, &[_, count]) => Count::Known(count.into()),
        (Op::TypeArray | Op::TypeVectorIdEXT, &[_, length]) => {
            let length = Id::new(length);
            ctx.constant_bits(length).map_or(Count::Computed(length), Count::Known)
        }
        (Op::TypeCooperativeMatrixKHR, _) => ask(ctx, Op::CooperativeMatrixLengthKHR),
        (Op::TypeCooperativeMatrixNV, _) => ask(ctx, Op::CooperativeMatrixLengthNV),
        _ => return Err(refuse(ctx, user, &format!("the length of {ty} is unknown"))),
    })
}

fn clamp_operand(ctx: &mut IrContext, inst: Inst, operand: usize, count: Count) -> Result<()> {
    let index = ctx.id_at(inst, operand);
    let width_of = |id: Id| {
        let width = ctx.scalar_width(ctx.type_of(id));
        width.ok_or_else(|| refuse(ctx, inst, &format!("{id} is no integer of at most 64 bits")))
    };
    let width = width_of(index)?;
    let clamped = match count {
        Count::Known(count) => {
            let last = count.saturating_sub(1).min(signed_max(width));
            clamp_to_constant(Builder::before(ctx, inst), index, width, last)
        }
        Count::Computed(count) => {
            let width = width.max(width_of(count)?);
            clamp_to_count(Builder::before(ctx, inst), index, width, count)
        }
    };
    if !ctx.is_constant(clamped) {
        keep_non_uniform(ctx, index, clamped);
    }
    ctx.set_operand(inst, operand, clamped);
    Ok(())
}

fn clamp_to_constant(mut emit: Builder<'_>, index: Id, width: u32, last: u64) -> Id {
    let ty = emit.ctx.type_of(index);
    match emit.ctx.constant_bits(index) {
        Some(bits) if bits <= last => index,
        Some(bits) => emit.ctx.scalar_constant(ty, if bits > signed_max(width) { 0 } else { last }),
        None => {
            let index = emit.integer(index, width, true);
            let ty = emit.ctx.type_of(index);
            let [low, high] = [0, last].map(|bits| emit.ctx.scalar_constant(ty, bits));
            emit.glsl(GlslOp::SClamp, ty, [index, low, high])
        }
    }
}

fn clamp_to_count(mut emit: Builder<'_>, index: Id, width: u32, count: Id) -> Id {
    let (index, count) = (emit.integer(index, width, true), emit.integer(count, width, false));
    let (signed, ty) = (emit.ctx.type_of(index), emit.ctx.type_of(count));
    let zero = emit.ctx.scalar_constant(signed, 0);
    let [one, limit] = [1, signed_max(width)].map(|bits| emit.ctx.scalar_constant(ty, bits));
    // Without this the last index of an empty array would wrap around, and allow every index.
    let count = emit.glsl(GlslOp::UMax, ty, [count, one]);
    let last = emit.op(Op::ISub, ty, [count, one]);
    let last = emit.glsl(GlslOp::UMin, ty, [last, limit]);
    let last = emit.integer(last, width, true);
    emit.glsl(GlslOp::SClamp, signed, [index, zero, last])
}

fn signed_max(width: u32) -> u64 {
    (1 << (width - 1)) - 1
}

fn keep_non_uniform(ctx: &mut IrContext, from: Id, to: Id) {
    ctx.clone_decorations(from, to, |it| it.kind == Decoration::NonUniform);
}
