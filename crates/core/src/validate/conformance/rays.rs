//! Ray tracing, ray queries and hit objects.

use super::wants::{
    ANY, BOOL, CONSTANT_INT32, FLOAT32, INT32, Signature, UINT, UINT32, VEC2, VEC3, Want,
};
use crate::grammar::RayFlags;
use crate::validate::stages::{Limit, Stages, stages};
use crate::validate::{Check, Current, Sweep};
use crate::{Capability, Op, StorageClass};

const SCENE: Want = Want::Declared(Op::TypeAccelerationStructureKHR);
const QUERY: Want = Want::Pointer(&[], &Want::Declared(Op::TypeRayQueryKHR));
const HIT_NV: Want = Want::Pointer(&[], &Want::Declared(Op::TypeHitObjectNV));
const HIT_EXT: Want = Want::Pointer(&[], &Want::Declared(Op::TypeHitObjectEXT));
const HIT: Want = Want::Either(&HIT_NV, &HIT_EXT);
const PAYLOAD: Want =
    Want::Variable(&[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR]);
const CALLABLE_DATA: Want =
    Want::Variable(&[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR]);
const ATTRIBUTES_NV: Want = Want::Variable(&[StorageClass::HitObjectAttributeNV]);
const ATTRIBUTES_EXT: Want = Want::Variable(&[StorageClass::HitObjectAttributeEXT]);
pub(crate) const TRANSFORM: Want = Want::Matrix(&VEC3, 4);
pub(crate) const TRIANGLE: Want = Want::Array(&VEC3, Some(3));
const SEGMENT: Want = Want::Array(&VEC3, Some(2));
const RADII: Want = Want::Array(&FLOAT32, Some(2));
const I: Want = INT32;
const U: Want = UINT32;
const F: Want = FLOAT32;

/// The signature of an instruction of a ray tracing pipeline, and the stages that have it.
#[rustfmt::skip]
fn pipeline_operation(op: Op) -> Option<(&'static Signature, Stages)> {
    let (tracing, reordering) = (Stages::TRACING, Stages::RAY_GENERATION);
    Some(match op {
        Op::TraceRayKHR => (signature!(ANY; SCENE, I, I, I, I, I, VEC3, F, VEC3, F, PAYLOAD), tracing),
        Op::ReportIntersectionKHR => (signature!(BOOL; F, U), Stages::INTERSECTION),
        Op::ExecuteCallableKHR => (signature!(ANY; U, CALLABLE_DATA), stages!(TRACING | CALLABLE)),
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => (signature!(ANY), Stages::ANY_HIT),

        Op::HitObjectTraceRayNV => (signature!(ANY; HIT_NV, SCENE, I, I, U, U, U, VEC3, F, VEC3, F, PAYLOAD), tracing),
        Op::HitObjectTraceRayMotionNV => (signature!(ANY; HIT_NV, SCENE, I, I, U, U, U, VEC3, F, VEC3, F, F, PAYLOAD), tracing),
        Op::HitObjectRecordHitNV => (signature!(ANY; HIT_NV, SCENE, I, I, I, U, U, U, VEC3, F, VEC3, F, ATTRIBUTES_NV), tracing),
        Op::HitObjectRecordHitMotionNV => (signature!(ANY; HIT_NV, SCENE, I, I, I, U, U, U, VEC3, F, VEC3, F, F, ATTRIBUTES_NV), tracing),
        Op::HitObjectRecordHitWithIndexNV => (signature!(ANY; HIT_NV, SCENE, I, I, I, U, U, VEC3, F, VEC3, F, ATTRIBUTES_NV), tracing),
        Op::HitObjectRecordHitWithIndexMotionNV => (signature!(ANY; HIT_NV, SCENE, I, I, I, U, U, VEC3, F, VEC3, F, F, ATTRIBUTES_NV), tracing),
        Op::HitObjectRecordMissNV | Op::HitObjectRecordMissMotionNV => (signature!(ANY; HIT_NV, U, VEC3, F, VEC3, F, F), tracing),
        Op::HitObjectRecordEmptyNV => (signature!(ANY; HIT_NV), tracing),
        Op::HitObjectExecuteShaderNV => (signature!(ANY; HIT_NV, PAYLOAD), tracing),
        Op::HitObjectGetAttributesNV => (signature!(ANY; HIT_NV, ATTRIBUTES_NV), tracing),
        Op::ReorderThreadWithHitObjectNV => (signature!(ANY; HIT_NV, I, I), reordering),
        Op::ReorderThreadWithHintNV | Op::ReorderThreadWithHintEXT => (signature!(ANY; I, I), reordering),

        Op::HitObjectTraceRayEXT => (signature!(ANY; HIT_EXT, SCENE, I, I, U, U, U, VEC3, F, VEC3, F, PAYLOAD), tracing),
        Op::HitObjectTraceRayMotionEXT => (signature!(ANY; HIT_EXT, SCENE, I, I, U, U, U, VEC3, F, VEC3, F, F, PAYLOAD), tracing),
        Op::HitObjectTraceReorderExecuteEXT => (signature!(ANY; HIT_EXT, SCENE, I, I, U, U, U, VEC3, F, VEC3, F, PAYLOAD, I, I), reordering),
        Op::HitObjectTraceMotionReorderExecuteEXT => (signature!(ANY; HIT_EXT, SCENE, I, I, U, U, U, VEC3, F, VEC3, F, F, PAYLOAD, I, I), reordering),
        Op::HitObjectRecordFromQueryEXT => (signature!(ANY; HIT_EXT, QUERY, I, ATTRIBUTES_EXT, U), tracing),
        Op::HitObjectRecordMissEXT | Op::HitObjectRecordMissMotionEXT => (signature!(ANY; HIT_EXT, I, U, VEC3, F, VEC3, F, F), tracing),
        Op::HitObjectRecordEmptyEXT => (signature!(ANY; HIT_EXT), tracing),
        Op::HitObjectExecuteShaderEXT => (signature!(ANY; HIT_EXT, PAYLOAD), tracing),
        Op::HitObjectReorderExecuteShaderEXT => (signature!(ANY; HIT_EXT, PAYLOAD, I, I), reordering),
        Op::HitObjectGetAttributesEXT => (signature!(ANY; HIT_EXT, ATTRIBUTES_EXT), tracing),
        Op::HitObjectSetShaderBindingTableRecordIndexEXT => (signature!(ANY; HIT_EXT, I), tracing),
        Op::ReorderThreadWithHitObjectEXT => (signature!(ANY; HIT_EXT, I, I), reordering),
        _ => (hit_property(op)?, tracing),
    })
}

