#version 450
#extension GL_EXT_scalar_block_layout : require

// The stride of 12 is valid only under the scalar block layout.
layout(scalar, binding = 0) buffer Points { vec3 points[]; };

void main() { points[gl_GlobalInvocationID.x] *= 2.0; }
