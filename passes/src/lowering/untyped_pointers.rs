//! Makes the pointers into explicitly laid out memory untyped, as in `SPV_KHR_untyped_pointers`.
//!
//! Each instruction that learned a type from its pointer names that type instead.

use crate::analysis::code::find_code;
use crate::analysis::pointers::MAX_CHAIN;
use crate::analysis::types::{element_of, peel_arrays};
use crate::edit::builder::Builder;
use crate::edit::duplicates::{Merging, merge_declarations};
use crate::edit::memory_operands::split_copy;
use crate::edit::output_pointers::{output_pointer, split_output};
use crate::edit::storage_class::{fix_storage_class, set_storage_class};
use crate::engine::fold::{combine_access_chain, combine_element_chain};
use spirv_opt_core::grammar::Class;
use spirv_opt_core::operand::{FORWARD_POINTER, POINTER};
use spirv_opt_core::{
    AccessChain, At, Capability, DebugOp, Decoration, Error, Id, IdSet, Inst, IrContext, Op,
    Result, Section, StorageClass, Type, Use, Version, View, words,
};

/// Where `OpUntypedVariableKHR` names its type: after the storage class.
const DATA_TYPE: usize = 1;
/// Where an untyped access chain or array length names its type.
const BASE_TYPE: usize = 0;
/// Where a cooperative load and a cooperative store have their optional stride.
const LOAD_STRIDE: usize = 2;
const STORE_STRIDE: usize = 3;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    upgrade_buffer_blocks(ctx)?;
    let is_shared =
        |variable: &Id| ctx.storage_class_of(*variable) == Some(StorageClass::Workgroup);
    let is_block = |variable: Id| {
        ctx.has_decoration(element_of(ctx, variable), Decoration::Block)
            || ctx.def_op(variable) == Op::UntypedVariableKHR
    };
    // Another entry point may have variables without a layout.
    let lays_out_workgroup = ctx.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        && ctx.global_variables().filter(is_shared).all(is_block);
    let is_converted = |ty: &Id| match ctx.ty(*ty) {
        Type::Pointer { class, pointee } if pointee != Id::NONE => match class {
            StorageClass::StorageBuffer
            | StorageClass::Uniform
            | StorageClass::PushConstant
            | StorageClass::PhysicalStorageBuffer => true,
            StorageClass::Workgroup => lays_out_workgroup,
            _ => false,
        },
        _ => false,
    };
    let globals = ctx.section(Section::Globals).map(|inst| ctx.result(inst));
    let types: Vec<Id> = globals.filter(is_converted).collect();
    if types.is_empty() {
        return Ok(());
    }
    ctx.add_capability(Capability::UntypedPointersKHR);
    ctx.add_extension("SPV_KHR_untyped_pointers");

    // The instructions read the old types, so those change last.
    let converted: IdSet = types.iter().copied().collect();
    let uses_converted = |inst| ctx.id_operands(inst).any(|id| converted.contains(ctx.type_of(id)));
    let code = find_code(ctx, uses_converted);
    code.iter().for_each(|inst| keep_matrix_layout(ctx, *inst));
    for inst in code {
        convert_instruction(ctx, inst)?;
    }
    for inst in ctx.section(Section::Globals).collect::<Vec<_>>() {
        if ctx.op(inst) == Op::Variable && converted.contains(ctx.result_type(inst)) {
            detach_debug_info(ctx, ctx.result(inst));
            insert_type(
                ctx,
                inst,
                Op::UntypedVariableKHR,
                DATA_TYPE,
                ctx.pointee_of(ctx.result(inst)),
            );
        } else if ctx.op(inst) == Op::TypeForwardPointer
            && converted.contains(ctx.id_at(inst, FORWARD_POINTER))
        {
            ctx.kill_inst(inst);
        }
    }
    convert_types(ctx, types);
    // Function types that differed only in their pointees are now declared twice.
    merge_declarations(ctx, Merging::default());
    drop_casts_to_own_type(ctx);
    Ok(())
}

