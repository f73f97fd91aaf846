//! Rules that simplify one instruction by looking at its operands and their definitions.
//!
//! Identities on one lane are data, in [`algebra`]. Rules about the structure of composites,
//! pointers and types are functions. A rule either names an existing value or rewrites the
//! instruction in place. The driver here, not each rule, sees to result types and decorations.

mod across_lanes;
pub mod algebra;
mod casts;
mod composites;
mod matrices;
mod order;
mod pointers;
mod vectors;

pub(crate) use order::is_commutative;
pub(crate) use pointers::{combine_access_chain, combine_element_chain};
pub(crate) use vectors::is_lanewise;

use crate::analysis::Facts;
use crate::analysis::evaluate::{Number, Operation, Value, evaluate};
use crate::analysis::float_controls::{FloatControls, Licences};
use crate::analysis::known_bits::possible_bits;
use crate::analysis::legality::is_permission;
use crate::edit::values::{allow_wrapping, just_before};
use smallvec::SmallVec;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{Decoration, Id, Inst, IrContext, Op};
use std::cell::Cell;

/// What became of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Folded {
    /// It equals this value.
    Value(Id),
    /// It is now another instruction, which may fold further.
    Rewritten,
}

/// A structural rule. It sees the first three arguments of the instruction.
struct Rule {
    name: &'static str,
    apply: fn(&mut Fold<'_>, [Id; 3]) -> Option<Folded>,
}

/// The rules that these functions are.
macro_rules! named {
    ($($function:path),* $(,)?) => { &[$(Rule { name: stringify!($function), apply: $function }),*] };
}
use named;

const FAMILIES: u32 = 6;

const fn structural_rules(family: u32, op: Op) -> &'static [Rule] {
    match family {
        0 => order::rules(op),
        1 => casts::rules(op),
        2 => across_lanes::rules(op),
        3 => composites::rules(op),
        4 => matrices::rules(op),
        _ => pointers::rules(op),
    }
}

/// A mask of the families that may have rules for `op`.
fn families(op: Op) -> u8 {
    static MASKS: [u8; 512] = {
        let (mut masks, mut next) = ([0; 512], 0);
        while next < masks.len() as u32 * FAMILIES {
            let (opcode, family) = (next / FAMILIES, next % FAMILIES);
            let has_rules = !structural_rules(family, Op(opcode as u16)).is_empty();
            masks[opcode as usize] |= (has_rules as u8) << family;
            next += 1;
        }
        masks
    };
    MASKS.get(usize::from(op.0)).copied().unwrap_or((1 << FAMILIES) - 1)
}

/// Simplifies `inst` by one step. Instructions that this adds before it go to `created`.
pub(crate) fn fold(
    ctx: &mut IrContext,
    facts: &Facts,
    inst: Inst,
    created: &mut Vec<Inst>,
) -> Option<Folded> {
    let (operation, first_argument) = Operation::of(ctx, inst);
    let (op, ty, result) = (ctx.op(inst), ctx.result_type(inst), ctx.result(inst));
    if families(op) == 0 && !computes(operation) {
        return None;
    }
    let mut fold = Fold {
        ctx,
        facts,
        inst,
        op,
        ty,
        floats: facts.floats,
        is_low_precision: false,
        float_mode: None,
        last_bits: Cell::new((Id::NONE, None)),
        created,
    };
    if !fold.ctx.annotations(result).is_empty() {
        fold.read_decorations(result)?;
    }
    if facts.has_storage_only_types && !fold.may_compute() {
        return None;
    }
    if let Some(constant) = fold.evaluate(operation, first_argument) {
        return Some(Folded::Value(constant));
    }
    let arguments = fold.arguments(inst, first_argument);
    let (rule, folded) = algebra::apply(&mut fold, operation, arguments)
        .or_else(|| fold.apply_structural(arguments))?;
    log::trace!("rule {rule} on {result}");
    match folded {
        // Integer operations do not mind the signedness of their operands, but their users may.
        Folded::Value(value) if fold.ctx.type_of(value) != ty => fold.rewrite(Op::Bitcast, [value]),
        folded => Some(folded),
    }
}