fn hit_property(op: Op) -> Option<&'static Signature> {
    Some(match op {
        Op::HitObjectIsEmptyNV
        | Op::HitObjectIsEmptyEXT
        | Op::HitObjectIsHitNV
        | Op::HitObjectIsHitEXT
        | Op::HitObjectIsMissNV
        | Op::HitObjectIsMissEXT
        | Op::HitObjectIsSphereHitNV
        | Op::HitObjectIsLSSHitNV => signature!(BOOL; HIT),
        Op::HitObjectGetHitKindNV
        | Op::HitObjectGetHitKindEXT
        | Op::HitObjectGetPrimitiveIndexNV
        | Op::HitObjectGetPrimitiveIndexEXT
        | Op::HitObjectGetGeometryIndexNV
        | Op::HitObjectGetGeometryIndexEXT
        | Op::HitObjectGetInstanceIdNV
        | Op::HitObjectGetInstanceIdEXT
        | Op::HitObjectGetInstanceCustomIndexNV
        | Op::HitObjectGetInstanceCustomIndexEXT
        | Op::HitObjectGetShaderBindingTableRecordIndexNV
        | Op::HitObjectGetShaderBindingTableRecordIndexEXT
        | Op::HitObjectGetRayFlagsEXT
        | Op::HitObjectGetClusterIdNV => signature!(I; HIT),
        Op::HitObjectGetShaderRecordBufferHandleNV
        | Op::HitObjectGetShaderRecordBufferHandleEXT => {
            signature!(I.count(&[2]); HIT)
        }
        Op::HitObjectGetCurrentTimeNV
        | Op::HitObjectGetCurrentTimeEXT
        | Op::HitObjectGetRayTMinNV
        | Op::HitObjectGetRayTMinEXT
        | Op::HitObjectGetRayTMaxNV
        | Op::HitObjectGetRayTMaxEXT
        | Op::HitObjectGetSphereRadiusNV => signature!(F; HIT),
        Op::HitObjectGetObjectRayOriginNV
        | Op::HitObjectGetObjectRayOriginEXT
        | Op::HitObjectGetObjectRayDirectionNV
        | Op::HitObjectGetObjectRayDirectionEXT
        | Op::HitObjectGetWorldRayOriginNV
        | Op::HitObjectGetWorldRayOriginEXT
        | Op::HitObjectGetWorldRayDirectionNV
        | Op::HitObjectGetWorldRayDirectionEXT
        | Op::HitObjectGetSpherePositionNV => signature!(VEC3; HIT),
        Op::HitObjectGetObjectToWorldNV
        | Op::HitObjectGetObjectToWorldEXT
        | Op::HitObjectGetWorldToObjectNV
        | Op::HitObjectGetWorldToObjectEXT => signature!(TRANSFORM; HIT),
        Op::HitObjectGetIntersectionTriangleVertexPositionsEXT => signature!(TRIANGLE; HIT),
        Op::HitObjectGetLSSPositionsNV => signature!(SEGMENT; HIT),
        Op::HitObjectGetLSSRadiiNV => signature!(RADII; HIT),
        _ => return None,
    })
}

