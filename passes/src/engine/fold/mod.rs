//! Rules that simplify one instruction by looking at its operands and their definitions.
//!
//! A rule either names an existing value or rewrites the instruction in place. The driver here,
//! not each rule, sees to float strictness, result types and decorations.

mod composites;
mod conversions;
mod floats;
mod integers;
mod logic;
mod matrices;
mod pointers;
mod vectors;

pub(crate) use pointers::{combine_access_chain, combine_element_chain};
pub(crate) use vectors::is_lanewise;

use crate::analysis::Facts;
use crate::analysis::evaluate::{FloatMode, Number, Operation, Value, evaluate};
use crate::analysis::legality::is_permission;
use crate::edit::values::{allow_wrapping, just_before};
use smallvec::SmallVec;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{Decoration, Id, Inst, IrContext, Op};

/// What became of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Folded {
    /// It equals this value.
    Value(Id),
    /// It is now another instruction, which may fold further.
    Rewritten,
}

/// A rule sees the first three arguments of the instruction.
type Rule = fn(&mut Fold<'_>, [Id; 3]) -> Option<Folded>;

/// The rules for an operation: those that are exact, and those that need [`FloatMode::Relaxed`].
type Rules = (&'static [Rule], &'static [Rule]);

fn rules(operation: Operation) -> Rules {
    static CORE: [Rules; 512] = {
        let mut table: [Rules; 512] = [(&[], &[]); 512];
        let mut opcode = 0;
        while opcode < table.len() {
            table[opcode] = core_rules(Op(opcode as u16));
            opcode += 1;
        }
        table
    };
    match operation {
        Operation::Glsl(op) => (integers::glsl_rules(op), floats::glsl_rules(op)),
        Operation::Core(op) => {
            CORE.get(usize::from(op.0)).copied().unwrap_or_else(|| core_rules(op))
        }
    }
}

const fn core_rules(op: Op) -> Rules {
    let families = [
        composites::rules(op),
        integers::rules(op),
        logic::rules(op),
        conversions::rules(op),
        pointers::rules(op),
        matrices::rules(op),
        floats::exact_rules(op),
    ];
    let (mut exact, mut family): (&[Rule], _) = (&[], 0);
    while family < families.len() {
        if !families[family].is_empty() {
            assert!(exact.is_empty(), "two families have rules for one opcode");
            exact = families[family];
        }
        family += 1;
    }
    (exact, floats::relaxed_rules(op))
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
    let mut fold =
        Fold { ctx, facts, inst, op, ty, floats: facts.floats, is_low_precision: false, created };
    if !fold.ctx.annotations(result).is_empty() {
        fold.read_decorations(result)?;
    }
    if facts.has_storage_only_types && !fold.may_compute() {
        return None;
    }
    if let Some(constant) = fold.evaluate(operation, first_argument) {
        return Some(Folded::Value(constant));
    }
    let arguments = std::array::from_fn(|index| fold.ctx.id_at(inst, first_argument + index));
    let (exact, relaxed) = rules(operation);
    let allowed = exact.iter().chain(if fold.floats == FloatMode::Relaxed { relaxed } else { &[] });
    match allowed.into_iter().find_map(|rule| rule(&mut fold, arguments))? {
        // Integer operations do not mind the signedness of their operands, but their users may.
        Folded::Value(value) if fold.ctx.type_of(value) != ty => fold.rewrite(Op::Bitcast, [value]),
        folded => Some(folded),
    }
}

/// The instruction being folded, and the means to look around it.
struct Fold<'a> {
    ctx: &'a mut IrContext,
    facts: &'a Facts,
    inst: Inst,
    op: Op,
    ty: Id,
    floats: FloatMode,
    is_low_precision: bool,
    created: &'a mut Vec<Inst>,
}

