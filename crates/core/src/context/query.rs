//! The words of an instruction, and the definition of an id.

use crate::grammar::{self, ImageOperands, MemoryAccess, Operand};
use crate::{Effects, Id, Inst, IrContext, Op};

impl IrContext {
    /// The opcode of `inst`.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.module.node(inst).op
    }

    /// The id that `inst` defines, or [`Id::NONE`].
    #[inline]
    pub fn result(&self, inst: Inst) -> Id {
        self.module.result(inst)
    }

    /// The result type of `inst`, or [`Id::NONE`].
    #[inline]
    pub fn result_type(&self, inst: Inst) -> Id {
        self.module.result_type(inst)
    }

    /// The words of `inst` after its result type and result. Those that the grammar requires are
    /// always there.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[u32] {
        self.module.operands(inst)
    }

    /// Operand word `index` as an id, or [`Id::NONE`] if there is no such word.
    #[inline]
    pub fn id_at(&self, inst: Inst, index: usize) -> Id {
        self.operands(inst).get(index).map_or(Id::NONE, |word| Id::new(*word))
    }

    /// The first `N` operand words as ids.
    #[inline]
    pub fn ids<const N: usize>(&self, inst: Inst) -> [Id; N] {
        let operands = self.operands(inst);
        std::array::from_fn(|index| operands.get(index).map_or(Id::NONE, |word| Id::new(*word)))
    }

    /// Whether each operand word is an id.
    #[inline]
    #[doc(hidden)]
    pub fn id_mask(&self, inst: Inst) -> &[bool] {
        &self.module.is_id[self.module.node(inst).operand_slots()]
    }

    /// The operands that are ids, without the result type.
    #[inline]
    pub fn id_operands(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Id> + Clone + '_ {
        let words = self.operands(inst).iter().zip(self.id_mask(inst));
        words.filter(|(_, is_id)| **is_id).map(|(word, _)| Id::new(*word))
    }

    /// The string that starts at operand word `index`.
    pub fn string_at(&self, inst: Inst, index: usize) -> String {
        grammar::decode_string(self.operands(inst).get(index..).unwrap_or_default()).0
    }

    /// Calls `visit` with the kind and the place of each operand. Fails if an edit left `inst` at
    /// odds with the grammar.
    #[doc(hidden)]
    pub fn decode_operands(
        &self,
        inst: Inst,
        visit: impl FnMut(Operand),
    ) -> Result<(), grammar::DecodeError> {
        grammar::decode_operands(self.op(inst), self.operands(inst), &self.module, visit)
    }

    /// Whether `inst` has not been killed.
    #[inline]
    pub fn is_alive(&self, inst: Inst) -> bool {
        self.module.node(inst).alive
    }

    /// The instruction that defines `id`.
    #[inline]
    pub fn def(&self, id: Id) -> Option<Inst> {
        self.module.def(id)
    }

    /// The instruction that defines `id`, if its opcode is `op`.
    #[inline]
    pub fn def_if(&self, id: Id, op: Op) -> Option<Inst> {
        self.def(id).filter(|inst| self.op(*inst) == op)
    }

    /// The opcode that defines `id`, or `OpNop`.
    #[inline]
    pub fn def_op(&self, id: Id) -> Op {
        self.def(id).map_or(Op::Nop, |inst| self.op(inst))
    }

    /// The operands of the instruction that defines `id`, or none.
    #[inline]
    pub fn def_operands(&self, id: Id) -> &[u32] {
        self.def(id).map_or(&[], |inst| self.operands(inst))
    }

    /// The type of the value `id`, or [`Id::NONE`].
    #[inline]
    pub fn type_of(&self, id: Id) -> Id {
        self.def(id).map_or(Id::NONE, |inst| self.result_type(inst))
    }

    /// What `inst` may do, given its extended set and its volatile operands. A load from memory
    /// that is only *decorated* `Volatile` is not seen here.
    #[inline]
    pub fn effects(&self, inst: Inst) -> Effects {
        // Each opcode whose operands matter is listed as reading.
        let listed = self.op(inst).effects();
        if listed.contains(Effects::READS) { self.effects_by_operands(inst) } else { listed }
    }

    fn effects_by_operands(&self, inst: Inst) -> Effects {
        const VOLATILE_ACCESS: u32 = MemoryAccess::Volatile.0;
        const VOLATILE_TEXEL: u32 = ImageOperands::VolatileTexel.0;
        let has = |index: usize, bit: u32| {
            self.operands(inst).get(index).is_some_and(|mask| mask & bit != 0)
        };
        match self.op(inst) {
            Op::ExtInst => {
                self.ext_inst(inst).map_or(Effects::all(), |it| it.set.effects(it.number))
            }
            Op::Load if has(1, VOLATILE_ACCESS) => Effects::all(),
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV
                if has(3, VOLATILE_ACCESS) =>
            {
                Effects::all()
            }
            Op::CooperativeVectorLoadNV if has(2, VOLATILE_ACCESS) => Effects::all(),
            Op::ImageRead | Op::ImageSparseRead if has(2, VOLATILE_TEXEL) => Effects::all(),
            op => op.effects(),
        }
    }
}
