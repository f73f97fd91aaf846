//! Operations across a subgroup or a workgroup, and pipes.

use super::wants::{
    ANY, BOOL, FLOATS, INT32, INTS, NUMBERS, NUMBERS_OR_BOOLS, RESULT, SIZE, Signature, UINT,
    UINT32, UINTS, Want,
};
use crate::grammar::{AccessQualifier, Class, GroupOperation, OperandKind};
use crate::validate::{Check, Current, Sweep};
use crate::{Id, Op, StorageClass};

const BALLOT: Want = UINT32.count(&[4]);
const CLUSTER_SIZE: Want = Want::Constant(&UINT);
const EVENT: Want = Want::Declared(Op::TypeEvent);
const PIPE: Want = Want::Declared(Op::TypePipe);
const RESERVATION: Want = Want::Declared(Op::TypeReserveId);
const PACKET: Want = Want::Pointer(&[StorageClass::Generic], &ANY);
const COPIED: Want =
    Want::Pointer(&[StorageClass::Workgroup, StorageClass::CrossWorkgroup], &NUMBERS);

fn group_signature(op: Op) -> Option<&'static Signature> {
    Some(match op {
        Op::GroupAll | Op::GroupAny => signature!(BOOL; ANY, BOOL),
        Op::GroupIAdd | Op::GroupUMin | Op::GroupSMin | Op::GroupUMax | Op::GroupSMax => {
            signature!(INTS; ANY, ANY, RESULT)
        }
        Op::GroupFAdd | Op::GroupFMin | Op::GroupFMax => signature!(FLOATS; ANY, ANY, RESULT),
        Op::GroupAsyncCopy => {
            signature!(EVENT; ANY, COPIED, Want::Pointer(&[], &ANY), SIZE, SIZE, EVENT)
        }
        Op::GroupWaitEvents => signature!(ANY; ANY, INT32, Want::Pointer(&[], &EVENT)),
        Op::GroupNonUniformAllEqual => signature!(BOOL; ANY, NUMBERS_OR_BOOLS),
        Op::GroupBroadcast
        | Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformBroadcastFirst
        | Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor
        | Op::GroupNonUniformShuffleUp
        | Op::GroupNonUniformShuffleDown
        | Op::GroupNonUniformQuadBroadcast
        | Op::GroupNonUniformQuadSwap => signature!(NUMBERS_OR_BOOLS; ANY, RESULT),
        Op::GroupNonUniformBallot => signature!(BALLOT),
        Op::GroupNonUniformInverseBallot => signature!(BOOL; ANY, BALLOT),
        Op::GroupNonUniformBallotBitExtract => signature!(BOOL; ANY, BALLOT, UINT),
        Op::GroupNonUniformBallotBitCount => signature!(UINT; ANY, ANY, BALLOT),
        Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
            signature!(UINT; ANY, BALLOT)
        }
        Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => signature!(UINTS),
        Op::GroupNonUniformRotateKHR => {
            signature!(NUMBERS_OR_BOOLS; ANY, RESULT, UINT, CLUSTER_SIZE)
        }
        _ => return None,
    })
}

