//! Replaces the inputs and outputs that are arrays or matrices with a variable for each scalar or
//! vector in them, at the location that it had.

use super::interface::{describe, element_and_depth, is_captured, variables_of_one_stage};
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::legality::{is_linked, may_reshape};
use crate::edit::builder::Builder;
use crate::edit::interfaces::replace_in_interfaces;
use crate::edit::non_semantic::kill_remarks_about;
use crate::edit::values::replace_value;
use crate::limits::MAX_SPLIT_INTERFACE_PARTS;
use rustc_hash::FxHashMap;
use spirv_opt_core::{
    At, Decoration, Error, ExecutionModel, Id, Inst, IrContext, Op, Result, Section, StorageClass,
    Type, View, words,
};

const BITS_PER_LOCATION: u32 = 128;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let facts = Facts::new(ctx);
    let mut leaves_of = FxHashMap::default();
    let mut replaced = Vec::new();
    for class in [StorageClass::Input, StorageClass::Output] {
        for (variable, model) in variables_of_one_stage(ctx, class) {
            let leaves = split(ctx, &facts, variable, model, class).map_err(|cause| {
                Error::refused(format!("cannot split {}: {cause}", describe(ctx, variable)))
            })?;
            if !leaves.is_empty() {
                leaves_of.insert(variable, leaves);
                replaced.push(variable);
            }
        }
    }
    if !replaced.is_empty() {
        replace_in_interfaces(ctx, &leaves_of);
        replaced.into_iter().for_each(|variable| _ = ctx.kill_def(variable));
    }
    Ok(())
}

/// One array or matrix type on the way from a variable to its leaves.
#[derive(Clone, Copy)]
struct Dimension {
    ty: Id,
    count: u32,
}

/// How many leaves a value with these dimensions has.
fn leaf_count(dimensions: &[Dimension]) -> u32 {
    dimensions.iter().fold(1, |product, it| product.saturating_mul(it.count))
}

struct Split {
    class: StorageClass,
    /// Outermost first. The array of vertices, if there is one, stays around each leaf.
    dimensions: Vec<Dimension>,
    is_per_vertex: bool,
    leaf_type: Id,
    /// The new variables, in the order of their locations.
    leaves: Vec<Id>,
}

/// What a pointer into the old variable selects.
#[derive(Clone, Copy, Default)]
struct Selection {
    /// How many dimensions it has indexed.
    depth: usize,
    vertex: Option<Id>,
    first_leaf: u32,
}

/// Moves all code from `variable` to new ones and returns those, or none if it is not to be split.
fn split(
    ctx: &mut IrContext,
    facts: &Facts,
    variable: Id,
    model: ExecutionModel,
    class: StorageClass,
) -> Result<Vec<Id>, String> {
    let Some(location) = ctx.decoration_value(variable, Decoration::Location) else {
        return Ok(Vec::new());
    };
    let (_, outer) = element_and_depth(ctx, model, variable);
    let (mut composites, mut leaf_type) = (Vec::new(), ctx.pointee_of(variable));
    while matches!(ctx.ty(leaf_type), Type::Array { .. } | Type::Matrix { .. }) {
        composites.push(leaf_type);
        leaf_type = ctx.part_type(leaf_type, 0);
    }
    if composites.len() <= outer || ctx.scalar_width(ctx.lanes(leaf_type).0).is_none() {
        return Ok(Vec::new());
    }

    let dimension = |ty| Some(Dimension { ty, count: ctx.part_count(ty)? });
    let dimensions: Option<Vec<Dimension>> = composites.into_iter().map(dimension).collect();
    let dimensions = dimensions.ok_or("its length is not a plain constant")?;
    if leaf_count(&dimensions).saturating_mul(dimensions.len() as u32) > MAX_SPLIT_INTERFACE_PARTS {
        return Err("it is larger than any device allows".into());
    } else if is_captured(ctx, variable) {
        return Err("transform feedback captures it".into());
    } else if is_linked(ctx, variable) || !may_reshape(ctx, facts, variable) {
        return Err("its decorations need it whole".into());
    } else if !matches!(ctx.view_def(variable), View::Variable { initializer: None, .. }) {
        return Err("it has an initializer".into());
    }
    let mut split =
        Split { class, dimensions, is_per_vertex: outer > 0, leaf_type, leaves: Vec::new() };
    split.declare_leaves(ctx, variable, location);
    split.move_code(ctx, facts, variable)?;
    Ok(split.leaves)
}

impl Split {
    fn declare_leaves(&mut self, ctx: &mut IrContext, variable: Id, location: u32) {
        let (vertices, inner) = self.dimensions.split_at(self.is_per_vertex.into());
        let ty = vertices.iter().fold(self.leaf_type, |leaf, vertices| {
            let length = ctx.u32_constant(vertices.count);
            ctx.intern(Op::TypeArray, Id::NONE, &words![leaf, length])
        });
        let pointer = ctx.pointer_type(self.class, ty);
        let (scalar, lanes) = ctx.lanes(self.leaf_type);
        let step = (ctx.scalar_width(scalar).unwrap_or(1) * lanes).div_ceil(BITS_PER_LOCATION);
        let name = ctx.name(variable);
        for index in 0..leaf_count(inner) {
            let leaf = ctx.emit(At::Section(Section::Globals), Op::Variable, pointer, [self.class]);
            ctx.clone_decorations(variable, leaf, |it| it.kind != Decoration::Location);
            ctx.decorate(leaf, Decoration::Location, &[location.saturating_add(index * step)]);
            if let Some(name) = &name {
                let subscript = |depth: usize| {
                    format!("[{}]", index / leaf_count(&inner[depth + 1..]) % inner[depth].count)
                };
                let subscripts: String = (0..inner.len()).map(subscript).collect();
                ctx.set_name(leaf, &format!("{name}{subscripts}"));
            }
            self.leaves.push(leaf);
        }
    }

