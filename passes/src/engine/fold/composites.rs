//! Extracts, inserts and constructs, of any composite.

use super::vectors::{self, scalarize};
use super::{Fold, Folded, Rule, named};
use crate::analysis::lanes::Origin;
use crate::analysis::portability::{may_construct, may_replace_undefined};
use smallvec::SmallVec;
use spirv_opt_core::{Id, Op, Type, View, words};

/// How many inserts are looked through, which keeps a long chain of them from taking quadratic time.
const MAX_STEPS: usize = 64;
/// The most parts that are listed one by one in a new instruction.
const MAX_PARTS: u32 = 64;

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::CompositeExtract => named![trace_extract, scalarize, extract_of_choice],
        Op::CompositeInsert => named![
            insert_of_same,
            vectors::regroup,
            skip_overwritten_insert,
            inserts_to_construct,
            insert_into_constant,
        ],
        Op::CompositeConstruct => named![constant_parts, vectors::regroup, reassemble],
        Op::VectorShuffle => named![vectors::regroup],
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => named![constant_index],
        Op::CopyLogical => named![logical_copy_twice],
        _ => &[],
    }
}

type Path = SmallVec<[u32; 6]>;

/// Finds where the extracted part was put in.
fn trace_extract(fold: &mut Fold<'_>, [start, ..]: [Id; 3]) -> Option<Folded> {
    let View::Extract { mut composite, path } = fold.ctx.view(fold.inst) else { return None };
    let mut path: Path = path.into();
    for _ in 0..MAX_STEPS {
        let (Some(&index), Some(def)) = (path.first(), fold.def(composite)) else { break };
        let ty = fold.ctx.result_type(def);
        match (fold.ctx.op(def), fold.ctx.view(def)) {
            (Op::Undef, _) => return Some(Folded::Value(fold.ctx.undef(fold.ty))),
            (Op::ConstantNull, _) if fold.facts.is_plain_data(fold.ctx, fold.ty) => {
                return Some(Folded::Value(fold.ctx.null_constant(fold.ty)));
            }
            (_, View::Insert { object, composite: rest, path: inserted }) => {
                if path.starts_with(inserted) {
                    path.drain(..inserted.len());
                    composite = object;
                } else if inserted.starts_with(&path) {
                    break;
                } else {
                    composite = rest;
                }
            }
            (_, View::Extract { composite: outer, path: prefix }) => {
                path.insert_from_slice(0, prefix);
                composite = outer;
            }
            (Op::VectorShuffle | Op::CompositeConstruct, _)
                if matches!(fold.ctx.ty(ty), Type::Vector { .. }) =>
            {
                (composite, path) = match vectors::step(fold, def, index) {
                    Some(Origin::Scalar(scalar)) => (scalar, Path::new()),
                    Some(Origin::Lane(vector, lane)) => (vector, Path::from_slice(&[lane])),
                    Some(Origin::Undefined) => return Some(Folded::Value(fold.ctx.undef(fold.ty))),
                    None => break,
                };
            }
            (Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite, _)
                if fold.ctx.part_count(ty) == Some(fold.ctx.operands(def).len() as u32) =>
            {
                composite = fold.ctx.id_at(def, index as usize).some()?;
                path.remove(0);
            }
            (Op::CompositeConstructReplicateEXT | Op::ConstantCompositeReplicateEXT, _)
                if fold.ctx.part_count(ty).is_some() =>
            {
                [composite] = fold.ctx.ids(def);
                path.remove(0);
            }
            (Op::CopyLogical, _)
                if !matches!(fold.ctx.ty(fold.ty), Type::Struct { .. } | Type::Array { .. }) =>
            {
                [composite] = fold.ctx.ids(def);
            }
            _ => break,
        }
    }
    if path.is_empty() {
        return Some(Folded::Value(composite));
    }
    // A constant that a decoration kept us from looking through, such as the workgroup size.
    if let (Some(def), &[index]) = (fold.ctx.def_if(composite, Op::ConstantComposite), &path[..]) {
        return fold.ctx.id_at(def, index as usize).some().map(Folded::Value);
    }
    (composite != start)
        .then(|| fold.rewrite(Op::CompositeExtract, [composite.get()].into_iter().chain(path)))?
}

