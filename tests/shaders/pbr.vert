// A skinned mesh with morph targets: the vertex stage of pbr.frag.
#version 450

layout(constant_id = 0) const bool SKINNED = true;
const int MORPH_TARGETS = 4;

layout(set = 0, binding = 0) uniform Camera {
    mat4 viewProjection;
    mat4 shadowProjection;
    vec3 position;
    float exposure;
} camera;

layout(set = 2, binding = 0) readonly buffer Skeleton { mat4 joints[]; };
layout(set = 2, binding = 1) readonly buffer Morphs { vec4 morphDeltas[]; };
layout(push_constant) uniform Draw {
    mat4 model;
    vec4 morphWeights;
} draw;

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec4 inTangent;
layout(location = 3) in vec2 inUv;
layout(location = 4) in uvec4 inJoints;
layout(location = 5) in vec4 inWeights;

layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec4 worldTangent;
layout(location = 3) out vec2 uv;
layout(location = 4) out vec4 shadowPosition;

struct Vertex {
    vec3 position;
    vec3 normal;
    vec3 tangent;
};

void morph(inout Vertex vertex) {
    for (int target = 0; target < MORPH_TARGETS; target++) {
        int first = 2 * (gl_VertexIndex * MORPH_TARGETS + target);
        vertex.position += draw.morphWeights[target] * morphDeltas[first].xyz;
        vertex.normal += draw.morphWeights[target] * morphDeltas[first + 1].xyz;
    }
}

mat4 skinMatrix() {
    if (!SKINNED) {
        return mat4(1.0);
    }
    mat4 blended = mat4(0.0);
    for (int influence = 0; influence < 4; influence++) {
        blended += inWeights[influence] * joints[inJoints[influence]];
    }
    return blended;
}

Vertex transform(mat4 matrix, Vertex vertex) {
    Vertex result;
    result.position = (matrix * vec4(vertex.position, 1.0)).xyz;
    result.normal = normalize(transpose(inverse(mat3(matrix))) * vertex.normal);
    result.tangent = normalize(mat3(matrix) * vertex.tangent);
    return result;
}

void main() {
    Vertex vertex = Vertex(inPosition, inNormal, inTangent.xyz);
    morph(vertex);
    vertex = transform(draw.model * skinMatrix(), vertex);

    worldPosition = vertex.position;
    worldNormal = vertex.normal;
    worldTangent = vec4(vertex.tangent, inTangent.w);
    uv = inUv;
    shadowPosition = camera.shadowProjection * vec4(vertex.position, 1.0);
    gl_Position = camera.viewProjection * vec4(vertex.position, 1.0);
}