/// The signature of an instruction that any stage has.
fn query_operation(op: Op) -> Option<&'static Signature> {
    const WHICH: Want = CONSTANT_INT32;
    Some(match op {
        Op::ConvertUToAccelerationStructureKHR => {
            signature!(SCENE; Want::Either(&UINT.bits(64), &U.count(&[2])))
        }
        Op::RayQueryInitializeKHR => signature!(ANY; QUERY, SCENE, I, I, VEC3, F, VEC3, F),
        Op::RayQueryTerminateKHR
        | Op::RayQueryConfirmIntersectionKHR
        | Op::RayQueryGenerateIntersectionKHR => {
            signature!(ANY; QUERY, F)
        }
        Op::RayQueryProceedKHR
        | Op::RayQueryGetIntersectionFrontFaceKHR
        | Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR
        | Op::RayQueryIsSphereHitNV
        | Op::RayQueryIsLSSHitNV => signature!(BOOL; QUERY, WHICH),
        Op::RayQueryGetRayFlagsKHR
        | Op::RayQueryGetIntersectionTypeKHR
        | Op::RayQueryGetIntersectionInstanceCustomIndexKHR
        | Op::RayQueryGetIntersectionInstanceIdKHR
        | Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | Op::RayQueryGetIntersectionGeometryIndexKHR
        | Op::RayQueryGetIntersectionPrimitiveIndexKHR
        | Op::RayQueryGetIntersectionClusterIdNV => signature!(I; QUERY, WHICH),
        Op::RayQueryGetRayTMinKHR
        | Op::RayQueryGetIntersectionTKHR
        | Op::RayQueryGetIntersectionSphereRadiusNV
        | Op::RayQueryGetIntersectionLSSHitValueNV => signature!(F; QUERY, WHICH),
        Op::RayQueryGetIntersectionBarycentricsKHR => signature!(VEC2; QUERY, WHICH),
        Op::RayQueryGetWorldRayOriginKHR
        | Op::RayQueryGetWorldRayDirectionKHR
        | Op::RayQueryGetIntersectionObjectRayOriginKHR
        | Op::RayQueryGetIntersectionObjectRayDirectionKHR
        | Op::RayQueryGetIntersectionSpherePositionNV => signature!(VEC3; QUERY, WHICH),
        Op::RayQueryGetIntersectionObjectToWorldKHR
        | Op::RayQueryGetIntersectionWorldToObjectKHR => {
            signature!(TRANSFORM; QUERY, WHICH)
        }
        Op::RayQueryGetIntersectionTriangleVertexPositionsKHR => signature!(TRIANGLE; QUERY, WHICH),
        Op::RayQueryGetIntersectionLSSPositionsNV => signature!(SEGMENT; QUERY, WHICH),
        Op::RayQueryGetIntersectionLSSRadiiNV => signature!(RADII; QUERY, WHICH),
        _ => return None,
    })
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_ray_operation(&mut self, it: &Current<'a>) -> Check {
        let anywhere = || Some((query_operation(it.op)?, Stages::MODELS));
        let Some((signature, stages)) = pipeline_operation(it.op).or_else(anywhere) else {
            return Ok(());
        };
        self.usage.limit(
            Limit::only(stages, "this ray tracing instruction is not for every stage"),
            it.inst,
        );
        self.expect_signature(it, it.operands, signature)?;
        let [first, second, third] = it.ids();
        let takes_hint = matches!(
            it.op,
            Op::ReorderThreadWithHitObjectNV
                | Op::ReorderThreadWithHitObjectEXT
                | Op::HitObjectReorderExecuteShaderEXT
                | Op::HitObjectTraceReorderExecuteEXT
                | Op::HitObjectTraceMotionReorderExecuteEXT
        );
        require!(
            !takes_hint || it.operands.len() + 1 != signature.operands.len(),
            "a hint needs its number of bits"
        );
        if self.op_of(self.ctx.pointee_of(first)) == Op::TypeRayQueryKHR {
            let op = self.op_of(first);
            require!(
                op.is_variable() || op.is_access_chain() || op == Op::FunctionParameter,
                "{first} must be a variable, a parameter or an access chain"
            );
        }
        let flags = match it.op {
            Op::TraceRayKHR => second,
            Op::RayQueryInitializeKHR => third,
            Op::HitObjectRecordFromQueryEXT => {
                return self.expect_capability(Capability::RayQueryKHR, "a query");
            }
            _ => return Ok(()),
        };
        let flags = RayFlags(self.ctx.constant_u32(flags).unwrap_or_default());
        if flags.has(RayFlags::ForceOpacityMicromap2StateKHR) {
            self.expect_capability(Capability::RayTracingOpacityMicromapKHR, "a flag of the ray")?;
        }
        Ok(())
    }
}
