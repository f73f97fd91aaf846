//! Where a pointer points, and who else can touch that memory.

use super::Facts;
use super::facts::{Contents, is_volatile};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirv_opt_core::grammar::MemoryAccess;
use spirv_opt_core::operand::POINTER;
use spirv_opt_core::{
    AccessChain, BuiltIn, Decoration, Id, Inst, IrContext, Op, StorageClass, Type, View,
};

/// Longer chains of access chains are taken for pointers of unknown origin, which bounds the work.
const MAX_CHAIN: usize = 64;

/// The indices from a root down to a part of it.
pub(crate) type Path = SmallVec<[Id; 6]>;

/// What the access chains that lead to `pointer` start from: usually a variable or a parameter.
#[inline]
pub(crate) fn root(ctx: &IrContext, mut pointer: Id) -> Id {
    for _ in 0..MAX_CHAIN {
        match ctx.view_def(pointer) {
            View::AccessChain { base, .. } | View::CopyObject { value: base } => pointer = base,
            _ => break,
        }
    }
    pointer
}

/// The [`root`] of `pointer`, and the indices that lead from there to it.
pub(crate) fn path(ctx: &IrContext, mut pointer: Id) -> (Id, Path) {
    let mut path = Path::new();
    for _ in 0..MAX_CHAIN {
        match ctx.view_def(pointer) {
            View::AccessChain { base, indices } => {
                path.extend(indices.iter().rev().map(|it| Id::new(*it)));
                pointer = base;
            }
            View::CopyObject { value } => pointer = value,
            _ => break,
        }
    }
    path.reverse();
    (pointer, path)
}

/// Whether memory operands ask for nothing but an alignment or a cache hint.
#[inline]
pub(crate) fn is_plain(access: &[u32]) -> bool {
    let hints = MemoryAccess::Aligned | MemoryAccess::Nontemporal;
    access.first().is_none_or(|mask| MemoryAccess(*mask).without(hints) == MemoryAccess::None)
}

/// The uses of a variable, followed through access chains.
#[derive(Default)]
pub(crate) struct Accesses {
    pub(crate) loads: SmallVec<[Inst; 8]>,
    pub(crate) stores: SmallVec<[Inst; 8]>,
    /// Each comes after its base.
    pub(crate) chains: SmallVec<[Inst; 8]>,
    pub(crate) texel_pointers: SmallVec<[Inst; 8]>,
}

impl Accesses {
    /// `None` if anything but plain loads and stores can reach `variable`. Entry points that list
    /// it do not count.
    pub(crate) fn of(ctx: &IrContext, variable: Id) -> Option<Self> {
        Self::with_texel_pointers(ctx, variable).filter(|it| it.texel_pointers.is_empty())
    }

    /// Like [`Accesses::of`], but an image variable may also be given to `OpImageTexelPointer`.
    pub(crate) fn with_texel_pointers(ctx: &IrContext, variable: Id) -> Option<Self> {
        let mut found = Self::default();
        let (mut pointer, mut followed) = (variable, 0);
        loop {
            for place in ctx.strong_uses(pointer) {
                let list = match ctx.view(place.inst) {
                    _ if ctx.op(place.inst) == Op::EntryPoint => continue,
                    _ if place.operand != Some(POINTER) => return None,
                    View::Load { access, .. } if is_plain(access) => &mut found.loads,
                    View::Store { access, .. } if is_plain(access) => &mut found.stores,
                    View::AccessChain { .. } | View::CopyObject { .. } => &mut found.chains,
                    _ if ctx.op(place.inst) == Op::ImageTexelPointer => &mut found.texel_pointers,
                    _ => return None,
                };
                list.push(place.inst);
            }
            let Some(&chain) = found.chains.get(followed) else { break };
            (pointer, followed) = (ctx.result(chain), followed + 1);
        }
        found.chains.iter().all(|chain| root(ctx, ctx.result(*chain)) == variable).then_some(found)
    }