/// Moves `BufferBlock` variables to the `StorageBuffer` class. An untyped `Uniform` pointer would
/// put them under the layout rules of uniform buffers.
fn upgrade_buffer_blocks(ctx: &mut IrContext) -> Result<()> {
    let is_uniform =
        |ty: Id| matches!(ctx.ty(ty), Type::Pointer { class: StorageClass::Uniform, .. });
    let with_block = |variable: Id| (variable, element_of(ctx, variable));
    let uniforms = ctx.global_variables().filter(|it| is_uniform(ctx.type_of(*it))).map(with_block);
    let buffers: Vec<(Id, Id)> =
        uniforms.filter(|(_, block)| ctx.has_decoration(*block, Decoration::BufferBlock)).collect();
    if buffers.is_empty() {
        return Ok(());
    }
    if let Some(function) =
        ctx.functions().find(|it| ctx.parameters(*it).any(|it| is_uniform(ctx.type_of(it))))
    {
        let cause = "takes a Uniform pointer, which may lead to a BufferBlock: inline it first";
        return Err(Error::refused(format!("function {function} {cause}")));
    }
    if ctx.version() < Version::new(1, 3) {
        ctx.add_extension("SPV_KHR_storage_buffer_storage_class");
    }
    for (variable, block) in buffers {
        set_storage_class(ctx, variable, StorageClass::StorageBuffer);
        ctx.remove_decorations(block, |it| it.kind == Decoration::BufferBlock);
        ctx.decorate(block, Decoration::Block, &[]);
    }
    fix_storage_class(ctx);
    Ok(())
}

/// The stride and majorness of a matrix belong to the struct member that holds it. So a chain into
/// a matrix has to start at a type that has that member. The chain of its base must do so already.
fn keep_matrix_layout(ctx: &mut IrContext, inst: Inst) {
    let Some(chain) = AccessChain::new(ctx, inst).filter(|it| it.is_typed) else { return };
    let copied = |id: &Id| match ctx.view_def(*id) {
        View::CopyObject { value } => Some(value),
        _ => None,
    };
    let copies: Vec<Id> = std::iter::successors(Some(chain.base), copied).take(MAX_CHAIN).collect();
    let base = copies[copies.len() - 1];
    let has_matrices = ctx.def_op(peel_arrays(ctx, chain.base_type).1) == Op::TypeMatrix;
    if !has_matrices && !is_row_major_column(ctx, base) {
        return;
    }
    for copy in copies {
        ctx.clone_decorations(copy, ctx.result(inst), |it| it.kind == Decoration::NonUniform);
    }
    ctx.set_operand(inst, POINTER, base);
    if !combine_access_chain(ctx, inst) && combine_element_chain(ctx, inst).is_none() {
        let cause = "cannot start at the struct that gives its matrix a layout";
        ctx.warn(format!("the access chain {} {cause}", ctx.result(inst)));
    }
}

fn is_row_major_column(ctx: &IrContext, pointer: Id) -> bool {
    let Some(chain) = ctx.def(pointer).and_then(|it| AccessChain::new(ctx, it)) else {
        return false;
    };
    let is_column =
        chain.steps(ctx).last().is_some_and(|it| ctx.def_op(it.composite) == Op::TypeMatrix);
    let member = chain.steps(ctx).filter(|it| ctx.def_op(it.composite) == Op::TypeStruct).last();
    let row_major = member.filter(|_| is_column).and_then(|it| {
        ctx.member_decoration(it.composite, ctx.constant_u32(it.index)?, Decoration::RowMajor)
    });
    row_major.is_some()
}

/// Turns `inst` into an `op`, which has `ty` as an extra operand at `position`.
fn insert_type(ctx: &mut IrContext, inst: Inst, op: Op, position: usize, ty: Id) {
    let mut operands = ctx.operands(inst).to_vec();
    operands.insert(position, ty.get());
    ctx.rewrite(inst, op, operands);
}

fn convert_instruction(ctx: &mut IrContext, inst: Inst) -> Result<()> {
    let [first, second] = ctx.ids(inst);
    let pointee = ctx.pointee_of(first);
    let untyped = match ctx.op(inst) {
        Op::AccessChain => Op::UntypedAccessChainKHR,
        Op::InBoundsAccessChain => Op::UntypedInBoundsAccessChainKHR,
        Op::PtrAccessChain => Op::UntypedPtrAccessChainKHR,
        Op::InBoundsPtrAccessChain => Op::UntypedInBoundsPtrAccessChainKHR,
        Op::ArrayLength => Op::UntypedArrayLengthKHR,
        Op::CopyMemory => {
            split_copy(ctx, inst, pointee.some().unwrap_or(ctx.pointee_of(second)));
            return Ok(());
        }
        Op::CooperativeMatrixLoadKHR => return stride_in_bytes(ctx, inst, LOAD_STRIDE),
        Op::CooperativeMatrixStoreKHR => return stride_in_bytes(ctx, inst, STORE_STRIDE),
        _ if output_pointer(ctx, inst).is_some() => {
            split_output(ctx, inst);
            return Ok(());
        }
        _ if ignores_pointee(ctx, inst) => return Ok(()),
        op => return Err(Error::refused(format!("the {op} of {first} needs a typed pointer"))),
    };
    insert_type(ctx, inst, untyped, BASE_TYPE, pointee);
    Ok(())
}

