//! Everything else: what goes into an operation that is not modelled exactly.

use super::{Lowered, Lowering};
use crate::entry::linkage_name;
use crate::program::{Aggregate, Step, Uninterpreted};
use crate::scalar::{hash_text, mix};
use spirv_opt_core::grammar::{Class, OperandKind};
use spirv_opt_core::{Id, Inst, IrContext, Op};

/// Larger things behind a pointer operand are not looked at.
const MAX_POINTEE_CELLS: u32 = 1024;

/// Families that only compute or read, though an optimizer need not know that.
const PURE_PREFIXES: &[&str] = &[
    "OpRayQueryGet",
    "OpHitObjectGet",
    "OpHitObjectIs",
    "OpCreateTensor",
    "OpTensorLayout",
    "OpTensorView",
    "OpCooperativeMatrix",
    "OpImageSample",
    "OpImageBlockMatch",
    "OpFragment",
];

impl Lowering<'_> {
    pub(super) fn uninterpreted(&mut self, inst: Inst) -> Lowered {
        let ctx = self.ctx;
        let (op, result) = (ctx.op(inst), ctx.result(inst));
        let (mut signature, ids) = signature_and_ids(ctx, inst);
        let (mut operands, mut pointees) = (Vec::new(), Vec::new());
        for id in ids {
            if ctx.def_op(id) == Op::Function {
                signature = mix(signature, hash_text(&linkage_name(ctx, id).unwrap_or_default()));
            } else if let Some(value) = self.values[id] {
                operands.push(self.aggregate(id)?);
                let pointee = self.pointee(id);
                if (1..=MAX_POINTEE_CELLS).contains(&self.layouts[pointee].cells) {
                    pointees.push(Aggregate {
                        first: value.single()?,
                        leaves: self.layouts.leaves(pointee),
                    });
                }
            }
        }
        self.define(result)?;
        let (is_event, result) = (has_side_effects(ctx, inst), self.aggregate(result)?);
        self.emit(Step::Uninterpreted(Box::new(Uninterpreted {
            op,
            signature,
            is_event,
            operands,
            pointees,
            result,
        })));
        Ok(())
    }
}

/// A hash of the opcode and literals of `inst`, and its other operands.
fn signature_and_ids(ctx: &IrContext, inst: Inst) -> (u64, Vec<Id>) {
    const CONST_OFFSET_OR_OFFSET: u32 = 0x8 | 0x10;
    let mut ignored = vec![0; ctx.operands(inst).len()];
    // An optimizer may turn a texel offset into a constant one, or drop one that is zero.
    _ = ctx.decode_operands(inst, |operand| {
        if operand.kind == OperandKind::ImageOperands {
            ignored[operand.words.start] = CONST_OFFSET_OR_OFFSET;
        }
    });
    let (mut signature, mut ids) = (u64::from(ctx.op(inst).0), Vec::new());
    for ((word, is_id), ignored) in ctx.operands(inst).iter().zip(ctx.id_mask(inst)).zip(ignored) {
        if *is_id {
            ids.push(Id::new(*word));
        } else if word & !ignored != 0 {
            signature = mix(signature, (word & !ignored).into());
        }
    }
    (signature, ids)
}

fn has_side_effects(ctx: &IrContext, inst: Inst) -> bool {
    let op = ctx.op(inst);
    let name = op.info().map_or("", |info| info.name());
    let only_computes = op == Op::ImageRead
        || matches!(
            op.class(),
            Class::Arithmetic
                | Class::Bit
                | Class::Composite
                | Class::Conversion
                | Class::Relational
        )
        || PURE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    ctx.result(inst) == Id::NONE || !(only_computes || ctx.effects(inst).is_removable())
}