/// A part of `c ? a : b` is a choice between parts, if those cost nothing to get.
fn extract_of_choice(fold: &mut Fold<'_>, [choice, ..]: [Id; 3]) -> Option<Folded> {
    let [condition, a, b] = fold.solely_made_by(choice, Op::Select)?;
    let is_open = |id: Id| fold.is_constant(id) || fold.ctx.def_op(id) == Op::CompositeConstruct;
    let is_scalar = |ty: Id| fold.ctx.scalar_width(ty).is_some();
    if !(is_open(a) && is_open(b) && is_scalar(fold.ty) && is_scalar(fold.ctx.type_of(condition))) {
        return None;
    }
    let View::Extract { path, .. } = fold.ctx.view(fold.inst) else { return None };
    let path = Path::from(path);
    let [a, b] = [a, b].map(|it| {
        fold.emit(Op::CompositeExtract, fold.ty, [it.get()].iter().chain(&path).copied())
    });
    fold.rewrite(Op::Select, [condition, a, b])
}

/// Putting back what was there, or nothing in particular, changes nothing.
fn insert_of_same(fold: &mut Fold<'_>, _: [Id; 3]) -> Option<Folded> {
    let View::Insert { object, composite, path } = fold.ctx.view(fold.inst) else { return None };
    let is_same = fold.ctx.view_def(object) == View::Extract { composite, path }
        || (fold.ctx.def_op(object) == Op::Undef
            && may_replace_undefined(fold.ctx, fold.facts, composite));
    is_same.then_some(Folded::Value(composite))
}

fn skip_overwritten_insert(fold: &mut Fold<'_>, [_, inner, _]: [Id; 3]) -> Option<Folded> {
    let (View::Insert { path, .. }, View::Insert { composite, path: hidden, .. }) =
        (fold.ctx.view(fold.inst), fold.ctx.view(fold.def(inner)?))
    else {
        return None;
    };
    hidden
        .starts_with(path)
        .then_some(composite)
        .and_then(|composite| fold.set_operand(1, composite))
}

/// Inserts that together set every part, or go into a construct or constant, are one construct.
fn inserts_to_construct(fold: &mut Fold<'_>, _: [Id; 3]) -> Option<Folded> {
    let count = fold.ctx.part_count(fold.ty).filter(|count| *count <= MAX_PARTS)?;
    if matches!(fold.ctx.ty(fold.ty), Type::Vector { .. }) || !may_construct(fold.facts) {
        return None;
    }
    let mut parts: SmallVec<[Id; 8]> = SmallVec::from_elem(Id::NONE, count as usize);
    let mut def = fold.inst;
    for _ in 0..MAX_STEPS {
        let View::Insert { object, composite, path: &[index] } = fold.ctx.view(def) else { break };
        let part = parts.get_mut(index as usize)?;
        *part = part.some().unwrap_or(object);
        def = fold.def(composite)?;
    }
    let base = fold.ctx.result(def);
    let is_listed = matches!(fold.ctx.op(def), Op::CompositeConstruct | Op::ConstantComposite);
    let is_free = is_listed && (fold.is_constant(base) || fold.ctx.only_use(base).is_some());
    for (index, part) in parts.iter_mut().enumerate().filter(|(_, part)| **part == Id::NONE) {
        *part = is_free.then(|| fold.ctx.id_at(def, index).some())??;
    }
    fold.rewrite(Op::CompositeConstruct, parts)
}

