//! Everything else: what goes into an operation that is not modelled exactly.

use super::{ILL_FORMED, Lowered, Lowering};
use crate::entry::{has_attribute, linkage_name};
use crate::program::{Aggregate, Pointee, Step, Uninterpreted};
use crate::scalar::{hash_text, mix};
use spirv_opt_core::grammar::{
    Class, FunctionControl, FunctionParameterAttribute as Attribute, ImageOperands, OperandKind,
};
use spirv_opt_core::{Decoration, ExtSet, GlslOp, Id, Inst, IrContext, Op, StorageClass, View};

/// Larger things behind a pointer operand are not looked at.
pub(super) const MAX_POINTEE_CELLS: u32 = 1024;
/// A call to an import looks at no more linked variables than this.
const MAX_LINKED: usize = 64;

/// Families that only compute or read.
const PURE_PREFIXES: &[&str] = &[
    "OpRayQueryGet",
    "OpHitObjectGet",
    "OpHitObjectIs",
    "OpCreateTensor",
    "OpTensorLayout",
    "OpTensorView",
    "OpCooperativeMatrix",
    "OpCooperativeVectorLoad",
    "OpCooperativeVectorMatrixMul",
    "OpFragment",
    "OpSizeOf",
    "OpConvertUTo",
    "OpBufferPointer",
    "OpRawAccessChain",
];

/// The functions of `OpenCL.std` that write through a pointer or print.
const OPENCL_WRITER_PREFIXES: &[&str] =
    &["vstore", "fract", "frexp", "lgamma_r", "modf", "remquo", "sincos", "printf", "prefetch"];

impl Lowering<'_> {
    pub(super) fn uninterpreted(&mut self, inst: Inst) -> Lowered {
        let ctx = self.ctx;
        let (op, result, is_event) = (ctx.op(inst), ctx.result(inst), has_side_effects(ctx, inst));
        let (mut signature, mut ids) = signature_and_ids(ctx, inst);
        if let Some(payload) = self.payload_by_location(inst) {
            signature = mix(signature, 1);
            ids.push(payload);
        }
        let (mut operands, mut pointees) = (Vec::new(), Vec::new());
        for id in ids {
            if ctx.def_op(id) == Op::Function {
                signature = mix(signature, hash_text(&linkage_name(ctx, id).unwrap_or_default()));
            } else if self.values[id].is_some() {
                operands.push(self.aggregate(id)?);
                pointees.extend(self.reach(id, is_event && may_write_through(ctx, inst, id))?);
            }
        }
        if op == Op::FunctionCall && is_event {
            self.declare_listed_exports();
            for variable in self.linked.values().copied().take(MAX_LINKED).collect::<Vec<_>>() {
                pointees.extend(self.reach(variable, may_write_through(ctx, inst, variable))?);
            }
        }
        if op.class() == Class::NonUniform {
            let active = self.active_lanes()?;
            let word = self.layouts.scalar(active.scalar);
            operands.push(Aggregate { first: active.first, leaves: self.layouts.leaves(word) });
        }
        let (value, result) = (self.define(result)?, self.aggregate(result)?);
        self.emit(Step::Uninterpreted(Box::new(Uninterpreted {
            op,
            signature,
            is_event,
            operands,
            pointees,
            result,
        })));
        let takes_derivatives = op == Op::ImageQueryLod
            || op.info().is_some_and(|it| it.name().ends_with("ImplicitLod"));
        if takes_derivatives { self.require_whole_quad(value) } else { Ok(()) }
    }

    /// An `InterpolateAt` instruction, which has the same result for a value as for a pointer to it,
    /// and for a component as for that part of a vector. Legalization changes one into the other.
    pub(super) fn interpolate(&mut self, op: GlslOp, result: Id, arguments: &[u32]) -> Lowered {
        let (interpolant, place) = arguments.split_first().ok_or(ILL_FORMED)?;
        let interpolant = Id::new(*interpolant);
        let place: Vec<_> =
            place.iter().map(|it| self.aggregate(Id::new(*it))).collect::<Lowered<_>>()?;
        let (input, pointee) = (self.value(interpolant)?, self.reach(interpolant, false)?);
        let output = self.define(result)?;
        let lanes = pointee.as_ref().map_or(input.cells as usize, |it| it.leaves.len());
        if lanes != output.cells as usize {
            return Err(ILL_FORMED);
        }
        let layout = self.layouts.scalar(output.scalar);
        let leaves = self.layouts.leaves(layout);
        for lane in 0..output.cells {
            let component = |first: u32| Aggregate { first: first + lane, leaves: leaves.clone() };
            let (mut operands, mut pointees) = (place.clone(), Vec::new());
            match &pointee {
                Some(whole) => {
                    let leaves = whole.leaves[lane as usize..][..1].into();
                    pointees.push(Pointee { leaves, ..*whole });
                }
                None => operands.push(component(input.first)),
            }
            self.emit(Step::Uninterpreted(Box::new(Uninterpreted {
                op: Op::ExtInst,
                signature: mix(Op::ExtInst.0.into(), op.0.into()),
                is_event: false,
                operands,
                pointees,
                result: component(output.first),
            })));
        }
        Ok(())
    }

    /// What `pointer` points to, if it is a pointer to something small.
    fn reach(&mut self, pointer: Id, is_written: bool) -> Lowered<Option<Pointee>> {
        let layout = self.pointee(pointer);
        if !(1..=MAX_POINTEE_CELLS).contains(&self.layouts[layout].cells) {
            return Ok(None);
        }
        let (pointer, leaves) = (self.value(pointer)?.single()?, self.layouts.leaves(layout));
        Ok(Some(Pointee { pointer, leaves, is_written }))
    }

    /// The variable that the last operand of `inst` names by its `Location`.
    fn payload_by_location(&self, inst: Inst) -> Option<Id> {
        use StorageClass as S;
        let ctx = self.ctx;
        let classes = match ctx.op(inst) {
            Op::TraceNV | Op::TraceMotionNV => [S::RayPayloadKHR, S::IncomingRayPayloadKHR],
            Op::ExecuteCallableNV => [S::CallableDataKHR, S::IncomingCallableDataKHR],
            _ => return None,
        };
        let location = self.known(ctx.id_operands(inst).next_back()?)?;
        self.payloads.iter().copied().find(|variable| {
            ctx.storage_class_of(*variable).is_some_and(|class| classes.contains(&class))
                && ctx.decoration_value(*variable, Decoration::Location).map(u64::from)
                    == Some(location)
        })
    }
}