    /// Kills the stores and the chains. The loads must be gone.
    pub(crate) fn kill_rest(&self, ctx: &mut IrContext) {
        self.stores.iter().chain(self.chains.iter().rev()).for_each(|inst| ctx.kill_inst(*inst));
    }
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

/// The region of the pointers whose [`root`] is `root`.
pub(crate) fn region(ctx: &IrContext, facts: &Facts, root: Id) -> Region {
    let Type::Pointer { class, pointee } = ctx.ty(ctx.type_of(root)) else {
        return Region::Volatile;
    };
    let is_variable = ctx.def_op(root).is_variable();
    let is_own = matches!(class, StorageClass::Function | StorageClass::Private);
    if facts.has_volatile
        && ((!is_variable && !is_own)
            || facts.contents(ctx, pointee).contains(Contents::VOLATILE)
            || ctx.decorations(root).any(|it| is_volatile(it.kind)))
    {
        return Region::Volatile;
    }
    match class {
        StorageClass::Input if changes_while_running(ctx, facts, root) => Region::Volatile,
        StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant => {
            Region::ReadOnly
        }
        StorageClass::Uniform if is_variable && is_block(ctx, pointee) => Region::ReadOnly,
        StorageClass::Uniform | StorageClass::StorageBuffer
            if is_variable && is_never_written(ctx, root, pointee) =>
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
        StorageClass::Workgroup if ctx.def_op(root) == Op::Variable && !is_block(ctx, pointee) => {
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

fn changes_while_running(ctx: &IrContext, facts: &Facts, input: Id) -> bool {
    let built_in = ctx.decoration_value(input, Decoration::BuiltIn).map(BuiltIn);
    built_in.is_some_and(|it| it == BuiltIn::HelperInvocation || facts.volatile_builtins)
}

/// Whether a buffer is `NonWritable` and, not being `Aliased`, is not written under another name.
fn is_never_written(ctx: &IrContext, variable: Id, block: Id) -> bool {
    let covers_members = || {
        let members =
            ctx.decorations_of_kind(block, Decoration::NonWritable).filter_map(|it| it.member);
        let members: FxHashSet<u32> = members.collect();
        ctx.def_op(block) == Op::TypeStruct && ctx.part_count(block) == Some(members.len() as u32)
    };
    (ctx.has_decoration(variable, Decoration::NonWritable) || covers_members())
        && [variable, block]
            .iter()
            .all(|it| ctx.decorations_of_kind(*it, Decoration::Aliased).next().is_none())
}

/// Whether `ty` is a `Block` or an array of them.
fn is_block(ctx: &IrContext, mut ty: Id) -> bool {
    for _ in 0..MAX_CHAIN {
        match ctx.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => ty = element,
            _ => break,
        }
    }
    ctx.has_decoration(ty, Decoration::Block)
}

/// The indices of `path` as numbers, if each is a constant within the bounds of its part of `ty`.
pub(crate) fn literal_path(ctx: &IrContext, mut ty: Id, path: &[Id]) -> Option<SmallVec<[u32; 6]>> {
    let step = |index: &Id| {
        let index = ctx
            .constant_u32(*index)
            .filter(|index| ctx.part_count(ty).is_some_and(|count| *index < count))?;
        ty = ctx.part_type(ty, index);
        Some(index)
    };
    path.iter().map(step).collect()
}

/// Whether `inst` is an access chain to a fixed place in a variable, or reads plain data from such
/// a place that never changes and needs no descriptor, which might not be bound. Either can run anywhere, though its opcode alone does not say so.
pub(crate) fn is_fixed_read(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    let (pointer, reads) = match ctx.view(inst) {
        View::AccessChain { .. } => (ctx.result(inst), false),
        View::Load { pointer, access }
            if is_plain(access) && facts.is_plain_data(ctx, ctx.result_type(inst)) =>
        {
            (pointer, true)
        }
        _ => return false,
    };
    let (root, path) = path(ctx, pointer);
    let ty = ctx.pointee_of(root);
    // An element of an array of descriptors need not be bound.
    let is_descriptor_array = || {
        matches!(ctx.ty(ty), Type::Array { .. }) && ctx.has_decoration(root, Decoration::Binding)
    };
    ctx.def_op(root) == Op::Variable
        && literal_path(ctx, ty, &path).is_some()
        && !is_descriptor_array()
        && (!reads
            || (region(ctx, facts, root) == Region::ReadOnly
                && !ctx.has_decoration(root, Decoration::Binding)))
}

/// The pointers that `inst` offsets, copies or chooses among. None if it does something else.
pub(crate) fn source_pointers(ctx: &IrContext, inst: Inst) -> SmallVec<[Id; 2]> {
    if ctx.storage_class_of(ctx.result(inst)).is_none() {
        return SmallVec::new();
    }
    match ctx.op(inst) {
        Op::CopyObject => ctx.id_operands(inst).collect(),
        Op::Select => ctx.id_operands(inst).skip(1).collect(),
        Op::Phi => ctx.phi_entries(inst).map(|(value, _)| value).collect(),
        _ => AccessChain::new(ctx, inst).map(|chain| chain.base).into_iter().collect(),
    }
}
