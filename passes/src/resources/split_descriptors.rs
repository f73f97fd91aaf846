//! Replaces arrays and structs of descriptors with a variable for each part that is used.
//!
//! The parts take consecutive bindings from that of the whole, whether they are used or not. The
//! indices of input attachments count up in the same way.

use super::binding::{Binding, describe, descriptors};
use crate::analysis::legality::is_preserved;
use crate::analysis::types::peel_arrays;
use crate::edit::interfaces::replace_in_interfaces;
use crate::edit::non_semantic::kill_remarks_about;
use crate::limits::MAX_DESCRIPTOR_PARTS;
use rustc_hash::FxHashMap;
use spirv_opt_core::{
    At, Decoration, Error, ErrorKind, Id, Inst, IrContext, Op, Result, Section, StorageClass, Type,
    View,
};
use std::collections::BTreeMap;

/// Which variables to split.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Splitting {
    Arrays,
    /// Structs, and the arrays that hold them.
    Structs,
    Both,
}

pub(super) fn run(ctx: &mut IrContext, splitting: Splitting) -> Result<()> {
    let mut splitter = Splitter::new(ctx);
    let mut pending: Vec<Id> = descriptors(ctx).into_iter().rev().map(|it| it.0).collect();
    let mut replaced = Vec::new();
    let mut parts_of = FxHashMap::default();
    while let Some(variable) = pending.pop() {
        if is_wanted(ctx, variable, splitting) {
            let parts = splitter.split(ctx, variable)?;
            pending.extend(parts.iter().rev());
            parts_of.insert(variable, parts);
            replaced.push(variable);
        }
    }
    replace_in_interfaces(ctx, &parts_of);
    for variable in replaced {
        // What is left is `CounterBuffer`, which cannot name the parts.
        for decoration in ctx.users(variable) {
            if ctx.op(decoration) == Op::DecorateId {
                ctx.kill_inst(decoration);
            }
        }
        ctx.kill_def(variable);
    }
    Ok(())
}

fn is_wanted(ctx: &IrContext, variable: Id, splitting: Splitting) -> bool {
    let ty = ctx.pointee_of(variable);
    match ctx.ty(ty) {
        Type::Array { .. } if splitting != Splitting::Structs => true,
        // An empty buffer looks like a struct of no descriptors, and has to stay if it matters.
        Type::Struct { members: [] } if is_needed(ctx, variable) => false,
        Type::Array { .. } | Type::Struct { .. } => {
            splitting != Splitting::Arrays && holds_descriptors(ctx, peel_arrays(ctx, ty).1)
        }
        _ => false,
    }
}

fn is_needed(ctx: &IrContext, variable: Id) -> bool {
    is_preserved(ctx, variable) || ctx.uses(variable).any(|it| ctx.block_of(it.inst).is_some())
}

/// Whether `ty` is a struct of descriptors, as opposed to the contents of a buffer.
fn holds_descriptors(ctx: &IrContext, ty: Id) -> bool {
    ctx.def_op(ty) == Op::TypeStruct
        && ctx.decorations_of_kind(ty, Decoration::Offset).next().is_none()
}

struct Splitter {
    /// How many bindings each array or struct of descriptors takes, if that is known.
    binding_counts: FxHashMap<Id, Option<u32>>,
    /// The parts of the variable that is being split, by index.
    parts: BTreeMap<u32, Id>,
    parts_made: usize,
}

impl Splitter {
    fn new(ctx: &IrContext) -> Self {
        let (binding_counts, parts) = Default::default();
        let mut splitter = Self { binding_counts, parts, parts_made: 0 };
        for ty in ctx.section(Section::Globals).map(|inst| ctx.result(inst)) {
            if ctx.def_op(ty) == Op::TypeArray || holds_descriptors(ctx, ty) {
                let count =
                    ctx.part_count(ty).and_then(|end| splitter.bindings_before(ctx, ty, end));
                splitter.binding_counts.insert(ty, count);
            }
        }
        splitter
    }

    /// How many bindings the parts of `ty` before `index` take.
    fn bindings_before(&self, ctx: &IrContext, ty: Id, index: u32) -> Option<u32> {
        let count = |index| *self.binding_counts.get(&ctx.part_type(ty, index)).unwrap_or(&Some(1));
        match ctx.ty(ty) {
            Type::Struct { .. } => (0..index).try_fold(0, |sum, it| count(it)?.checked_add(sum)),
            _ => count(0)?.checked_mul(index),
        }
    }

    /// Moves all code from `variable` to its parts, and returns them.
    fn split(&mut self, ctx: &mut IrContext, variable: Id) -> Result<Vec<Id>> {
        kill_remarks_about(ctx, vec![variable]);
        if is_preserved(ctx, variable) {
            for index in 0..ctx.part_count(ctx.pointee_of(variable)).unwrap_or(1) {
                self.part(ctx, variable, index)?;
            }
        }
        let mut users = code_users(ctx, variable);
        while let Some(user) = users.pop() {
            match ctx.view(user) {
                View::AccessChain { indices: [], .. } | View::CopyObject { .. } => {
                    users.extend(code_users(ctx, ctx.result(user)));
                    ctx.replace_def(ctx.result(user), variable);
                }
                View::AccessChain { .. } => self.split_chain(ctx, variable, user)?,
                View::Load { access, .. } => {
                    let access = access.to_vec();
                    self.split_load(ctx, variable, user, &access)?;
                }
                _ => return Err(used_whole(ctx, variable, user)),
            }
        }
        Ok(std::mem::take(&mut self.parts).into_values().collect())
    }

