//! Who else can touch the memory behind a pointer, and whether two accesses may overlap.

use super::behavior::may_remove;
use super::decorations::{Role, has_role, is_pinned};
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::pointers::{MAX_CHAIN, Path, literal_path, root};
use crate::analysis::types::{built_ins_within, element_of, peel_arrays};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv_opt_core::grammar::{AddressingModel, MemoryAccess};
use spirv_opt_core::{
    BuiltIn, Capability, Decoration, Id, Inst, IrContext, Op, StorageClass, View,
};

/// Whether memory operands ask for nothing but an alignment or a cache hint.
#[inline]
pub(crate) fn is_plain(access: &[u32]) -> bool {
    let hints = MemoryAccess::Aligned | MemoryAccess::Nontemporal;
    access.first().is_none_or(|mask| MemoryAccess(*mask).without(hints) == MemoryAccess::None)
}

/// Memory that a write to one part of may change, as far as we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Region {
    /// Nothing changes it while the invocation runs.
    ReadOnly,
    /// The same, for a storage buffer. Unlike other such memory it may be shorter than its type.
    ReadOnlyBuffer,
    /// It may change at any time.
    Volatile,
    /// A variable that only this invocation sees.
    Own(Id),
    /// A `Workgroup` variable that overlaps no other.
    Shared(Id),
    /// Any other buffer. The application may bind the same memory twice.
    Buffers,
    /// Anything at all.
    Unknown,
}

/// The region that `pointer` points into.
#[inline]
pub(crate) fn region_of(ctx: &IrContext, facts: &Facts, pointer: Id) -> Region {
    region(ctx, facts, root(ctx, pointer))
}

/// The region of the pointers whose [`root`] is `root`.
pub(crate) fn region(ctx: &IrContext, facts: &Facts, root: Id) -> Region {
    let Some(class) = ctx.storage_class_of(root) else { return Region::Volatile };
    let hazards = &facts.hazards;
    if (hazards.volatile && is_volatile(ctx, facts, root))
        || (hazards.unknown_decorations && is_pinned(ctx, root))
    {
        return Region::Volatile;
    }
    let is_variable = ctx.def_op(root).is_variable();
    let has_one_name = is_variable && !hazards.aliased.contains(root);
    let is_block = || facts.wide_structs.is_block(ctx, element_of(ctx, root));
    match class {
        StorageClass::Input if !is_variable || changes_while_running(ctx, facts, root) => {
            Region::Volatile
        }
        StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant => {
            Region::ReadOnly
        }
        StorageClass::Uniform if has_one_name && is_block() => Region::ReadOnly,
        StorageClass::Uniform | StorageClass::StorageBuffer
            if has_one_name && is_declared_unwritable(ctx, &facts.wide_structs, root) =>
        {
            Region::ReadOnlyBuffer
        }
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::CrossWorkgroup => Region::Buffers,
        StorageClass::Output if facts.shared_outputs => Region::Volatile,
        StorageClass::Function | StorageClass::Private | StorageClass::Output if is_variable => {
            Region::Own(root)
        }
        // Blocks, which an untyped variable may hold, overlay one another.
        StorageClass::Workgroup
            if has_one_name && ctx.def_op(root) == Op::Variable && !is_block() =>
        {
            Region::Shared(root)
        }
        StorageClass::Function
        | StorageClass::Private
        | StorageClass::Output
        | StorageClass::Workgroup
        | StorageClass::Generic => Region::Unknown,
        _ => Region::Volatile,
    }
}

/// Whether `pointer` may lead to memory that is decorated `Volatile` or `Coherent`.
pub(super) fn is_volatile(ctx: &IrContext, facts: &Facts, pointer: Id) -> bool {
    let root = root(ctx, pointer);
    let contents = facts.contents(ctx, data_type(ctx, root));
    let is_decorated = [root, pointer].iter().any(|it| has_role(ctx, *it, Role::Volatility));
    let is_declared = ctx.def_op(root).is_variable();
    match ctx.storage_class_of(root) {
        // The decoration of an image speaks of its texels.
        Some(StorageClass::UniformConstant) if contents.contains(Contents::HANDLE) => false,
        Some(StorageClass::Function | StorageClass::Private) => {
            is_decorated
                || contents.contains(Contents::VOLATILE)
                || (!is_declared && facts.hazards.volatile_locals)
        }
        _ => {
            is_decorated
                || !is_declared
                || contents.intersects(Contents::VOLATILE | Contents::COHERENT)
        }
    }
}

