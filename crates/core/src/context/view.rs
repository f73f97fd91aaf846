//! Named operands for the instructions that passes look at most.

use crate::{ExtSet, GlslOp, Id, Inst, IrContext, Op, StorageClass};

/// An instruction with its operands named. Slices of words hold ids unless they say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "variants and fields have the names of the specification")]
pub enum View<'a> {
    Variable {
        class: StorageClass,
        initializer: Option<Id>,
    },
    /// `access` is the memory-access mask and its parameters, or empty.
    Load {
        pointer: Id,
        access: &'a [u32],
    },
    Store {
        pointer: Id,
        value: Id,
        access: &'a [u32],
    },
    CopyMemory {
        target: Id,
        source: Id,
        access: &'a [u32],
    },
    /// `OpAccessChain` or `OpInBoundsAccessChain`.
    AccessChain {
        base: Id,
        indices: &'a [u32],
    },
    CopyObject {
        value: Id,
    },
    /// `path` holds literal indices.
    Extract {
        composite: Id,
        path: &'a [u32],
    },
    Insert {
        object: Id,
        composite: Id,
        path: &'a [u32],
    },
    Construct {
        parts: &'a [u32],
    },
    /// `components` holds literal indices.
    Shuffle {
        first: Id,
        second: Id,
        components: &'a [u32],
    },
    Select {
        condition: Id,
        if_true: Id,
        if_false: Id,
    },
    Call {
        callee: Id,
        arguments: &'a [u32],
    },
    Branch {
        target: Id,
    },
    BranchConditional {
        condition: Id,
        if_true: Id,
        if_false: Id,
    },
    /// See [`IrContext::switch_cases`] for the rest.
    Switch {
        selector: Id,
        default: Id,
    },
    /// Any other instruction. What is `Other` stays so in later releases.
    Other,
}

/// An instruction of an extended set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExtInst<'a> {
    /// The set.
    pub set: ExtSet,
    /// The instruction's number in the set.
    pub number: u32,
    /// Its own operands, which start at operand word 2.
    pub arguments: &'a [u32],
}

impl IrContext {
    /// `inst` with its operands named.
    #[inline(always)]
    pub fn view(&self, inst: Inst) -> View<'_> {
        let id = |word: &u32| Id::new(*word);
        match (self.op(inst), self.operands(inst)) {
            (Op::Variable, [class, rest @ ..]) => {
                View::Variable { class: StorageClass(*class), initializer: rest.first().map(id) }
            }
            (Op::Load, [pointer, access @ ..]) => View::Load { pointer: id(pointer), access },
            (Op::Store, [pointer, value, access @ ..]) => {
                View::Store { pointer: id(pointer), value: id(value), access }
            }
            (Op::CopyMemory, [target, source, access @ ..]) => {
                View::CopyMemory { target: id(target), source: id(source), access }
            }
            (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..]) => {
                View::AccessChain { base: id(base), indices }
            }
            (Op::CopyObject, [value]) => View::CopyObject { value: id(value) },
            (Op::CompositeExtract, [composite, path @ ..]) => {
                View::Extract { composite: id(composite), path }
            }
            (Op::CompositeInsert, [object, composite, path @ ..]) => {
                View::Insert { object: id(object), composite: id(composite), path }
            }
            (Op::CompositeConstruct, parts) => View::Construct { parts },
            (Op::VectorShuffle, [first, second, components @ ..]) => {
                View::Shuffle { first: id(first), second: id(second), components }
            }
            (Op::Select, [condition, if_true, if_false]) => View::Select {
                condition: id(condition),
                if_true: id(if_true),
                if_false: id(if_false),
            },
            (Op::FunctionCall, [callee, arguments @ ..]) => {
                View::Call { callee: id(callee), arguments }
            }
            (Op::Branch, [target]) => View::Branch { target: id(target) },
            (Op::BranchConditional, [condition, if_true, if_false, ..]) => {
                View::BranchConditional {
                    condition: id(condition),
                    if_true: id(if_true),
                    if_false: id(if_false),
                }
            }
            (Op::Switch, [selector, default, ..]) => {
                View::Switch { selector: id(selector), default: id(default) }
            }
            _ => View::Other,
        }
    }

    /// The instruction that defines `id`, with its operands named.
    #[inline(always)]
    pub fn view_def(&self, id: Id) -> View<'_> {
        match self.def(id) {
            Some(inst) => self.view(inst),
            None => View::Other,
        }
    }

    /// `inst` as an extended instruction, if it is one.
    #[inline]
    pub fn ext_inst(&self, inst: Inst) -> Option<ExtInst<'_>> {
        match self.operands(inst) {
            [import, number, arguments @ ..] if self.op(inst).is_ext_inst() => Some(ExtInst {
                set: self.imported_set(Id::new(*import))?,
                number: *number,
                arguments,
            }),
            _ => None,
        }
    }

    /// Which instruction of `GLSL.std.450` `inst` is, if any.
    #[inline]
    pub fn glsl_op(&self, inst: Inst) -> Option<GlslOp> {
        self.ext_inst(inst).filter(|it| it.set == ExtSet::Glsl).map(|it| GlslOp(it.number))
    }

    /// The value and the predecessor of each entry of an `OpPhi`.
    #[inline]
    pub fn phi_entries(&self, phi: Inst) -> impl ExactSizeIterator<Item = (Id, Id)> + Clone + '_ {
        self.operands(phi)
            .as_chunks()
            .0
            .iter()
            .map(|[value, block]| (Id::new(*value), Id::new(*block)))
    }

    /// The value that `phi` takes when control comes from `predecessor`.
    pub fn phi_value(&self, phi: Inst, predecessor: Id) -> Option<Id> {
        self.phi_entries(phi).find(|(_, block)| *block == predecessor).map(|(value, _)| value)
    }

    /// The literal and the target of each case of an `OpSwitch`. A literal narrower than 32 bits is
    /// extended to 32 as in the binary.
    pub fn switch_cases(&self, switch: Inst) -> impl Iterator<Item = (u64, Id)> + '_ {
        let width = self.id_mask(switch).iter().skip(2).position(|is_id| *is_id).unwrap_or(1);
        let cases = self.operands(switch).get(2..).unwrap_or_default().chunks_exact(width + 1);
        cases.map(move |case| (super::constants::join_words(&case[..width]), Id::new(case[width])))
    }
}
