// An image in shades of gray.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "color.glsl"

layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(vec3(luminance(texture(picture, uv).rgb)), 1.0);
}
