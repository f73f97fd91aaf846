//! The type of each built-in variable, and the stages that read and write it.

use crate::BuiltIn as B;
use crate::validate::conformance::rays::{TRANSFORM, TRIANGLE};
use crate::validate::conformance::wants::{
    BOOL, FLOAT32, INT, INT32, UINT32, VEC2, VEC3, VEC4, Want,
};
use crate::validate::stages::{Stages, stages};

/// What Vulkan says about a built-in.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) ty: Want,
    /// The stages that have it as an input, and as an output.
    pub(super) inputs: Stages,
    pub(super) outputs: Stages,
    /// Whether a variable may be an array of it, with an element for each vertex or primitive.
    pub(super) may_be_arrayed: bool,
    pub(super) vuids: Vuids,
}

/// The numbers of the rules that a built-in can break, or 0.
#[derive(Clone, Copy)]
pub(super) struct Vuids {
    pub(super) stage: u16,
    pub(super) class: u16,
    pub(super) ty: u16,
    /// For an input in a stage that has it only as an output, and the reverse.
    pub(super) input: u16,
    pub(super) output: u16,
}

const NO_STAGE: Stages = Stages::empty();
const EVERY_STAGE: Stages = Stages::MODELS;
/// The stages that hand vertices on, and those that take them from an earlier one.
const VERTEX_SOURCES: Stages = stages!(VERTEX | TESSELLATION | GEOMETRY | MESH);
const VERTEX_SINKS: Stages = stages!(TESSELLATION | GEOMETRY);
const LAYERING: Stages = stages!(VERTEX | TESS_EVALUATION | GEOMETRY | MESH);
const IN_FLIGHT: Stages = stages!(HIT | MISS);
const UVEC3: Want = INT32.count(&[3]);
const MASK: Want = INT32.count(&[4]);

/// An input whose rules for stage, storage class and type are numbered from `first`.
const fn input(ty: Want, inputs: Stages, first: u16) -> Row {
    let (class, ty_rule) = if first == 0 { (0, 0) } else { (first + 1, first + 2) };
    let vuids = Vuids { stage: first, class, ty: ty_rule, input: class, output: class };
    Row { ty, inputs, outputs: NO_STAGE, may_be_arrayed: false, vuids }
}

/// An input of every stage, whose rules for storage class and type are numbered from `first`.
const fn everywhere(ty: Want, first: u16) -> Row {
    input(ty, EVERY_STAGE, first.saturating_sub(1))
}

const fn output(ty: Want, outputs: Stages, first: u16) -> Row {
    Row { outputs, ..input(ty, NO_STAGE, first) }
}

/// The numbers are those of the fields of [`Vuids`], in order.
const fn both(ty: Want, inputs: Stages, outputs: Stages, numbers: [u16; 5]) -> Row {
    let [stage, class, ty_rule, input, output] = numbers;
    Row {
        ty,
        inputs,
        outputs,
        may_be_arrayed: false,
        vuids: Vuids { stage, class, ty: ty_rule, input, output },
    }
}

impl Row {
    const fn arrayed(self) -> Self {
        Self { may_be_arrayed: true, ..self }
    }
}