/// The signature of a pipe instruction, and the access that its pipe must have.
fn pipe_signature(op: Op) -> Option<(&'static Signature, Option<AccessQualifier>)> {
    let signature = match op {
        Op::ReadPipe | Op::WritePipe => signature!(INT32; PIPE, PACKET, INT32, INT32),
        Op::ReservedReadPipe | Op::ReservedWritePipe => {
            signature!(INT32; PIPE, RESERVATION, INT32, PACKET, INT32, INT32)
        }
        Op::ReserveReadPipePackets | Op::ReserveWritePipePackets => {
            signature!(RESERVATION; PIPE, INT32, INT32, INT32)
        }
        Op::GroupReserveReadPipePackets | Op::GroupReserveWritePipePackets => {
            signature!(RESERVATION; ANY, PIPE, INT32, INT32, INT32)
        }
        Op::CommitReadPipe | Op::CommitWritePipe => {
            signature!(ANY; PIPE, RESERVATION, INT32, INT32)
        }
        Op::GroupCommitReadPipe | Op::GroupCommitWritePipe => {
            signature!(ANY; ANY, PIPE, RESERVATION, INT32, INT32)
        }
        Op::GetNumPipePackets | Op::GetMaxPipePackets => signature!(INT32; PIPE, INT32, INT32),
        Op::IsValidReserveId => signature!(BOOL; RESERVATION),
        Op::ConstantPipeStorage => signature!(Want::Declared(Op::TypePipeStorage)),
        Op::CreatePipeFromPipeStorage => signature!(PIPE),
        _ => return None,
    };
    let access = match op {
        Op::ReadPipe
        | Op::ReservedReadPipe
        | Op::ReserveReadPipePackets
        | Op::GroupReserveReadPipePackets
        | Op::CommitReadPipe
        | Op::GroupCommitReadPipe => Some(AccessQualifier::ReadOnly),
        Op::GetNumPipePackets | Op::GetMaxPipePackets => None,
        _ => Some(AccessQualifier::WriteOnly),
    };
    Some((signature, access))
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_group(&mut self, it: &Current<'a>) -> Check {
        let [scope, second, third, fourth] = it.ids();
        let first_kind = it.op.info().and_then(|info| info.operands().first()).map(|it| it.kind);
        if first_kind == Some(OperandKind::IdScope)
            && (it.op.class() == Class::NonUniform || it.op == Op::GroupNonUniformRotateKHR)
        {
            let outcome = self.execution_scope(it, scope);
            self.note(it.inst, outcome);
        }
        if let Some(signature) = group_signature(it.op) {
            self.expect_signature(it, it.operands, signature)?;
        }
        let operation = GroupOperation(second.get());
        match it.op {
            Op::GroupAsyncCopy => {
                let (target, source) = (self.pointer(second)?, self.pointer(third)?);
                require!(
                    target.pointee == source.pointee,
                    "both pointers must point to the same type"
                );
                require!(
                    target.class != source.class && self.value_fits(it, third, &COPIED),
                    "the copy must be between Workgroup and CrossWorkgroup"
                );
            }
            Op::GroupNonUniformBallotBitCount => require!(
                !self.client.is_vulkan() || operation <= GroupOperation::ExclusiveScan,
                vuid = "OpGroupNonUniformBallotBitCount-04685",
                "in Vulkan, bits are counted by a reduction or a scan"
            ),
            Op::GroupNonUniformRotateKHR => require!(
                self.integer(fourth).is_none_or(u64::is_power_of_two),
                "the cluster size must be a power of two"
            ),
            op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
                self.cluster(it, operation, fourth)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn cluster(&self, it: &Current<'a>, operation: GroupOperation, operand: Id) -> Check {
        if operand == Id::NONE {
            require!(
                operation < GroupOperation::ClusteredReduce,
                "this operation needs another operand"
            );
            Ok(())
        } else if operation > GroupOperation::ClusteredReduce {
            self.expect(it, operand, &const { INTS.count(&[4]) })
        } else {
            self.expect(it, operand, &CLUSTER_SIZE)
        }
    }

    pub(crate) fn conform_pipe(&self, it: &Current<'a>) -> Check {
        let Some((signature, access)) = pipe_signature(it.op) else {
            return self.function_type_operand(it.ty);
        };
        self.expect_signature(it, it.operands, signature)?;
        let mut operands = self.ctx.id_operands(it.inst).take(signature.operands.len());
        let Some(pipe) = operands.find(|id| self.value_fits(it, *id, &PIPE)) else { return Ok(()) };
        let [found] = self.operands_of(self.type_of(pipe));
        let found = AccessQualifier(found.get());
        require!(
            access.map_or(found != AccessQualifier::ReadWrite, |access| access == found),
            "the access qualifier of the pipe {pipe} does not allow this"
        );
        Ok(())
    }
}