/// Whether `operation` may be computed from constants, or be the root of an algebraic rule.
#[inline]
fn computes(operation: Operation) -> bool {
    match operation {
        Operation::Core(op) => matches!(
            op.class(),
            Class::Arithmetic | Class::Bit | Class::Conversion | Class::Relational
        ),
        Operation::Glsl(_) => true,
    }
}

/// Whether a decoration says how freely a float operation may be rewritten.
fn is_float_mode(kind: Decoration) -> bool {
    matches!(kind, Decoration::NoContraction | Decoration::FPFastMathMode)
}

/// The decoration of `id` that [`is_float_mode`], and its mask if it has one.
fn float_mode(ctx: &IrContext, id: Id) -> Option<(Decoration, Option<u32>)> {
    let decoration = ctx.decorations(id).find(|it| is_float_mode(it.kind))?;
    Some((decoration.kind, decoration.parameters.first().copied()))
}

/// The instruction being folded, and the means to look around it.
struct Fold<'a> {
    ctx: &'a mut IrContext,
    facts: &'a Facts,
    inst: Inst,
    op: Op,
    ty: Id,
    floats: FloatControls,
    is_low_precision: bool,
    float_mode: Option<(Decoration, Option<u32>)>,
    /// The last answer of `possible_bits`. One rule after another asks about the same operand.
    last_bits: Cell<(Id, Option<u64>)>,
    created: &'a mut Vec<Inst>,
}

