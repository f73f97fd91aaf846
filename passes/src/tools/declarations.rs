//! Adding functions, buffers and interface variables.

use crate::edit::interfaces::belongs_in_interface;
use crate::edit::values::NO_OPERANDS;
use spirv_opt_core::grammar::FunctionControl;
use spirv_opt_core::{
    At, Capability, Decoration, Error, Id, Inst, IrContext, Op, Result, Section, StorageClass,
    Version, words,
};

/// What [`add_function`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewFunction {
    /// The function, to call it by.
    pub id: Id,
    /// Its parameters.
    pub parameters: Vec<Id>,
    /// Its one block, which is empty and has yet to be ended with a return.
    pub entry: Id,
}

/// Adds a function that returns the type `returns`, with parameters of the types `parameters`.
pub fn add_function(ctx: &mut IrContext, returns: Id, parameters: &[Id]) -> NewFunction {
    let signature: Vec<u32> = [returns].iter().chain(parameters).map(|ty| ty.get()).collect();
    let signature = ctx.intern(Op::TypeFunction, Id::NONE, &signature);
    let header = words![FunctionControl::None, signature];
    let id = ctx.emit(At::Section(Section::Functions), Op::Function, returns, header);
    let mut add = |op: Op, ty: Id| ctx.emit(At::End(id), op, ty, NO_OPERANDS);
    let parameters = parameters.iter().map(|ty| add(Op::FunctionParameter, *ty)).collect();
    let entry = add(Op::Label, Id::NONE);
    ctx.insert(At::End(id), Op::FunctionEnd, NO_OPERANDS);
    NewFunction { id, parameters, entry }
}

/// Adds the storage buffer `buffer { uint words[]; }`, which every entry point may use, and returns
/// its variable. It refuses a module that is not a shader, or that has this binding already.
pub fn add_buffer(ctx: &mut IrContext, set: u32, binding: u32) -> Result<Id> {
    let place = [(Decoration::DescriptorSet, set), (Decoration::Binding, binding)];
    let is_there = |id| place.iter().all(|(kind, it)| ctx.decoration_value(id, *kind) == Some(*it));
    if let Some(other) = ctx.global_variables().find(|id| is_there(*id)) {
        return Err(Error::refused(format!("{other} has binding {binding} of set {set} already")));
    } else if !ctx.has_capability(Capability::Shader) {
        return Err(Error::refused("only a shader can have a storage buffer"));
    }
    let (class, block_kind) = match ctx.version() >= Version::new(1, 3) {
        true => (StorageClass::StorageBuffer, Decoration::Block),
        false => (StorageClass::Uniform, Decoration::BufferBlock),
    };
    let (word, globals) = (ctx.int_type(32, false), At::Section(Section::Globals));
    let array = ctx.emit(globals, Op::TypeRuntimeArray, Id::NONE, [word]);
    ctx.decorate(array, Decoration::ArrayStride, &[u32::BITS / 8]);
    let block = ctx.emit(globals, Op::TypeStruct, Id::NONE, [array]);
    ctx.decorate(block, block_kind, &[]);
    ctx.decorate_member(block, 0, Decoration::Offset, &[0]);

    let buffer = add_global(ctx, class, block, |_| true);
    place.into_iter().for_each(|(kind, value)| ctx.decorate(buffer, kind, &[value]));
    Ok(buffer)
}

/// Adds a variable that holds a `ty`, for the `OpEntryPoint` `entry_point` to use. An input or
/// output has yet to be decorated with its `Location` or `BuiltIn`.
pub fn add_interface_variable(
    ctx: &mut IrContext,
    entry_point: Inst,
    class: StorageClass,
    ty: Id,
) -> Id {
    add_global(ctx, class, ty, |other| other == entry_point)
}

/// Adds a variable, and lists it in the entry points that use it if their version wants that.
fn add_global(
    ctx: &mut IrContext,
    class: StorageClass,
    ty: Id,
    is_user: impl Fn(Inst) -> bool,
) -> Id {
    let pointer = ctx.pointer_type(class, ty);
    let variable = ctx.emit(At::Section(Section::Globals), Op::Variable, pointer, [class]);
    if belongs_in_interface(ctx, variable) {
        for entry_point in ctx.entry_points().into_iter().filter(|it| is_user(it.inst)) {
            ctx.set_interface(
                entry_point.inst,
                entry_point.interface.into_iter().chain([variable]),
            );
        }
    }
    variable
}