/// The stride of a cooperative load or store counts pointees, or bytes if the pointer is untyped.
fn stride_in_bytes(ctx: &mut IrContext, access: Inst, operand: usize) -> Result<()> {
    let Some(stride) = ctx.id_at(access, operand).some() else { return Ok(()) };
    let pointer = ctx.pointer(access);
    let Some(bytes) = packed_size(ctx, ctx.pointee_of(pointer)) else {
        let op = ctx.op(access);
        return Err(Error::refused(format!("the {op} of {pointer} has a stride of unknown size")));
    };
    let width = ctx.scalar_width(ctx.type_of(stride)).unwrap_or(32).max(32);
    let ty = ctx.int_type(width, false);
    let scaled = match ctx.constant_bits(stride) {
        Some(count) => ctx.scalar_constant(ty, count.wrapping_mul(bytes)),
        None => {
            let size = ctx.scalar_constant(ty, bytes);
            let mut emit = Builder::before(ctx, access);
            let count = emit.integer(stride, width, false);
            emit.op(Op::IMul, ty, [count, size])
        }
    };
    ctx.set_operand(access, operand, scaled);
    Ok(())
}

/// The bytes of a number or a vector of numbers, in any encoding.
fn packed_size(ctx: &IrContext, ty: Id) -> Option<u64> {
    let (number, count) = match (ctx.def_op(ty), ctx.def_operands(ty)) {
        (Op::TypeVectorIdEXT, &[number, count]) => {
            (Id::new(number), ctx.constant_u32(Id::new(count))?)
        }
        _ => ctx.lanes(ty),
    };
    match (ctx.def_op(number), ctx.def_operands(number)) {
        (Op::TypeInt | Op::TypeFloat, &[width, ..]) if width % 8 == 0 => {
            Some(u64::from(width / 8) * u64::from(count))
        }
        _ => None,
    }
}

/// `OpBitcast` has to change the type, which one between two pointee types no longer does.
fn drop_casts_to_own_type(ctx: &mut IrContext) {
    let changes_nothing = |inst: Inst| {
        let [pointer] = ctx.ids(inst);
        ctx.op(inst) == Op::Bitcast
            && ctx.type_of(pointer) == ctx.result_type(inst)
            && ctx.def_op(ctx.result_type(inst)) == Op::TypeUntypedPointerKHR
    };
    for cast in find_code(ctx, changes_nothing) {
        let [pointer] = ctx.ids(cast);
        if ctx.is_decorated(ctx.result(cast)) {
            ctx.rewrite(cast, Op::CopyObject, [pointer]);
        } else {
            ctx.replace_def(ctx.result(cast), pointer);
        }
    }
}

/// Whether `inst` means the same whatever its pointers are said to point to.
fn ignores_pointee(ctx: &IrContext, inst: Inst) -> bool {
    match ctx.op(inst) {
        Op::Load | Op::Store | Op::CopyMemorySized | Op::FunctionCall | Op::ReturnValue => true,
        Op::PtrDiff => false,
        Op::ExtInst => {
            ctx.ext_inst(inst).is_some_and(|it| it.set.is_non_semantic() || it.set.is_debug_info())
        }
        op => op.class() == Class::Atomic || op.effects().is_pure(),
    }
}

/// `DebugGlobalVariable` cannot name an untyped variable.
fn detach_debug_info(ctx: &mut IrContext, variable: Id) {
    let describes = |place: &Use| ctx.debug_op(place.inst) == Some(DebugOp::GlobalVariable);
    for place in ctx.uses(variable).filter(describes).collect::<Vec<_>>() {
        let (void, [set]) = (ctx.result_type(place.inst), ctx.ids(place.inst));
        let none =
            ctx.emit(At::Before(place.inst), Op::ExtInst, void, words![set, DebugOp::InfoNone]);
        ctx.set_use(place, none);
    }
}

/// Leaves one untyped pointer type for each storage class and set of decorations.
fn convert_types(ctx: &mut IrContext, types: Vec<Id>) {
    for ty in types {
        let Type::Pointer { class, .. } = ctx.ty(ty) else { continue };
        let untyped =
            ctx.intern_decorated_like(ty, Op::TypeUntypedPointerKHR, Id::NONE, &words![class]);
        // It depends on nothing, so at the top it comes before every use, forward or not.
        let top = ctx.section(Section::Globals).next();
        if let Some((inst, top)) = ctx.def(untyped).zip(top) {
            ctx.move_inst(inst, At::Before(top));
        }
        ctx.replace_def(ty, untyped);
    }
}