    fn split_chain(&mut self, ctx: &mut IrContext, variable: Id, chain: Inst) -> Result<()> {
        let [_base, index] = ctx.ids(chain);
        let index = ctx.constant_u32(index).ok_or_else(|| {
            let cause = "an index into it is not constant; run \
                         --replace-desc-array-access-using-var-index first";
            refusal(ctx, variable, cause)
        })?;
        let part = self.part(ctx, variable, index)?;
        select_part(ctx, chain, part);
        Ok(())
    }

    fn split_load(
        &mut self,
        ctx: &mut IrContext,
        variable: Id,
        load: Inst,
        access: &[u32],
    ) -> Result<()> {
        let whole = ctx.result(load);
        let mut loaded = BTreeMap::new();
        for extract in code_users(ctx, whole) {
            let View::Extract { path: &[index, ..], .. } = ctx.view(extract) else {
                return Err(used_whole(ctx, variable, extract));
            };
            let part = self.part(ctx, variable, index)?;
            let value = *loaded.entry(index).or_insert_with(|| {
                let operands = [&[part.get()], access].concat();
                let value = ctx.emit(At::Before(load), Op::Load, ctx.pointee_of(part), operands);
                ctx.clone_decorations(whole, value, |_| true);
                value
            });
            select_part(ctx, extract, value);
        }
        ctx.kill_inst(load);
        Ok(())
    }

    /// The variable for part `index` of `variable`.
    fn part(&mut self, ctx: &mut IrContext, variable: Id, index: u32) -> Result<Id> {
        if let Some(part) = self.parts.get(&index) {
            return Ok(*part);
        }
        let ty = ctx.pointee_of(variable);
        match ctx.part_count(ty) {
            None => return Err(refusal(ctx, variable, "its length is not a plain constant")),
            Some(count) if index >= count => {
                return Err(refusal(ctx, variable, &format!("index {index} is out of range")));
            }
            Some(_) => {}
        }
        let count_from = |first: u32| first.checked_add(self.bindings_before(ctx, ty, index)?);
        let uncountable = || refusal(ctx, variable, "its bindings cannot be counted");
        let number = Binding::of(ctx, variable).and_then(|first| count_from(first.number));
        let number = number.ok_or_else(uncountable)?;
        let attachment = ctx.decoration_value(variable, Decoration::InputAttachmentIndex);
        let attachment =
            attachment.map(|first| count_from(first).ok_or_else(uncountable)).transpose()?;
        self.parts_made += 1;
        if self.parts_made > MAX_DESCRIPTOR_PARTS {
            let message =
                format!("splitting the descriptors takes over {MAX_DESCRIPTOR_PARTS} variables");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let part = declare_part(ctx, variable, index);
        ctx.decorate(part, Decoration::Binding, &[number]);
        if let Some(attachment) = attachment {
            ctx.decorate(part, Decoration::InputAttachmentIndex, &[attachment]);
        }
        self.parts.insert(index, part);
        Ok(part)
    }
}

/// A variable with the type, name and decorations of part `index`, but no binding and no
/// attachment index.
fn declare_part(ctx: &mut IrContext, variable: Id, index: u32) -> Id {
    let ty = ctx.pointee_of(variable);
    let class = ctx.storage_class_of(variable).unwrap_or(StorageClass::UniformConstant);
    let pointer = ctx.pointer_type(class, ctx.part_type(ty, index));
    let part = ctx.emit(At::Section(Section::Globals), Op::Variable, pointer, [class]);
    ctx.clone_decorations(variable, part, |it| {
        !matches!(it.kind, Decoration::Binding | Decoration::InputAttachmentIndex)
    });
    let of_member = ctx.decorations(ty).filter(|it| it.member == Some(index));
    let of_member: Vec<_> = of_member.map(|it| (it.kind, it.parameters.to_vec())).collect();
    for (kind, parameters) in of_member {
        ctx.decorate(part, kind, &parameters);
    }
    if let Some(name) = ctx.name(variable) {
        let name = match ctx.ty(ty) {
            Type::Struct { .. } => {
                format!("{name}.{}", ctx.member_name(ty, index).unwrap_or(index.to_string()))
            }
            _ => format!("{name}[{index}]"),
        };
        ctx.set_name(part, &name);
    }
    part
}

/// Makes an access chain or extract start at `part`, where its first index led.
fn select_part(ctx: &mut IrContext, inst: Inst, part: Id) {
    const BASE_AND_FIRST_INDEX: usize = 2;
    if ctx.operands(inst).len() == BASE_AND_FIRST_INDEX
        && ctx.result_type(inst) == ctx.type_of(part)
    {
        ctx.replace_def(ctx.result(inst), part);
    } else {
        ctx.edit_operands(inst, |operands| {
            drop(operands.splice(..BASE_AND_FIRST_INDEX, [part.get()]))
        });
    }
}

fn code_users(ctx: &IrContext, id: Id) -> Vec<Inst> {
    let mut users = ctx.users(id);
    users.retain(|user| ctx.block_of(*user).is_some() && ctx.debug_op(*user).is_none());
    users
}

fn refusal(ctx: &IrContext, variable: Id, cause: &str) -> Error {
    Error::refused(format!("cannot split {}: {cause}", describe(ctx, variable)))
}

fn used_whole(ctx: &IrContext, variable: Id, user: Inst) -> Error {
    refusal(ctx, variable, &format!("{} uses it as a whole", ctx.op(user)))
}