#[rustfmt::skip]
const ROWS: &[(B, Row)] = &[
    (B::Position, both(VEC4, VERTEX_SINKS, VERTEX_SOURCES, [4318, 4320, 4321, 4319, 0]).arrayed()),
    (B::PointSize, both(FLOAT32, VERTEX_SINKS.union(Stages::MESH), VERTEX_SOURCES, [4314, 4316, 4317, 4315, 0]).arrayed()),
    (B::ClipDistance, both(Want::Array(&FLOAT32, None), VERTEX_SINKS.union(Stages::FRAGMENT), VERTEX_SOURCES, [4187, 4190, 4191, 4188, 4189]).arrayed()),
    (B::CullDistance, both(Want::Array(&FLOAT32, None), VERTEX_SINKS.union(Stages::FRAGMENT), VERTEX_SOURCES, [4196, 4199, 4200, 4197, 4198]).arrayed()),
    (B::PrimitiveId, both(INT32, stages!(TESSELLATION | GEOMETRY | FRAGMENT | HIT | MESH), stages!(GEOMETRY | MESH), [4330, 4334, 4337, 4336, 4334]).arrayed()),
    (B::Layer, both(INT32, Stages::FRAGMENT, LAYERING, [4272, 4274, 4276, 4274, 4275]).arrayed()),
    (B::ViewportIndex, both(INT32, Stages::FRAGMENT, LAYERING, [4404, 4406, 4408, 4406, 4407]).arrayed()),
    (B::TessLevelOuter, both(Want::Array(&FLOAT32, Some(4)), Stages::TESS_EVALUATION, Stages::TESS_CONTROL, [4390, 4391, 4393, 4391, 4392])),
    (B::TessLevelInner, both(Want::Array(&FLOAT32, Some(2)), Stages::TESS_EVALUATION, Stages::TESS_CONTROL, [4394, 4395, 4397, 4395, 4396])),
    (B::SampleMask, both(Want::Array(&INT32, None), Stages::FRAGMENT, Stages::FRAGMENT, [4357, 4358, 4359, 0, 0])),
    (B::PrimitiveShadingRateKHR, output(INT32, stages!(VERTEX | GEOMETRY | MESH), 4484).arrayed()),

    (B::VertexIndex, input(INT32, Stages::VERTEX, 4398)),
    (B::InstanceIndex, input(INT32, Stages::VERTEX, 4263)),
    (B::BaseVertex, input(INT32, Stages::VERTEX, 4184)),
    (B::BaseInstance, input(INT32, Stages::VERTEX, 4181)),
    (B::DrawIndex, input(INT32, stages!(VERTEX | MESH | TASK), 4207)),
    (B::InvocationId, input(INT32, stages!(TESS_CONTROL | GEOMETRY), 4257)),
    (B::PatchVertices, input(INT32, Stages::TESSELLATION, 4308)),
    (B::TessCoord, input(VEC3, Stages::TESS_EVALUATION, 4387)),
    (B::ViewIndex, input(INT32, Stages::COMPUTE.others(), 4401)),
    (B::DeviceIndex, everywhere(INT32, 4205)),

    (B::FragCoord, input(VEC4, Stages::FRAGMENT, 4210)),
    (B::PointCoord, input(VEC2, Stages::FRAGMENT, 4311)),
    (B::FrontFacing, input(BOOL, Stages::FRAGMENT, 4229)),
    (B::HelperInvocation, input(BOOL, Stages::FRAGMENT, 4239)),
    (B::FullyCoveredEXT, input(BOOL, Stages::FRAGMENT, 4232)),
    (B::SampleId, input(INT32, Stages::FRAGMENT, 4354)),
    (B::SamplePosition, input(VEC2, Stages::FRAGMENT, 4360)),
    (B::ShadingRateKHR, input(INT32, Stages::FRAGMENT, 4490)),
    (B::FragSizeEXT, input(INT32.count(&[2]), Stages::FRAGMENT, 4220)),
    (B::FragInvocationCountEXT, input(INT32, Stages::FRAGMENT, 4217)),
    (B::BaryCoordKHR, input(VEC3, Stages::FRAGMENT, 4154)),
    (B::BaryCoordNoPerspKHR, input(VEC3, Stages::FRAGMENT, 4160)),
    (B::FragDepth, output(FLOAT32, Stages::FRAGMENT, 4213)),
    (B::FragStencilRefEXT, output(INT, Stages::FRAGMENT, 4223)),
    (B::TileOffsetQCOM, input(UINT32.count(&[2]), stages!(FRAGMENT | COMPUTE), 10626)),
    (B::TileDimensionQCOM, input(UINT32.count(&[3]), stages!(FRAGMENT | COMPUTE), 10629)),
    (B::TileApronSizeQCOM, input(UINT32.count(&[2]), stages!(FRAGMENT | COMPUTE), 10632)),

    (B::NumWorkgroups, input(UVEC3, Stages::WITH_WORKGROUPS, 4296)),
    (B::WorkgroupSize, input(UVEC3, Stages::WITH_WORKGROUPS, 4425)),
    (B::WorkgroupId, input(UVEC3, Stages::WITH_WORKGROUPS, 4422)),
    (B::LocalInvocationId, input(UVEC3, Stages::WITH_WORKGROUPS, 4281)),
    (B::GlobalInvocationId, input(UVEC3, Stages::WITH_WORKGROUPS, 4236)),
    (B::LocalInvocationIndex, input(INT32, Stages::WITH_WORKGROUPS, 4284)),
    (B::NumSubgroups, input(INT32, Stages::WITH_WORKGROUPS, 4293)),
    (B::SubgroupId, input(INT32, Stages::WITH_WORKGROUPS, 4367)),
    (B::SubgroupSize, everywhere(INT32, 4382)),
    (B::SubgroupLocalInvocationId, everywhere(INT32, 4380)),
    (B::SubgroupEqMask, everywhere(MASK, 4370)),
    (B::SubgroupGeMask, everywhere(MASK, 4372)),
    (B::SubgroupGtMask, everywhere(MASK, 4374)),
    (B::SubgroupLeMask, everywhere(MASK, 4376)),
    (B::SubgroupLtMask, everywhere(MASK, 4378)),
    (B::CoreIDARM, everywhere(INT32, 0)),
    (B::CoreCountARM, everywhere(INT32, 0)),
    (B::CoreMaxIDARM, everywhere(INT32, 0)),
    (B::WarpIDARM, everywhere(INT32, 0)),
    (B::WarpMaxIDARM, everywhere(INT32, 0)),
    (B::WarpsPerSMNV, everywhere(INT32, 0)),
    (B::SMCountNV, everywhere(INT32, 0)),
    (B::WarpIDNV, everywhere(INT32, 0)),
    (B::SMIDNV, everywhere(INT32, 0)),

    (B::CullPrimitiveEXT, output(BOOL, Stages::MESH_EXT, 7034).arrayed()),
    (B::PrimitivePointIndicesEXT, both(Want::Array(&INT32, None), NO_STAGE, Stages::MESH_EXT, [7041, 7043, 7044, 7043, 0])),
    (B::PrimitiveLineIndicesEXT, both(Want::Array(&INT32.count(&[2]), None), NO_STAGE, Stages::MESH_EXT, [7047, 7049, 7050, 7049, 0])),
    (B::PrimitiveTriangleIndicesEXT, both(Want::Array(&UVEC3, None), NO_STAGE, Stages::MESH_EXT, [7053, 7055, 7056, 7055, 0])),

    (B::LaunchIdKHR, input(UVEC3, Stages::RAY, 4266)),
    (B::LaunchSizeKHR, input(UVEC3, Stages::RAY, 4269)),
    (B::WorldRayOriginKHR, input(VEC3, IN_FLIGHT, 4431)),
    (B::WorldRayDirectionKHR, input(VEC3, IN_FLIGHT, 4428)),
    (B::RayTminKHR, input(FLOAT32, IN_FLIGHT, 4351)),
    (B::RayTmaxKHR, input(FLOAT32, IN_FLIGHT, 4348)),
    (B::IncomingRayFlagsKHR, input(INT32, IN_FLIGHT, 4248)),
    (B::CullMaskKHR, input(INT32, IN_FLIGHT, 6735)),
    (B::ObjectRayOriginKHR, input(VEC3, Stages::HIT, 4302)),
    (B::ObjectRayDirectionKHR, input(VEC3, Stages::HIT, 4299)),
    (B::ObjectToWorldKHR, input(TRANSFORM, Stages::HIT, 4305)),
    (B::WorldToObjectKHR, input(TRANSFORM, Stages::HIT, 4434)),
    (B::InstanceId, input(INT32, Stages::HIT, 4254)),
    (B::InstanceCustomIndexKHR, input(INT32, Stages::HIT, 4251)),
    (B::RayGeometryIndexKHR, input(INT32, Stages::HIT, 4345)),
    (B::HitKindKHR, input(INT32, stages!(ANY_HIT | CLOSEST_HIT), 4242)),
    (B::HitTNV, input(FLOAT32, stages!(ANY_HIT | CLOSEST_HIT), 4245)),
    (B::HitTriangleVertexPositionsKHR, input(TRIANGLE, stages!(ANY_HIT | CLOSEST_HIT), 8747)),
];

pub(super) fn row(built_in: B) -> Option<&'static Row> {
    ROWS.iter().find(|it| it.0 == built_in).map(|it| &it.1)
}
