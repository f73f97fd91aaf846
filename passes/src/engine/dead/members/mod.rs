//! Removes the struct members that nothing selects.
//!
//! Liveness belongs to types, not to values: moving a whole struct keeps no member alive, while
//! selecting a member anywhere keeps it everywhere. The members that stay keep their offsets.

mod liveness;
mod wrappers;

use crate::analysis::code::find_code;
use crate::analysis::types::types_containing;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::grammar::AddressingModel;
use spirv_opt_core::operand::{DESCRIBED, MEMBER};
use spirv_opt_core::{AccessChain, Capability, DebugOp, Id, Inst, IrContext, Op, Section};

/// Removes dead members, with their names and decorations, and renumbers the others.
pub(crate) fn eliminate_dead_members(ctx: &mut IrContext) {
    // Where types have no stated offsets, each member decides where the next one is.
    let lays_out_implicitly = !ctx.has_capability(Capability::Shader)
        || matches!(
            ctx.addressing_model(),
            AddressingModel::Physical32 | AddressingModel::Physical64
        );
    if lays_out_implicitly || ctx.has_capability(Capability::LongCompositesINTEL) {
        return;
    }
    let structs: Vec<Inst> =
        ctx.section(Section::Globals).filter(|it| ctx.op(*it) == Op::TypeStruct).collect();
    if structs.is_empty() {
        return;
    }
    wrappers::unwrap_blocks(ctx, &structs);
    let mut live = liveness::analyze(ctx, &structs);
    let mut renumbering = Renumbering::default();
    for &inst in &structs {
        let ty = ctx.result(inst);
        renumbering.add(ty, live.members(ty));
    }
    if renumbering.0.is_empty() {
        return;
    }
    hide_thinned_from_debugger(ctx, &renumbering);
    // Paths are followed through the old types, so those change last.
    for inst in live.into_mentions() {
        renumbering.update(ctx, inst);
    }
    for inst in structs {
        renumbering.update_annotations(ctx, ctx.result(inst));
        renumbering.drop_parts(ctx, inst, ctx.result(inst));
    }
}

/// A debugger would look for the members of a local variable where they used to be.
fn hide_thinned_from_debugger(ctx: &mut IrContext, renumbering: &Renumbering) {
    if !ctx.may_have_debug_info() {
        return;
    }
    let thinned = types_containing(ctx, |ty| renumbering.0.contains_key(&ty));
    let shows_thinned = |inst: Inst| {
        let described = ctx.id_at(inst, DESCRIBED);
        matches!(ctx.debug_op(inst), Some(DebugOp::Value | DebugOp::Declare))
            && thinned.contains(ctx.pointee_of(described).some().unwrap_or(ctx.type_of(described)))
    };
    find_code(ctx, shows_thinned).into_iter().for_each(|inst| ctx.withdraw_description(inst));
}

/// Whether `annotation` names or decorates one member.
fn is_about_member(ctx: &IrContext, annotation: Inst) -> bool {
    ctx.op(annotation) == Op::MemberName
        || ctx.as_decoration(annotation).is_some_and(|it| it.member.is_some())
}

/// The operand word with the composite that `inst` reads a part of, and where its literal path starts.
fn literal_path(ctx: &IrContext, inst: Inst) -> Option<(usize, usize)> {
    let (op, skipped) = match (ctx.op(inst), ctx.operands(inst)) {
        (Op::SpecConstantOp, &[opcode, ..]) => (Op(opcode as u16), 1),
        (op, _) => (op, 0),
    };
    match op {
        Op::CompositeExtract => Some((skipped, skipped + 1)),
        Op::CompositeInsert => Some((skipped + 1, skipped + 2)),
        _ => None,
    }
}

