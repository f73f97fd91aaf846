//! Atomics and barriers.

use super::wants::{ANY, BOOL, FLOATS, INT32, NUMBERS, Want};
use crate::validate::Client;
use crate::validate::facts::{Kind, Shape};
use crate::validate::stages::{Limit, stages};
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, Id, Op, StorageClass};

const EARLY_BARRIER: Limit = Limit::only(
    stages!(TESS_CONTROL | COMPUTE | KERNEL | TASK_NV | MESH_NV),
    "before SPIR-V 1.3, a control barrier needs workgroups",
);
const SPLIT_BARRIER: Limit =
    Limit::only(stages!(COMPUTE | KERNEL), "a split barrier is for compute shaders and kernels");

impl<'a> Sweep<'a> {
    pub(crate) fn conform_atomic(&mut self, it: &Current<'a>) -> Check {
        let [address, scope, semantics, fourth] = it.ids();
        let pointer = self.pointer(address)?;
        self.note(it.inst, self.atomic_storage_class(pointer.class));
        self.note(it.inst, self.atomic_type(it, pointer.pointee));
        self.memory_scope(it, scope)?;
        self.memory_semantics(it, semantics, scope)?;
        if matches!(it.op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak) {
            self.memory_semantics(it, fourth, scope)?;
            self.unequal_semantics(semantics, fourth)?;
        }
        Ok(())
    }

    fn atomic_storage_class(&self, class: StorageClass) -> Check {
        let is_of_shaders = matches!(
            class,
            StorageClass::Uniform
                | StorageClass::Workgroup
                | StorageClass::Image
                | StorageClass::StorageBuffer
                | StorageClass::PhysicalStorageBuffer
                | StorageClass::TaskPayloadWorkgroupEXT
        );
        let is_of_kernels = matches!(
            class,
            StorageClass::Function | StorageClass::Workgroup | StorageClass::CrossWorkgroup
        );
        let is_allowed = match self.client {
            Client::Vulkan(_) => is_of_shaders,
            Client::OpenCl(version, _) => {
                is_of_kernels || (class == StorageClass::Generic && version > 12)
            }
            Client::Universal | Client::OpenGl => {
                is_of_shaders
                    || is_of_kernels
                    || matches!(class, StorageClass::Generic | StorageClass::AtomicCounter)
            }
        };
        require!(is_allowed, vuid = "None-04686", "{class} memory cannot be accessed atomically");
        Ok(())
    }

    fn atomic_type(&self, it: &Current<'a>, pointee: Id) -> Check {
        let [_, _, _, value] = it.ids();
        let (ty, values) = match it.op {
            Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => {
                require!(
                    self.fits(it, pointee, &INT32),
                    "a flag is a typed pointer to a 32-bit integer"
                );
                return it.ty.some().map_or(Ok(()), |_| self.expect_result(it, &BOOL));
            }
            Op::AtomicStore => (self.type_of(value), &[][..]),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (it.ty, &it.operands[4..]),
            _ => (it.ty, &it.operands[3..]),
        };
        each_id(values).try_for_each(|value| self.expect_type(value, ty))?;
        let Shape { kind, width, lanes, .. } = self.shape(ty);
        let is_arithmetic =
            matches!(it.op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
        if lanes != 1 {
            require!(
                (is_arithmetic || it.op == Op::AtomicExchange)
                    && self.features.has(Capability::AtomicFloat16VectorNV)
                    && self.fits(it, ty, &const { FLOATS.bits(16).count(&[2, 4]) }),
                "an atomic value must be a scalar"
            );
            return Ok(());
        }
        require!(self.fits(it, ty, &NUMBERS), "an atomic value must be a number");
        let needed = match (it.op, width) {
            (_, 64) if kind == Kind::Int => Capability::Int64Atomics,
            (Op::AtomicFAddEXT, 16) => Capability::AtomicFloat16AddEXT,
            (Op::AtomicFAddEXT, 32) => Capability::AtomicFloat32AddEXT,
            (Op::AtomicFAddEXT, 64) => Capability::AtomicFloat64AddEXT,
            (_, 16) if is_arithmetic => Capability::AtomicFloat16MinMaxEXT,
            (_, 32) if is_arithmetic => Capability::AtomicFloat32MinMaxEXT,
            (_, 64) if is_arithmetic => Capability::AtomicFloat64MinMaxEXT,
            _ => return Ok(()),
        };
        self.expect_capability(needed, "an atomic of this width")
    }

    pub(crate) fn conform_barrier(&mut self, it: &Current<'a>) -> Check {
        const BARRIER: Want = Want::Declared(Op::TypeNamedBarrier);
        let [first, second, third] = it.ids();
        let (scope, semantics) = match it.op {
            Op::NamedBarrierInitialize => {
                return self.expect_signature(it, it.operands, signature!(BARRIER; INT32));
            }
            Op::MemoryNamedBarrier => {
                self.expect_signature(it, it.operands, signature!(ANY; BARRIER))?;
                (second, third)
            }
            Op::MemoryBarrier => (first, second),
            op => {
                if op != Op::ControlBarrier {
                    self.usage.limit(SPLIT_BARRIER, it.inst);
                } else if !self.features.since(3) {
                    self.usage.limit(EARLY_BARRIER, it.inst);
                }
                let outcome = self.execution_scope(it, first);
                self.note(it.inst, outcome);
                (second, third)
            }
        };
        self.memory_scope(it, scope)?;
        self.memory_semantics(it, semantics, scope)
    }
}
