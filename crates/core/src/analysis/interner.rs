//! The look-up from the words of a type or constant to its declarations.

use crate::grammar::Class;
use crate::ir::Module;
use crate::{Id, Inst, Op, Section};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;

/// Declarations by the hash of their words, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Interner(FxHashMap<u64, SmallVec<[Inst; 4]>>);

impl Interner {
    pub(crate) fn new(module: &Module) -> Self {
        let mut interner = Self::default();
        module
            .children(Some(Inst::root(Section::Globals)))
            .for_each(|inst| interner.add(module, inst));
        interner
    }

    /// Equal structs, and equal specialization constants, are still different things.
    fn key(module: &Module, inst: Inst) -> Option<u64> {
        let op = module.node(inst).op;
        let is_shared = matches!(op.class(), Class::Type | Class::Constant) || op == Op::Undef;
        (is_shared && op != Op::TypeStruct)
            .then(|| hash(op, module.result_type(inst), module.operands(inst)))
    }

    pub(crate) fn add(&mut self, module: &Module, inst: Inst) {
        if let Some(key) = Self::key(module, inst) {
            let bucket = self.0.entry(key).or_default();
            bucket.insert(bucket.partition_point(|other| *other < inst), inst);
        }
    }

    pub(crate) fn remove(&mut self, module: &Module, inst: Inst) {
        if let Some(key) = Self::key(module, inst)
            && let Some(bucket) = self.0.get_mut(&key)
            && let Ok(position) = bucket.binary_search(&inst)
        {
            bucket.remove(position);
            if bucket.is_empty() {
                self.0.remove(&key);
            }
        }
    }

    /// The ids declared with exactly these words, oldest first.
    pub(crate) fn find(
        &self,
        module: &Module,
        op: Op,
        ty: Id,
        operands: &[u32],
    ) -> impl Iterator<Item = Id> {
        let bucket = self.0.get(&hash(op, ty, operands)).into_iter().flatten().copied();
        bucket
            .filter(move |inst| {
                module.node(*inst).op == op
                    && module.result_type(*inst) == ty
                    && module.operands(*inst) == operands
            })
            .map(|inst| module.result(inst))
    }
}

fn hash(op: Op, ty: Id, operands: &[u32]) -> u64 {
    FxBuildHasher.hash_one((op, ty, operands))
}