    fn move_code(&self, ctx: &mut IrContext, facts: &Facts, variable: Id) -> Result<(), String> {
        let is_storage_only = facts.contents(ctx, self.leaf_type).contains(Contents::STORAGE_ONLY);
        let mut pending = vec![(variable, Selection::default())];
        while let Some((pointer, selection)) = pending.pop() {
            kill_remarks_about(ctx, vec![pointer]);
            let users: Vec<Inst> = ctx.strong_uses(pointer).map(|it| it.inst).collect();
            for user in users {
                match ctx.view(user) {
                    View::AccessChain { indices, .. } => {
                        let (selection, rest) = self.select(ctx, selection, indices)?;
                        if selection.depth < self.dimensions.len() {
                            pending.push((ctx.result(user), selection));
                        } else {
                            self.point_at_leaf(ctx, user, selection, rest.to_vec());
                        }
                    }
                    View::Load { .. } | View::Store { .. } if is_storage_only => {
                        return Err(format!(
                            "{} uses several parts of it at once, and the module lacks the capability to join or separate 16-bit values",
                            ctx.op(user)
                        ));
                    }
                    View::Load { access, .. } => self.load(ctx, user, selection, access.to_vec()),
                    View::Store { value, access, .. } if value != pointer => {
                        self.store(ctx, user, selection, value, access.to_vec());
                    }
                    _ if ctx.op(user) == Op::EntryPoint => {}
                    _ => return Err(format!("{} uses several parts of it at once", ctx.op(user))),
                }
            }
            if pointer != variable {
                ctx.kill_def(pointer);
            }
        }
        Ok(())
    }

    /// Follows `indices` as far as a leaf, and returns those that are left.
    fn select<'a>(
        &self,
        ctx: &IrContext,
        mut selection: Selection,
        mut indices: &'a [u32],
    ) -> Result<(Selection, &'a [u32]), String> {
        while let ([dimension, inner @ ..], [index, rest @ ..]) =
            (&self.dimensions[selection.depth..], indices)
        {
            if self.is_per_vertex && selection.depth == 0 {
                selection.vertex = Some(Id::new(*index));
            } else {
                let index = ctx.constant_u32(Id::new(*index)).filter(|it| *it < dimension.count);
                let index = index.ok_or("an index into it is not a constant in range")?;
                selection.first_leaf += index * leaf_count(inner);
            }
            (selection.depth, indices) = (selection.depth + 1, rest);
        }
        Ok((selection, indices))
    }

    fn point_at_leaf(&self, ctx: &mut IrContext, chain: Inst, at: Selection, rest: Vec<u32>) {
        let leaf = self.leaves[at.first_leaf as usize];
        if at.vertex.is_none() && rest.is_empty() && ctx.result_type(chain) == ctx.type_of(leaf) {
            ctx.replace_def(ctx.result(chain), leaf);
        } else {
            let start = [leaf].into_iter().chain(at.vertex).map(Id::get);
            ctx.rewrite(chain, ctx.op(chain), start.chain(rest));
        }
    }

    /// A pointer to each leaf within `at`, in order.
    fn pointers(&self, build: &mut Builder<'_>, at: Selection) -> Vec<Id> {
        let per_vertex = self.leaves.len() as u32;
        let indices = at.first_leaf..at.first_leaf + leaf_count(&self.dimensions[at.depth..]);
        let pointer = |index: u32| {
            let leaf = self.leaves[(index % per_vertex) as usize];
            if !self.is_per_vertex {
                return leaf;
            }
            let vertex = at.vertex.unwrap_or_else(|| build.ctx.u32_constant(index / per_vertex));
            let ty = build.ctx.pointer_type(self.class, self.leaf_type);
            build.op(Op::AccessChain, ty, [leaf, vertex])
        };
        indices.map(pointer).collect()
    }

    fn load(&self, ctx: &mut IrContext, load: Inst, at: Selection, access: Vec<u32>) {
        let mut build = Builder::before(ctx, load);
        let mut values = self.pointers(&mut build, at);
        for value in &mut values {
            *value = build.op(Op::Load, self.leaf_type, [&[value.get()], &access[..]].concat());
        }
        for Dimension { ty, count } in self.dimensions[at.depth..].iter().rev() {
            let construct = |parts: &[Id]| build.op(Op::CompositeConstruct, *ty, parts.to_vec());
            values = values.chunks(*count as usize).map(construct).collect();
        }
        replace_value(ctx, load, values[0]);
    }

    fn store(&self, ctx: &mut IrContext, store: Inst, at: Selection, value: Id, access: Vec<u32>) {
        let mut build = Builder::before(ctx, store);
        let mut values = vec![value];
        for dimension in &self.dimensions[at.depth..] {
            let parts = values.iter().flat_map(|whole| (0..dimension.count).map(|it| (*whole, it)));
            values = parts.map(|(whole, index)| build.extract(whole, index)).collect();
        }
        for (pointer, value) in self.pointers(&mut build, at).into_iter().zip(values) {
            ctx.insert(
                At::Before(store),
                Op::Store,
                [&words![pointer, value], &access[..]].concat(),
            );
        }
        ctx.kill_inst(store);
    }
}
