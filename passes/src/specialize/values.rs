//! Sets the values of specialization constants, and makes them ordinary constants.

use crate::edit::repair::repair_constant_indices;
use spirv_opt_core::print::{NumberError, NumberType};
use spirv_opt_core::{
    Decoration, Error, ErrorKind, Id, Inst, IrContext, Op, Result, Section, Type,
};
use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

/// Values by `SpecId`. They stay text until the type of each constant says how to read them.
#[derive(Clone, Debug, Default)]
pub(super) struct SpecValues(BTreeMap<u32, String>);

impl SpecValues {
    pub(super) fn new(pairs: impl IntoIterator<Item = (u32, String)>) -> Result<Self> {
        let mut values = BTreeMap::new();
        for (spec_id, value) in pairs {
            if values.insert(spec_id, value).is_some() {
                return Err(Error::new(ErrorKind::Usage, format!("id {spec_id} is given twice")));
            }
        }
        Ok(Self(values))
    }

    pub(super) fn has(&self, spec_id: u32) -> bool {
        self.0.contains_key(&spec_id)
    }

    /// Forgets the values for other ids than `spec_ids`.
    pub(super) fn keep_only(&mut self, spec_ids: &BTreeSet<u32>) {
        self.0.retain(|spec_id, _| spec_ids.contains(spec_id));
    }

    /// Reads `pairs` of an id and a value that `separator` joins.
    pub(super) fn parse<'a>(pairs: impl Iterator<Item = &'a str>, separator: char) -> Result<Self> {
        let parse = |pair| {
            let (spec_id, value) = parse_pair(pair, separator).ok_or_else(|| {
                Error::new(ErrorKind::Usage, format!("expected ID{separator}VALUE, found {pair:?}"))
            })?;
            Ok((spec_id, value.to_owned()))
        };
        Self::new(pairs.map(parse).collect::<Result<Vec<_>>>()?)
    }
}

impl FromStr for SpecValues {
    type Err = Error;

    /// Reads `ID:VALUE` pairs that white space separates.
    fn from_str(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::new(ErrorKind::Usage, "expected ID:VALUE, found nothing"));
        }
        Self::parse(text.split_whitespace(), ':')
    }
}

fn parse_pair(pair: &str, separator: char) -> Option<(u32, &str)> {
    let (spec_id, value) = pair.split_once(separator)?;
    let value = value.trim();
    let is_number = |ty: NumberType| ty.parse(value).err() != Some(NumberError::Syntax);
    let is_value = parse_bool(value).is_some()
        || raw_words(value).is_some()
        || is_number(NumberType::U32)
        || is_number(NumberType::F32);
    is_value.then_some((parse_spec_id(spec_id)?, value))
}

pub(super) fn parse_spec_id(text: &str) -> Option<u32> {
    NumberType::U32.parse(text.trim()).ok()?.next()
}

/// The words of a bit pattern such as `!0x3f800000`, low word first.
fn raw_words(text: &str) -> Option<Vec<u32>> {
    text.strip_prefix('!')?
        .split('!')
        .map(|word| NumberType::U32.parse(word).ok()?.next())
        .collect()
}

/// `words` as the literal of `constant`, if they are as many as it has.
fn raw_literal(ctx: &IrContext, constant: Inst, mut words: Vec<u32>) -> Option<Vec<u32>> {
    let ty = ctx.result_type(constant);
    let spare = u32::BITS.saturating_sub(ctx.scalar_width(ty)?);
    let high = words.last_mut()?;
    *high = match ctx.ty(ty) {
        Type::Int { signed: true, .. } => ((*high << spare).cast_signed() >> spare).cast_unsigned(),
        _ => *high << spare >> spare,
    };
    (words.len() == ctx.operands(constant).len()).then_some(words)
}

fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

fn scalar_spec_constants(ctx: &IrContext) -> Vec<Inst> {
    ctx.section(Section::Globals).filter(|inst| frozen(ctx.op(*inst)).is_some()).collect()
}

fn frozen(op: Op) -> Option<Op> {
    match op {
        Op::SpecConstant => Some(Op::Constant),
        Op::SpecConstantTrue => Some(Op::ConstantTrue),
        Op::SpecConstantFalse => Some(Op::ConstantFalse),
        _ => None,
    }
}

/// Makes `values` the defaults. Returns a sentence for each value that suits no constant; the
/// others are applied all the same.
#[must_use]
pub(super) fn set_defaults(ctx: &mut IrContext, values: &SpecValues) -> Vec<String> {
    let mut complaints = Vec::new();
    let mut unmatched: BTreeSet<u32> = values.0.keys().copied().collect();
    for inst in scalar_spec_constants(ctx) {
        let spec_id = ctx.decoration_value(ctx.result(inst), Decoration::SpecId);
        let Some((spec_id, text)) = spec_id.and_then(|id| values.0.get_key_value(&id)) else {
            continue;
        };
        unmatched.remove(spec_id);
        if let Err(ty) = set_default(ctx, inst, text) {
            complaints.push(format!("specialization constant {spec_id} ({ty}) cannot be {text}"));
        }
    }
    complaints.extend(unmatched.iter().map(no_such_constant));
    complaints
}

/// Fails with the name of the type that `text` is not a value of.
fn set_default(ctx: &mut IrContext, inst: Inst, text: &str) -> Result<(), String> {
    if ctx.op(inst) == Op::SpecConstant {
        let ty = ctx.number_type(ctx.result_type(inst)).ok_or("a type that has no literals")?;
        let literal = match raw_words(text) {
            Some(words) => raw_literal(ctx, inst, words),
            None => ty.parse(text).ok().map(Iterator::collect),
        };
        ctx.rewrite(inst, Op::SpecConstant, literal.ok_or_else(|| ty.to_string())?);
    } else {
        let raw = raw_words(text).map(|words| words.iter().any(|word| *word != 0));
        let value = raw.or(parse_bool(text)).ok_or("boolean")?;
        let op = if value { Op::SpecConstantTrue } else { Op::SpecConstantFalse };
        ctx.rewrite(inst, op, [Id::NONE; 0]);
    }
    Ok(())
}

/// Turns into ordinary constants the scalar specialization constants whose `SpecId`, if they have
/// one, `wanted` accepts. Those computed from them are left for constant folding.
pub(super) fn freeze(ctx: &mut IrContext, wanted: impl Fn(Option<u32>) -> bool) {
    for inst in scalar_spec_constants(ctx) {
        if let Some(op) = frozen(ctx.op(inst))
            && wanted(ctx.decoration_value(ctx.result(inst), Decoration::SpecId))
        {
            ctx.rewrite(inst, op, ctx.operands(inst).to_vec());
            ctx.remove_decorations(ctx.result(inst), |it| it.kind == Decoration::SpecId);
        }
    }
    repair_constant_indices(ctx);
}

/// The `SpecId`s that the module has.
pub(super) fn spec_ids(ctx: &IrContext) -> BTreeSet<u32> {
    let constants = scalar_spec_constants(ctx).into_iter();
    constants.filter_map(|it| ctx.decoration_value(ctx.result(it), Decoration::SpecId)).collect()
}

pub(super) fn no_such_constant(spec_id: &u32) -> String {
    format!("there is no specialization constant {spec_id}")
}
