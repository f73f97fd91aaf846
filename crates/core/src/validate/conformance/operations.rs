//! Which family of rules each instruction in a block gets, and the rules that belong to none.

use super::wants::{ANY, BOOL, FLOATS, INT, INTS_OR_BOOLS, RESULT, UINT, UINT32, Want};
use crate::grammar::{Class, LoopControl, Scope};
use crate::validate::essential::order::is_from_extension;
use crate::validate::facts::Traits;
use crate::validate::report::within;
use crate::validate::stages::{Limit, Stages};
use crate::validate::{Check, Current, Sweep, ids_of};
use crate::{Capability, ExecutionMode, ExtInst, GlslOp, Id, Op, StorageClass};

pub(crate) const FRAGMENT: Limit = Limit::only(Stages::FRAGMENT, "this is for fragment shaders");
pub(crate) const NEEDS_QUADS: Limit = Limit::never(
    Stages::WITHOUT_QUADS,
    "outside a fragment shader, an implicit level of detail needs a DerivativeGroup execution mode",
);
const NEEDS_INTERLOCK: Limit =
    Limit::never(Stages::WITHOUT_INTERLOCK, "this needs an interlock execution mode");
const SAME_TARGETS: Limit =
    Limit::never(Stages::RECONVERGING, "under maximal reconvergence, the two targets must differ");
const TASK: Limit = Limit::only(Stages::TASK_EXT, "this is for task shaders");
const MESH: Limit = Limit::only(Stages::MESH_EXT, "this is for mesh shaders");

impl<'a> Sweep<'a> {
    pub(crate) fn conform_operation(&mut self, it: &Current<'a>) -> Check {
        let [first, second, third] = it.ids();
        match (it.op, it.op.class()) {
            (Op::Return | Op::ReturnValue | Op::FunctionCall | Op::Unreachable, _) => Ok(()),
            (Op::CopyObject, _) => {
                self.derive_pointer(it, first);
                Ok(())
            }
            (_, Class::Bit) => self.bit_field_width(it),
            (_, Class::Image) => self.conform_image(it),
            (_, Class::Conversion) => self.conform_conversion(it),
            (_, Class::Atomic) => self.conform_atomic(it),
            (_, Class::Group | Class::NonUniform) => self.conform_group(it),
            (_, Class::Derivative) => {
                let has_halves = self.features.has_extension("SPV_AMD_gpu_shader_half_float");
                self.expect_result(it, &FLOATS.bits(if has_halves { 16 | 32 } else { 32 }))
            }
            (Op::Variable | Op::UntypedVariableKHR, _) => {
                self.conform_variable(it);
                Ok(())
            }
            (Op::CopyMemory | Op::CopyMemorySized, _) => self.conform_copy(it),
            (Op::PtrAccessChain, _) => {
                self.derive_pointer(it, first);
                self.stepped_pointer(it, first, self.ctx.pointee_of(first), second)
            }
            (Op::ArrayLength | Op::UntypedArrayLengthKHR, _) => self.conform_array_length(it),
            (Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, _) => {
                self.conform_pointer_comparison(it)
            }
            (Op::ImageTexelPointer, _) => {
                self.conform_texel_pointer(it, self.ctx.pointee_of(first), [second, third])
            }
            (Op::LifetimeStart | Op::LifetimeStop, _) => {
                self.expect(it, first, &Want::Pointer(&[StorageClass::Function], &ANY))?;
                match second {
                    Id::NONE => Ok(()),
                    _ => self.expect_capability(Capability::Addresses, "a size"),
                }
            }
            (Op::SizeOf, _) => self.function_type_operand(first),
            (Op::EmitStreamVertex | Op::EndStreamPrimitive, _) => {
                self.expect(it, first, &Want::Constant(&INT))
            }
            (
                Op::ControlBarrier
                | Op::MemoryBarrier
                | Op::NamedBarrierInitialize
                | Op::MemoryNamedBarrier
                | Op::ControlBarrierArriveEXT
                | Op::ControlBarrierWaitEXT,
                _,
            ) => self.conform_barrier(it),
            (op, _) if is_from_extension(op) => self.extension_operation(it),
            _ => self.conform_pipe(it),
        }
    }

    fn extension_operation(&mut self, it: &Current<'a>) -> Check {
        let [first, second, third, fourth] = it.ids();
        self.function_operands(it)?;
        let signature = match it.op {
            Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => return self.conform_untyped_chain(it),
            Op::RawAccessChainNV => return self.conform_raw_chain(it),
            Op::BufferPointerEXT => return self.conform_buffer_pointer(it),
            Op::UntypedImageTexelPointerEXT => {
                return self.conform_texel_pointer(it, first, [third, fourth]);
            }
            Op::PredicatedLoadINTEL | Op::PredicatedStoreINTEL => {
                return self.conform_predicated(it);
            }
            Op::CompositeConstructReplicateEXT => return self.replicated(it, first),
            Op::ReadClockKHR => return self.read_clock(it, first),
            Op::AbortKHR => {
                require!(
                    self.has(first, Traits::TYPE)
                        && self.match_logically(self.type_of(second), first),
                    "the type of {second} must match the message type {first} logically"
                );
                return Ok(());
            }
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {
                self.usage.limit(FRAGMENT, it.inst);
                self.usage.limit(NEEDS_INTERLOCK, it.inst);
                return Ok(());
            }
            Op::IsHelperInvocationEXT => {
                self.usage.limit(FRAGMENT, it.inst);
                signature!(BOOL)
            }
            Op::AssumeTrueKHR => signature!(ANY; BOOL),
            Op::ExpectKHR => signature!(INTS_OR_BOOLS; RESULT, RESULT),
            Op::FreezeKHR => signature!(ANY; RESULT),
            Op::EmitMeshTasksEXT => {
                const PAYLOAD: Want = Want::Variable(&[StorageClass::TaskPayloadWorkgroupEXT]);
                self.usage.limit(TASK, it.inst);
                signature!(ANY; UINT32, UINT32, UINT32, PAYLOAD)
            }
            Op::SetMeshOutputsEXT => {
                self.usage.limit(MESH, it.inst);
                self.notes.mesh_outputs.push(it.inst);
                signature!(ANY; UINT32, UINT32)
            }
            _ => {
                self.conform_ray_operation(it)?;
                self.conform_dot_product(it)?;
                self.conform_tensor_operation(it)?;
                return self.conform_cooperative(it);
            }
        };
        self.expect_signature(it, it.operands, signature)
    }

