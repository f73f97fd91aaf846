//! Atomics, barriers and subgroup operations.

use super::order::is_from_extension;
use crate::grammar::{MemorySemantics, OperandKind};
use crate::validate::facts::Kind;
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, Id, Op, StorageClass};

/// The bits of the memory semantics that say how accesses are ordered.
pub(crate) const ORDERINGS: MemorySemantics = MemorySemantics::Acquire
    .with(MemorySemantics::Release)
    .with(MemorySemantics::AcquireRelease)
    .with(MemorySemantics::SequentiallyConsistent);

impl<'a> Sweep<'a> {
    /// The value of a scope or of memory semantics, unless it is computed.
    pub(crate) fn selector(&self, id: Id) -> Check<Option<u32>> {
        self.expect_shape(id, Kind::Int, 32, 1)?;
        let features = &self.features;
        let may_specialize =
            features.has_any(&[Capability::CooperativeMatrixKHR, Capability::CooperativeMatrixNV]);
        let value = self.ctx.constant_u32(id);
        require!(
            value.is_some()
                || !features.has(Capability::Shader)
                || (may_specialize && self.is_any_constant(id)),
            "in a shader, {id} must be a constant"
        );
        Ok(value)
    }

    fn scope(&self, id: Id) -> Check {
        if let Some(value) = self.selector(id)? {
            require!(OperandKind::Scope.enumerant(value).is_some(), "{value} is not a scope");
        }
        Ok(())
    }

    fn semantics(&self, id: Id) -> Check {
        if let Some(value) = self.selector(id)? {
            require!(
                MemorySemantics(value).within(ORDERINGS).0.count_ones() <= 1,
                vuid = "MemorySemantics-10865",
                "the semantics {id} have more than one ordering"
            );
        }
        Ok(())
    }

    pub(crate) fn barrier(&self, it: &Current<'a>) -> Check {
        let (scopes, semantics) = it.operands.split_at(it.operands.len() - 1);
        each_id(scopes).try_for_each(|id| self.scope(id))?;
        each_id(semantics).try_for_each(|id| self.semantics(id))
    }

    pub(crate) fn atomic(&self, it: &Current<'a>) -> Check {
        let [address, scope, semantics, unequal] = it.ids();
        let pointer = self.pointer(address)?;
        require!(
            !matches!(
                pointer.class,
                StorageClass::Private
                    | StorageClass::Input
                    | StorageClass::Output
                    | StorageClass::UniformConstant
                    | StorageClass::PushConstant
            ) && (pointer.class != StorageClass::Function
                || !self.features.has(Capability::Shader)),
            "{} memory cannot be accessed atomically",
            pointer.class
        );
        self.scope(scope)?;
        self.semantics(semantics)?;
        let mut values = &it.operands[3..];
        match it.op {
            Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => return Ok(()),
            Op::AtomicStore | Op::AtomicLoad | Op::AtomicExchange => {}
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
                it.expect_result(Kind::Float)?
            }
            _ => it.expect_scalar_result(Kind::Int)?,
        }
        if matches!(it.op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak) {
            self.semantics(unequal)?;
            values = &values[1..];
        }
        let Some(ty) = pointer.pointee.some() else { return Ok(()) };
        require!(self.shape(ty).is_number(), "{address} must point to a number");
        if it.op != Op::AtomicStore {
            it.expect_result_type(ty)?;
        }
        each_id(values).try_for_each(|value| self.expect_type(value, ty))
    }

    pub(crate) fn non_uniform(&self, it: &Current<'a>) -> Check {
        if is_from_extension(it.op) {
            return Ok(());
        }
        let [scope, first, second] = it.ids();
        self.scope(scope)?;
        match it.op {
            Op::GroupNonUniformElect | Op::GroupNonUniformAllEqual => {
                it.expect_scalar_result(Kind::Bool)
            }
            Op::GroupNonUniformAll | Op::GroupNonUniformAny => {
                it.expect_scalar_result(Kind::Bool)?;
                self.expect_type(first, it.ty)
            }
            Op::GroupNonUniformBallot => {
                self.expect_shape(it.ty, Kind::Int, 32, 4)?;
                self.expect_scalar(first, Kind::Bool)
            }
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                it.expect_scalar_result(Kind::Bool)?;
                self.expect_shape(first, Kind::Int, 32, 4)
            }
            Op::GroupNonUniformBallotBitCount
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB => {
                it.expect_scalar_result(Kind::Int)?;
                self.expect_shape(second.some().unwrap_or(first), Kind::Int, 32, 4)
            }
            op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
                it.expect_result(match op {
                    Op::GroupNonUniformFAdd
                    | Op::GroupNonUniformFMul
                    | Op::GroupNonUniformFMin
                    | Op::GroupNonUniformFMax => Kind::Float,
                    _ if op >= Op::GroupNonUniformLogicalAnd => Kind::Bool,
                    _ => Kind::Int,
                })?;
                self.expect_type(second, it.ty)
            }
            // Broadcasts and shuffles.
            _ => {
                if let Some(lane) = second.some() {
                    self.expect_scalar(lane, Kind::Int)?;
                    require!(!self.shape(lane).signed, "{lane} must be unsigned");
                    let will_do = match it.op {
                        Op::GroupNonUniformQuadSwap => self.is_any_constant(lane),
                        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast => {
                            self.features.since(5) || self.is_or_may_become_constant(lane)
                        }
                        _ => true,
                    };
                    require!(will_do, "{lane} must be a constant");
                }
                self.expect_type(first, it.ty)
            }
        }
    }
}
