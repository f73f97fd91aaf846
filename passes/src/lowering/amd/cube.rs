//! The cube-map instructions of `SPV_AMD_gcn_shader`, after Vulkan's table of face selection.

use crate::edit::builder::Builder;
use spirv_opt_core::{GlslOp, Id, Op};

/// A direction taken apart. Each array goes x, y, z.
struct Direction {
    float: Id,
    components: [Id; 3],
    magnitudes: [Id; 3],
    is_negative: [Id; 3],
    z_is_major: Id,
    y_beats_x: Id,
}

impl Direction {
    fn new(emit: &mut Builder<'_>, vector: Id) -> Self {
        let (float, _) = emit.ctx.lanes(emit.ctx.type_of(vector));
        let zero = emit.ctx.null_constant(float);
        let components = [0, 1, 2].map(|index| emit.extract(vector, index));
        let magnitudes @ [x, y, z] = components.map(|it| emit.glsl(GlslOp::FAbs, float, [it]));
        let is_negative = components.map(|it| emit.compare(Op::FOrdLessThan, it, zero));
        let larger = emit.glsl(GlslOp::FMax, float, [x, y]);
        let z_is_major = emit.compare(Op::FOrdGreaterThanEqual, z, larger);
        let y_beats_x = emit.compare(Op::FOrdGreaterThanEqual, y, x);
        Self { float, components, magnitudes, is_negative, z_is_major, y_beats_x }
    }

    /// The one of `values` that belongs to the major axis. On a tie the later axis wins.
    fn by_axis(&self, emit: &mut Builder<'_>, [x, y, z]: [Id; 3]) -> Id {
        let other = emit.select(self.y_beats_x, y, x);
        emit.select(self.z_is_major, z, other)
    }

    /// The one of `values`, for the positive and the negative face of each axis, that is hit.
    fn by_face(&self, emit: &mut Builder<'_>, values: [[Id; 2]; 3]) -> Id {
        let per_axis = [0, 1, 2].map(|axis| match values[axis] {
            [positive, negative] if positive == negative => positive,
            [positive, negative] => emit.select(self.is_negative[axis], negative, positive),
        });
        self.by_axis(emit, per_axis)
    }

    fn constant(&self, emit: &mut Builder<'_>, value: f32) -> Id {
        emit.ctx.scalar_constant(self.float, value.to_bits().into())
    }
}

pub(super) fn face_index(emit: &mut Builder<'_>, vector: Id) -> Id {
    let direction = Direction::new(emit, vector);
    let faces = [[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]];
    let faces = faces.map(|pair| pair.map(|face| direction.constant(emit, face)));
    direction.by_face(emit, faces)
}

pub(super) fn face_coordinates(emit: &mut Builder<'_>, ty: Id, vector: Id) -> Id {
    let direction = Direction::new(emit, vector);
    let (float, [x, _, z]) = (direction.float, direction.components);
    let [minus_x, minus_y, minus_z] =
        direction.components.map(|it| emit.op(Op::FNegate, float, [it]));
    let s = direction.by_face(emit, [[minus_z, z], [x, x], [x, minus_x]]);
    let t = direction.by_face(emit, [[minus_y, minus_y], [z, minus_z], [minus_y, minus_y]]);
    let major = direction.by_axis(emit, direction.magnitudes);
    let span = emit.op(Op::FAdd, float, [major, major]);
    let center = direction.constant(emit, 0.5);
    let coordinates = [s, t].map(|offset| {
        let scaled = emit.op(Op::FDiv, float, [offset, span]);
        emit.op(Op::FAdd, float, [scaled, center])
    });
    emit.op(Op::CompositeConstruct, ty, coordinates)
}