    fn read_clock(&self, it: &Current<'a>, scope: Id) -> Check {
        const TIME: Want = Want::Either(&UINT.bits(64), &UINT32.count(&[2]));
        match self.scope_value(it, scope)? {
            None | Some(Scope::Subgroup | Scope::Device) => {}
            Some(scope) => require!(
                !self.client.is_vulkan() && (!self.client.is_opencl() || scope == Scope::Workgroup),
                vuid = "OpReadClockKHR-04652",
                "this environment has no clock with that scope"
            ),
        }
        self.expect_result(it, &TIME)
    }

    pub(crate) fn conform_glsl(&mut self, it: &Current<'a>, extended: ExtInst<'a>) -> Check {
        let (op, [x, y]) = (GlslOp(extended.number), ids_of(extended.arguments));
        if self.has(it.ty, Traits::EXOTIC) || self.has(x, Traits::EXOTIC) {
            return self.conform_exotic_glsl(it, extended);
        }
        let exponent = match op {
            GlslOp::InterpolateAtCentroid
            | GlslOp::InterpolateAtSample
            | GlslOp::InterpolateAtOffset => {
                self.expect_capability(Capability::InterpolationFunction, "interpolation")?;
                let has_halves = self.features.has_extension("SPV_AMD_gpu_shader_half_float");
                let floats = FLOATS.bits(if has_halves { 16 | 32 } else { 32 });
                self.expect_result(it, &floats)?;
                return if op == GlslOp::InterpolateAtOffset {
                    self.expect(it, y, &floats)
                } else {
                    Ok(())
                };
            }
            GlslOp::Frexp => self.ctx.pointee_of(y),
            GlslOp::FrexpStruct => self.ctx.part_type(it.ty, 1),
            _ => return Ok(()),
        };
        let width = self.shape(exponent).width;
        require!(
            exponent == Id::NONE
                || width == 32
                || (width == 16 && self.features.has_extension("SPV_AMD_gpu_shader_int16")),
            "the exponent must have 32 bits"
        );
        Ok(())
    }

    /// An `OpLoopMerge`, an `OpBranchConditional` or an `OpSwitch`.
    #[inline]
    pub(crate) fn conform_branch(&mut self, it: &Current<'a>) {
        let outcome = match (it.op, it.operands) {
            _ if !self.is_thorough() => return,
            (Op::BranchConditional, [_, if_true, if_false, ..]) if if_true == if_false => {
                return self.usage.limit(SAME_TARGETS, it.inst);
            }
            (Op::Switch, _) => {
                let cases = self.ctx.id_operands(it.inst).count().saturating_sub(2);
                within(cases, self.options.max_switch_branches, "cases")
            }
            (Op::LoopMerge, [_, _, control, parameters @ ..]) if !parameters.is_empty() => {
                loop_control(LoopControl(*control), parameters)
            }
            _ => return,
        };
        self.note(it.inst, outcome);
    }

    /// Checks the counts of each `OpSetMeshOutputsEXT` against its entry point's modes.
    pub(crate) fn conform_mesh_outputs(&mut self) {
        for inst in std::mem::take(&mut self.notes.mesh_outputs) {
            let Some(function) = self.ctx.function_of(inst) else { continue };
            let modes = [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT];
            let outcome =
                self.ctx.ids::<2>(inst).into_iter().zip(modes).try_for_each(|(count, mode)| {
                    if let Some((count, most)) =
                        self.integer(count).zip(self.mode_value(function, mode))
                    {
                        require!(count <= most.into(), "{count} is more than the {most} of {mode}");
                    }
                    Ok(())
                });
            self.note(inst, outcome);
        }
    }
}

fn loop_control(control: LoopControl, parameters: &[u32]) -> Check {
    require!(
        !(control.has(LoopControl::DontUnroll)
            && control.has(LoopControl::PeelCount | LoopControl::PartialCount)),
        "DontUnroll excludes PeelCount and PartialCount"
    );
    let earlier =
        LoopControl::DependencyLength | LoopControl::MinIterations | LoopControl::MaxIterations;
    let multiple = parameters.get(control.within(earlier).0.count_ones() as usize);
    require!(
        !control.has(LoopControl::IterationMultiple) || multiple != Some(&0),
        "IterationMultiple must be at least 1"
    );
    Ok(())
}