impl Fold<'_> {
    /// `None` if a decoration changes what the instruction means.
    fn read_decorations(&mut self, result: Id) -> Option<()> {
        for decoration in self.ctx.decorations(result) {
            match decoration.kind {
                Decoration::NoContraction | Decoration::FPFastMathMode => {
                    self.floats = self.floats.max(FloatMode::Exact)
                }
                Decoration::RelaxedPrecision => self.is_low_precision = true,
                Decoration::NonUniform | Decoration::NoSignedWrap | Decoration::NoUnsignedWrap => {}
                _ => return None,
            }
        }
        Some(())
    }

    fn may_compute(&self) -> bool {
        let types = self.ctx.id_operands(self.inst).map(|id| self.ctx.type_of(id)).chain([self.ty]);
        let is_storage_only = |ty| {
            self.facts
                .contents(self.ctx, ty)
                .contains(crate::analysis::facts::Contents::STORAGE_ONLY)
        };
        !types.into_iter().any(is_storage_only)
    }

    fn evaluate(&mut self, operation: Operation, first_argument: usize) -> Option<Id> {
        let arguments = self.ctx.operands(self.inst).get(first_argument..)?;
        let computes = matches!(
            self.op.class(),
            Class::Arithmetic | Class::Bit | Class::Conversion | Class::Relational
        ) || matches!(operation, Operation::Glsl(_));
        if !computes || !arguments.iter().all(|it| self.ctx.is_constant(Id::new(*it))) {
            return None;
        }
        let values: SmallVec<[Value; 3]> =
            arguments.iter().map(|it| Value::of(self.ctx, Id::new(*it))).collect::<Option<_>>()?;
        Some(
            evaluate(self.ctx, operation, self.ty, &values, self.floats)?.intern(self.ctx, self.ty),
        )
    }

    /// The constant `first op second`, of the instruction's type.
    fn combine(&mut self, op: Op, first: Id, second: Id) -> Option<Id> {
        let values = [Value::of(self.ctx, first)?, Value::of(self.ctx, second)?];
        Some(
            evaluate(self.ctx, Operation::Core(op), self.ty, &values, self.floats)?
                .intern(self.ctx, self.ty),
        )
    }

    /// The definition of `id`, unless a decoration on it would be lost by looking through it.
    #[inline]
    fn def(&self, id: Id) -> Option<Inst> {
        let def = self.ctx.def(id)?;
        if self.ctx.annotations(id).is_empty() && !self.is_low_precision {
            return Some(def);
        }
        let moves_data = self.ctx.op(def).class() == Class::Composite;
        let keeps_range = moves_data
            || !self.is_low_precision
            || self.ctx.has_decoration(id, Decoration::RelaxedPrecision);
        (keeps_range && self.ctx.decorations(id).all(|it| is_permission(it.kind))).then_some(def)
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

    /// The bits in every lane of the constant `id`.
    #[inline]
    fn splat(&self, id: Id) -> Option<u64> {
        match self.ctx.def_op(id) {
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => self.ctx.constant_bits(id),
            Op::ConstantComposite | Op::ConstantNull | Op::ConstantCompositeReplicateEXT => {
                Value::of(self.ctx, id)?.splat()
            }
            _ => None,
        }
    }

    /// The scalar type of the value `id`.
    fn number(&self, id: Id) -> Option<Number> {
        Number::of(self.ctx, self.ctx.type_of(id)).map(|(number, _)| number)
    }

    /// The constant of the instruction's type with `bits` in every lane.
    fn constant(&mut self, bits: u64) -> Option<Id> {
        Number::of(self.ctx, self.ty)?;
        Some(self.ctx.splat_constant(self.ty, bits))
    }

    fn become_constant(&mut self, bits: u64) -> Option<Folded> {
        self.constant(bits).map(Folded::Value)
    }

    /// Makes the instruction another one with the same result.
    fn rewrite(&mut self, op: Op, operands: impl IntoIterator<Item: Into<u32>>) -> Option<Folded> {
        let revision = self.ctx.revision();
        self.ctx.rewrite(self.inst, op, operands);
        if self.ctx.revision() == revision {
            return None;
        }
        allow_wrapping(self.ctx, self.ctx.result(self.inst));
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

/// Whether the two operands of `op` can be swapped.
#[inline]
pub(crate) fn is_commutative(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd
            | Op::IMul
            | Op::FAdd
            | Op::FMul
            | Op::Dot
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalEqual
            | Op::LogicalNotEqual
            | Op::IEqual
            | Op::INotEqual
            | Op::FOrdEqual
            | Op::FOrdNotEqual
            | Op::FUnordEqual
            | Op::FUnordNotEqual
    )
}

/// A constant goes on the right, so that other rules need look only there.
fn constant_to_right(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (fold.is_constant(x) && !fold.is_constant(y)).then(|| {
        fold.ctx.rewrite(fold.inst, fold.op, [y, x]);
        Folded::Rewritten
    })
}

/// `op(op(x))` is `x`.
fn involution(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    fold.made_by(x, fold.op).map(|[inner]| Folded::Value(inner))
}

/// `x op x` is `x`.
fn idempotent(_: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (x == y).then_some(Folded::Value(x))
}

/// `(x op a) op b` is `x op (a op b)`, for constants `a` and `b`.
fn reassociate_constants(fold: &mut Fold<'_>, [inner, b, _]: [Id; 3]) -> Option<Folded> {
    let [x, a] = fold.is_constant(b).then(|| fold.made_by(inner, fold.op))??;
    let combined = fold.combine(fold.op, a, b)?;
    fold.rewrite(fold.op, [x, combined])
}

/// Takes a common factor out of the sum or difference of two products.
fn factor(fold: &mut Fold<'_>, multiply: Op, [left, right, _]: [Id; 3]) -> Option<Folded> {
    let ([a, b], [c, d]) =
        (fold.solely_made_by(left, multiply)?, fold.solely_made_by(right, multiply)?);
    let arrangements = [(b, a, d, c), (a, b, d, c), (b, a, c, d), (a, b, c, d)];
    let (common, first, _, second) =
        arrangements.into_iter().find(|it| it.0 == it.2).filter(|_| left != right)?;
    let sum = fold.emit(fold.op, fold.ty, [first, second]);
    fold.rewrite(multiply, [sum, common])
}