/// A constant put into a constant, at any depth, gives a constant.
fn insert_into_constant(fold: &mut Fold<'_>, _: [Id; 3]) -> Option<Folded> {
    let View::Insert { object, mut composite, path } = fold.ctx.view(fold.inst) else {
        return None;
    };
    if !fold.is_constant(object)
        || !fold.is_constant(composite)
        || !fold.facts.is_plain_data(fold.ctx, fold.ty)
    {
        return None;
    }
    let mut levels = Vec::new();
    for index in Path::from(path) {
        let ty = fold.ctx.type_of(composite);
        let count = fold.ctx.part_count(ty).filter(|count| *count <= MAX_PARTS)?;
        let parts: Vec<Id> = match fold.ctx.def_op(composite) {
            Op::ConstantComposite => {
                fold.ctx.def_operands(composite).iter().map(|it| Id::new(*it)).collect()
            }
            Op::ConstantNull => {
                (0..count).map(|it| fold.ctx.null_constant(fold.ctx.part_type(ty, it))).collect()
            }
            _ => return None,
        };
        composite = *parts.get(index as usize)?;
        levels.push((ty, parts, index as usize));
    }
    let rebuilt = levels.into_iter().rev().fold(object, |part, (ty, mut parts, index)| {
        parts[index] = part;
        fold.ctx.composite_constant(ty, parts)
    });
    Some(Folded::Value(rebuilt))
}

/// A construct of constants is a constant.
fn constant_parts(fold: &mut Fold<'_>, _: [Id; 3]) -> Option<Folded> {
    let parts = fold.ctx.id_operands(fold.inst);
    // Unlike a construct, a constant takes no vector for a lane, not even a vector of one.
    let fits = |(part, index)| {
        fold.is_constant(part) && fold.ctx.type_of(part) == fold.ctx.part_type(fold.ty, index)
    };
    let is_constant = parts.clone().zip(0..).all(fits)
        && fold.ctx.part_count(fold.ty) == Some(fold.ctx.operands(fold.inst).len() as u32)
        && fold.facts.is_plain_data(fold.ctx, fold.ty);
    let parts: SmallVec<[Id; 4]> = is_constant.then(|| parts.collect())?;
    Some(Folded::Value(fold.ctx.composite_constant(fold.ty, parts)))
}

/// A construct of the parts of another composite, in order, is that composite.
fn reassemble(fold: &mut Fold<'_>, [first, ..]: [Id; 3]) -> Option<Folded> {
    let View::Extract { composite, path: [prefix @ .., 0] } = fold.ctx.view(fold.def(first)?)
    else {
        return None;
    };
    let is_in_place = |(part, index): (Id, u32)| {
        matches!(fold.def(part).map(|def| fold.ctx.view(def)), Some(View::Extract { composite: from, path: [outer @ .., last] })
            if from == composite && outer == prefix && *last == index)
    };
    let source_type = fold.ctx.type_at(fold.ctx.type_of(composite), prefix);
    let lists_every_part =
        fold.ctx.part_count(fold.ty) == Some(fold.ctx.operands(fold.inst).len() as u32);
    if source_type != fold.ty
        || !lists_every_part
        || !fold.ctx.id_operands(fold.inst).zip(0..).all(is_in_place)
    {
        return None;
    } else if prefix.is_empty() {
        return Some(Folded::Value(composite));
    }
    let operands: Path = [composite.get()].iter().chain(prefix).copied().collect();
    fold.rewrite(Op::CompositeExtract, operands)
}

fn constant_index(fold: &mut Fold<'_>, [vector, second, third]: [Id; 3]) -> Option<Folded> {
    let is_extract = fold.op == Op::VectorExtractDynamic;
    let count = fold.ctx.part_count(fold.ctx.type_of(vector))?;
    let index = fold
        .ctx
        .constant_u32(if is_extract { second } else { third })
        .filter(|index| *index < count)?;
    match is_extract {
        true => fold.rewrite(Op::CompositeExtract, words![vector, index]),
        false => fold.rewrite(Op::CompositeInsert, words![second, vector, index]),
    }
}

fn logical_copy_twice(fold: &mut Fold<'_>, [inner, ..]: [Id; 3]) -> Option<Folded> {
    let [x] = fold.made_by(inner, Op::CopyLogical)?;
    if fold.ctx.type_of(x) == fold.ty { Some(Folded::Value(x)) } else { fold.set_operand(0, x) }
}