impl Fold<'_> {
    /// `None` if a decoration changes what the instruction means.
    fn read_decorations(&mut self, result: Id) -> Option<()> {
        self.floats = self.floats.of_result(self.ctx, result)?;
        self.is_low_precision = self.ctx.has_decoration(result, Decoration::RelaxedPrecision);
        self.float_mode = float_mode(self.ctx, result);
        Some(())
    }

    #[inline]
    fn apply_structural(&mut self, arguments: [Id; 3]) -> Option<(&'static str, Folded)> {
        let mut families = families(self.op);
        while families != 0 {
            for rule in structural_rules(families.trailing_zeros(), self.op) {
                if let Some(folded) = (rule.apply)(self, arguments) {
                    return Some((rule.name, folded));
                }
            }
            families &= families - 1;
        }
        None
    }

    fn may_compute(&self) -> bool {
        let is_storage_only = |ty| {
            self.facts
                .contents(self.ctx, ty)
                .contains(crate::analysis::facts::Contents::STORAGE_ONLY)
        };
        !is_storage_only(self.ty)
            && !self.ctx.id_operands(self.inst).any(|id| is_storage_only(self.ctx.type_of(id)))
    }

    fn evaluate(&mut self, operation: Operation, first_argument: usize) -> Option<Id> {
        let arguments = self.ctx.operands(self.inst).get(first_argument..)?;
        if !arguments.iter().all(|it| self.ctx.is_constant(Id::new(*it))) || !computes(operation) {
            return None;
        }
        let values: SmallVec<[Value; 3]> =
            arguments.iter().map(|it| Value::of(self.ctx, Id::new(*it))).collect::<Option<_>>()?;
        Some(
            evaluate(self.ctx, operation, self.ty, &values, self.floats)?.intern(self.ctx, self.ty),
        )
    }

    /// Three operands of `inst`, from `first` on.
    #[inline]
    fn arguments(&self, inst: Inst, first: usize) -> [Id; 3] {
        match *self.ctx.operands(inst).get(first..).unwrap_or_default() {
            [] => [Id::NONE; 3],
            [x] => [Id::new(x), Id::NONE, Id::NONE],
            [x, y] => [Id::new(x), Id::new(y), Id::NONE],
            [x, y, z, ..] => [Id::new(x), Id::new(y), Id::new(z)],
        }
    }

    fn possible_bits(&self, id: Id) -> Option<u64> {
        if self.last_bits.get().0 != id {
            self.last_bits.set((id, possible_bits(self.ctx, id)));
        }
        self.last_bits.get().1
    }

    /// The definition of `id`, unless a decoration on it would be lost by looking through it.
    #[inline]
    fn def(&self, id: Id) -> Option<Inst> {
        self.ctx.def(id).filter(|_| self.may_merge_with(id, false))
    }

    /// Whether the instruction may take over the work of the one that computes `id`. Two float
    /// operations have to be in the same mode, or one would get licences that it did not have.
    #[inline]
    fn may_merge_with(&self, id: Id, is_float_operation: bool) -> bool {
        if self.ctx.annotations(id).is_empty() && !self.is_low_precision {
            return !is_float_operation || self.float_mode.is_none();
        }
        let keeps_range = !self.is_low_precision
            || self.ctx.def_op(id).class() == Class::Composite
            || self.ctx.has_decoration(id, Decoration::RelaxedPrecision);
        let is_kept = |kind| is_permission(kind) || (is_float_operation && is_float_mode(kind));
        keeps_range
            && self.ctx.decorations(id).all(|it| is_kept(it.kind))
            && (!is_float_operation || float_mode(self.ctx, id) == self.float_mode)
    }

    /// Whether the instruction grants `licences` for computing with `number`.
    fn grants(&self, number: Number, licences: Licences) -> bool {
        self.floats.licences(number).contains(licences)
    }

    /// Gives a new float operation the mode of the instruction.
    fn share_float_mode(&mut self, id: Id) {
        if let Some((kind, mask)) = self.float_mode {
            self.ctx.decorate(id, kind, mask.as_slice());
        }
    }

    /// The first operands of `id`, if `op` computes it.
    #[inline]
    fn made_by<const N: usize>(&self, id: Id, op: Op) -> Option<[Id; N]> {
        (self.ctx.def_op(id) == op).then(|| self.def(id)).flatten().map(|def| self.ctx.ids(def))
    }

    /// Like `made_by`, if also nothing else needs `id`.
    fn solely_made_by<const N: usize>(&self, id: Id, op: Op) -> Option<[Id; N]> {
        self.made_by(id, op).filter(|_| self.is_sole_user(id))
    }

    fn is_sole_user(&self, id: Id) -> bool {
        self.ctx.strong_uses(id).all(|it| it.inst == self.inst)
    }

    #[inline]
    fn is_constant(&self, id: Id) -> bool {
        self.ctx.is_constant(id)
    }

    /// The scalar type of the value `id`.
    fn number(&self, id: Id) -> Option<Number> {
        Number::of(self.ctx, self.ctx.type_of(id)).map(|(number, _)| number)
    }

    /// Makes the instruction another one with the same result.
    fn rewrite(&mut self, op: Op, operands: impl IntoIterator<Item: Into<u32>>) -> Option<Folded> {
        let revision = self.ctx.revision();
        self.ctx.rewrite(self.inst, op, operands);
        if self.ctx.revision() == revision {
            return None;
        }
        let result = self.ctx.result(self.inst);
        allow_wrapping(self.ctx, result);
        let still_computes = op == self.op || op == Op::ExtInst || op.class() == Class::Arithmetic;
        if self.float_mode.is_some() && !still_computes {
            self.ctx.remove_decorations(result, |it| is_float_mode(it.kind));
        }
        Some(Folded::Rewritten)
    }

    /// Replaces one operand with an equivalent.
    fn set_operand(&mut self, index: usize, id: Id) -> Option<Folded> {
        self.ctx.set_operand(self.inst, index, id);
        Some(Folded::Rewritten)
    }

    /// Adds an instruction before this one.
    fn emit(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item: Into<u32>>) -> Id {
        let id = self.ctx.emit(just_before(self.ctx, self.inst), op, ty, operands);
        if self.is_low_precision
            && !matches!(Number::of(self.ctx, ty), None | Some((Number::Bool, _)))
        {
            self.ctx.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
        self.created.extend(self.ctx.def(id));
        id
    }
}