/// A hash of the opcode and literals of `inst`, and its other operands.
fn signature_and_ids(ctx: &IrContext, inst: Inst) -> (u64, Vec<Id>) {
    let offsets = ImageOperands::Offset | ImageOperands::ConstOffset;
    let mut ignored = vec![0; ctx.operands(inst).len()];
    // An optimizer may turn a texel offset into a constant one, or drop one that is zero.
    _ = ctx.decode_operands(inst, |operand| {
        if operand.kind == OperandKind::ImageOperands {
            let mask = ImageOperands(ctx.operands(inst)[operand.words.start]);
            ignored[operand.words.start] = mask.within(offsets).0;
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
    let only_computes = match (ctx.ext_inst(inst), ctx.view(inst)) {
        (Some(call), _) => match call.set {
            ExtSet::Glsl | ExtSet::AmdTrinaryMinMax | ExtSet::AmdExplicitVertexParameter => true,
            ExtSet::OpenCl => call.set.instruction(call.number).is_some_and(|info| {
                !OPENCL_WRITER_PREFIXES.iter().any(|prefix| info.name().starts_with(prefix))
            }),
            _ => false,
        },
        (_, View::Call { callee, .. }) => ctx.function_control(callee).has(FunctionControl::Const),
        _ => {
            let name = op.info().map_or("", |info| info.name());
            matches!(
                op.class(),
                Class::Arithmetic
                    | Class::Bit
                    | Class::Composite
                    | Class::Conversion
                    | Class::Image
                    | Class::NonUniform
                    | Class::Relational
            ) || PURE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        }
    };
    ctx.result(inst) == Id::NONE || !only_computes
}

/// Whether `inst`, which has side effects, is taken to overwrite what `pointer` points to.
fn may_write_through(ctx: &IrContext, inst: Inst, pointer: Id) -> bool {
    use StorageClass as S;
    let class = ctx.storage_class_of(pointer);
    let View::Call { callee, arguments } = ctx.view(inst) else {
        return !matches!(
            class,
            Some(
                S::Input
                    | S::Uniform
                    | S::UniformConstant
                    | S::PushConstant
                    | S::StorageBuffer
                    | S::PhysicalStorageBuffer
                    | S::CrossWorkgroup
                    | S::Workgroup
                    | S::TaskPayloadWorkgroupEXT
            )
        );
    };
    let is_only_read = ctx.parameters(callee).zip(arguments).any(|(parameter, argument)| {
        *argument == pointer.get()
            && has_attribute(
                ctx,
                parameter,
                &[Attribute::ByVal, Attribute::NoWrite, Attribute::NoReadWrite],
            )
    });
    !(is_only_read
        || matches!(class, Some(S::Input | S::Uniform | S::UniformConstant | S::PushConstant))
        || ctx.has_decoration(pointer, Decoration::Constant)
        || ctx.function_control(callee).has(FunctionControl::Pure))
}