/// What `pointer` points to, which an untyped variable names among its operands.
fn data_type(ctx: &IrContext, pointer: Id) -> Id {
    match ctx.def_if(pointer, Op::UntypedVariableKHR) {
        Some(variable) => ctx.id_operands(variable).next().unwrap_or_default(),
        None => ctx.pointee_of(pointer),
    }
}

fn changes_while_running(ctx: &IrContext, facts: &Facts, input: Id) -> bool {
    built_ins_within(ctx, input)
        .any(|it| it == BuiltIn::HelperInvocation || facts.volatile_builtins)
}

/// Whether nothing is written through `resource` itself.
pub(super) fn is_declared_unwritable(ctx: &IrContext, wide: &WideStructs, resource: Id) -> bool {
    ctx.has_decoration(resource, Decoration::NonWritable)
        || wide.is_unwritable(ctx, element_of(ctx, resource))
}

/// Answers about the structs that have too many members to search their decorations on each access.
#[derive(Clone, Debug, Default)]
pub(crate) struct WideStructs(FxHashMap<Id, WideStruct>);

#[derive(Clone, Copy, Debug)]
struct WideStruct {
    is_block: bool,
    is_unwritable: bool,
}

impl WideStructs {
    /// Takes note of the type that `inst` declares, if it is one.
    #[inline]
    pub(crate) fn note(&mut self, ctx: &IrContext, inst: Inst) {
        const MAX_SEARCHED: usize = 64;
        if ctx.op(inst) == Op::TypeStruct && ctx.operands(inst).len() > MAX_SEARCHED {
            let ty = ctx.result(inst);
            let (is_block, is_unwritable) = (self.is_block(ctx, ty), self.is_unwritable(ctx, ty));
            self.0.insert(ty, WideStruct { is_block, is_unwritable });
        }
    }

    fn is_block(&self, ctx: &IrContext, ty: Id) -> bool {
        self.0.get(&ty).map_or_else(|| ctx.has_decoration(ty, Decoration::Block), |it| it.is_block)
    }

    /// Whether `ty` is a struct whose members are all `NonWritable`.
    fn is_unwritable(&self, ctx: &IrContext, ty: Id) -> bool {
        if let Some(known) = self.0.get(&ty) {
            return known.is_unwritable;
        }
        let members = ctx.decorations_of_kind(ty, Decoration::NonWritable);
        let members: FxHashSet<u32> = members.filter_map(|it| it.member).collect();
        ctx.def_op(ty) == Op::TypeStruct && ctx.part_count(ty) == Some(members.len() as u32)
    }
}

/// The pointer that the image, sampler or sampled image `handle` was loaded through.
pub(super) fn pointer_of_handle(ctx: &IrContext, mut handle: Id) -> Option<Id> {
    for _ in 0..MAX_CHAIN {
        let def = ctx.def(handle)?;
        match ctx.view(def) {
            View::Load { pointer, .. } => return Some(pointer),
            _ if matches!(ctx.op(def), Op::CopyObject | Op::SampledImage | Op::Image) => {
                [handle] = ctx.ids(def)
            }
            _ => break,
        }
    }
    None
}

/// The resource that `handle` is, or is an element of.
pub(super) fn variable_of_handle(ctx: &IrContext, handle: Id) -> Option<Id> {
    let variable = root(ctx, pointer_of_handle(ctx, handle)?);
    matches!(ctx.view_def(variable), View::Variable { class: StorageClass::UniformConstant, .. })
        .then_some(variable)
}

/// Whether `variable` is bound by the application, which may leave it unbound if it is not used.
pub(super) fn is_descriptor(ctx: &IrContext, variable: Id) -> bool {
    ctx.has_decoration(variable, Decoration::Binding)
        || ctx.has_decoration(variable, Decoration::DescriptorSet)
}

/// Whether an index out of bounds is defined for `pointer`, and leads on to its neighbors.
pub(super) fn is_address(ctx: &IrContext, facts: &Facts, pointer: Id) -> bool {
    facts.physical || ctx.storage_class_of(pointer) == Some(StorageClass::PhysicalStorageBuffer)
}