/// The operand word, the composite type and the index of each selection that `inst` makes.
fn selections(ctx: &IrContext, inst: Inst) -> SmallVec<[(usize, Id, u32); 4]> {
    let operands = ctx.operands(inst);
    if let Some(chain) = AccessChain::new(ctx, inst) {
        let steps = chain.steps(ctx);
        steps
            .filter_map(|it| Some((it.operand, it.composite, ctx.constant_u32(it.index)?)))
            .collect()
    } else if let Some((composite, start)) = literal_path(ctx, inst) {
        let path = operands.iter().enumerate().skip(start);
        path.scan(ctx.type_of(ctx.id_at(inst, composite)), |ty, (operand, &index)| {
            Some((operand, std::mem::replace(ty, ctx.part_type(*ty, index)), index))
        })
        .collect()
    } else if let (Op::ArrayLength, &[structure, member]) = (ctx.op(inst), operands) {
        [(MEMBER, ctx.pointee_of(Id::new(structure)), member)].into_iter().collect()
    } else {
        SmallVec::new()
    }
}

/// For each struct that shrinks, the new index of each member that stays.
#[derive(Default)]
struct Renumbering(FxHashMap<Id, Vec<Option<u32>>>);

impl Renumbering {
    fn add(&mut self, ty: Id, live: &[bool]) {
        if live.contains(&false) {
            let mut indices = 0..;
            self.0.insert(ty, live.iter().map(|live| live.then(|| indices.next())?).collect());
        }
    }

    /// What becomes of part `index` of any composite type.
    fn get(&self, ty: Id, index: u32) -> Option<u32> {
        self.0.get(&ty).and_then(|it| it.get(index as usize)).copied().unwrap_or(Some(index))
    }

    fn update(&self, ctx: &mut IrContext, inst: Inst) {
        if matches!(
            ctx.op(inst),
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
        ) {
            return self.drop_parts(ctx, inst, ctx.result_type(inst));
        }
        for (operand, ty, old) in selections(ctx, inst) {
            match self.get(ty, old) {
                Some(new) if new == old => {}
                Some(new) if ctx.id_mask(inst)[operand] => {
                    let index_type = ctx.type_of(ctx.id_at(inst, operand));
                    let index = ctx.scalar_constant(index_type, new.into());
                    ctx.set_operand(inst, operand, index);
                }
                Some(new) => ctx.set_operand(inst, operand, new),
                // Only an insertion can name a dead member.
                None => {
                    let [_object, composite] = ctx.ids(inst);
                    return ctx.replace_def(ctx.result(inst), composite);
                }
            }
        }
    }

    /// Removes the dead members from an instruction that has one operand for each member of `ty`.
    fn drop_parts(&self, ctx: &mut IrContext, inst: Inst, ty: Id) {
        if let Some(members) = self.0.get(&ty) {
            let mut members = members.iter();
            let mut stays = || members.next().is_some_and(Option::is_some);
            ctx.edit_operands(inst, |parts| parts.retain(|_| stays()));
        }
    }

    fn update_annotations(&self, ctx: &mut IrContext, ty: Id) {
        if !self.0.contains_key(&ty) {
            return;
        }
        let mut annotations = ctx.annotations(ty).to_vec();
        annotations.sort_unstable();
        annotations.dedup();
        for inst in annotations.into_iter().rev() {
            if is_about_member(ctx, inst) {
                match self.get(ty, ctx.operands(inst)[MEMBER]) {
                    Some(member) => ctx.set_operand(inst, MEMBER, member),
                    None => ctx.kill_inst(inst),
                }
            } else if ctx.op(inst) == Op::GroupMemberDecorate {
                self.update_group(ctx, inst, ty);
            }
        }
    }

    fn update_group(&self, ctx: &mut IrContext, application: Inst, ty: Id) {
        let (group, targets) = ctx.operands(application).split_at(1);
        let kept = targets.as_chunks().0.iter().filter_map(|&[target, member]| {
            Some([target, if target == ty.get() { self.get(ty, member)? } else { member }])
        });
        let operands: Vec<u32> = group.iter().copied().chain(kept.flatten()).collect();
        if operands.len() == group.len() {
            ctx.kill_inst(application);
        } else {
            ctx.rewrite(application, Op::GroupMemberDecorate, operands);
        }
    }
}