/// Whether `load` may become loads of parts of what it reads, or a load of more than that. Behind
/// an address, the alignment and the extent of the memory are known for this access alone.
pub(crate) fn may_resize_load(ctx: &IrContext, facts: &Facts, load: Inst) -> bool {
    matches!(ctx.view(load), View::Load { pointer, access: [] }
        if !is_address(ctx, facts, pointer)
            && ctx.pointee_of(pointer) == ctx.result_type(load)
            && region_of(ctx, facts, pointer) != Region::Volatile
            && may_remove(ctx, facts, load))
}

/// Whether two paths from `root` lead to different memory if their indices at `position` differ.
/// `agree_before` says that the indices before that are known to be equal.
pub(crate) fn indices_select_apart(
    ctx: &IrContext,
    facts: &Facts,
    root: Id,
    paths: [&[Id]; 2],
    position: usize,
    agree_before: bool,
) -> bool {
    let ty = ctx.pointee_of(root);
    // Two elements of an array of descriptors may be bound to the same buffer.
    let is_buffer = matches!(
        ctx.storage_class_of(root),
        Some(StorageClass::Uniform | StorageClass::StorageBuffer)
    );
    let dimensions = if is_buffer { peel_arrays(ctx, ty).0.len() } else { 0 };
    if ty == Id::NONE || position < dimensions || (dimensions > 0 && !agree_before) {
        return false;
    }
    let stays_inside = |path: &&[Id]| {
        let (outer, inner) = path.split_at(position + 1);
        literal_path(ctx, ctx.type_at_indices(ty, outer.iter().copied()), inner).is_some()
    };
    !is_address(ctx, facts, root) || (agree_before && paths.iter().all(stays_inside))
}

/// How a load relates to an earlier store.
pub(crate) enum Overlap {
    None,
    /// The load reads this part of what was stored.
    Within(SmallVec<[u32; 6]>),
    Possible,
}

/// Each access is given as its root and its path from there. Both are to one [`Region`].
pub(crate) fn overlap(
    ctx: &IrContext,
    facts: &Facts,
    (root, stored): &(Id, Path),
    (other_root, loaded): &(Id, Path),
) -> Overlap {
    if root != other_root || ctx.pointee_of(*root) == Id::NONE {
        return Overlap::Possible;
    }
    let mut is_same_so_far = true;
    for (position, (first, second)) in
        stored.iter().zip(loaded).enumerate().filter(|(_, (first, second))| first != second)
    {
        match constant_index(ctx, *first).zip(constant_index(ctx, *second)) {
            Some((first, second)) if first == second => {}
            Some(_)
                if indices_select_apart(
                    ctx,
                    facts,
                    *root,
                    [stored, loaded],
                    position,
                    is_same_so_far,
                ) =>
            {
                return Overlap::None;
            }
            _ => is_same_so_far = false,
        }
    }
    let stored_type = ctx.type_at_indices(ctx.pointee_of(*root), stored.iter().copied());
    let rest = loaded.get(stored.len()..).filter(|_| is_same_so_far);
    rest.and_then(|rest| literal_path(ctx, stored_type, rest))
        .map_or(Overlap::Possible, Overlap::Within)
}

/// An index is signed, at its own width.
fn constant_index(ctx: &IrContext, index: Id) -> Option<i64> {
    let width = ctx.scalar_width(ctx.type_of(index))?;
    Some(crate::analysis::evaluate::sign_extend(ctx.constant_bits(index)?, width))
}

/// Whether stepping by `first` and then by `second` elements of `stride` bytes leads where their
/// sum does. Each is extended by itself, while the sum wraps at their width.
pub(crate) fn may_add_indices(
    ctx: &IrContext,
    [first, second]: [Id; 2],
    stride: Option<u32>,
    pointer: Id,
) -> bool {
    let [width, other_width] = [first, second].map(|it| ctx.scalar_width(ctx.type_of(it)));
    let Some(width) = width.filter(|_| width == other_width) else { return false };
    if let Some((first, second)) = constant_index(ctx, first).zip(constant_index(ctx, second)) {
        return (0..1i128 << (width - 1)).contains(&(i128::from(first) + i128::from(second)));
    }
    let offsets_have_32_bits = match ctx.addressing_model() {
        AddressingModel::Physical32 => true,
        AddressingModel::Physical64 => false,
        // Elements of two bytes or more have indices below 2³¹.
        _ => {
            stride >= Some(2)
                && ctx.storage_class_of(pointer) != Some(StorageClass::PhysicalStorageBuffer)
                && !ctx.has_capability(Capability::Shader64BitIndexingEXT)
        }
    };
    width == 64 || (width == 32 && offsets_have_32_bits)
}
