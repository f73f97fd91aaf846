// The end of a frame: bloom, sharpening, a choice of tone curves, a vignette and dithering.
#version 450

layout(constant_id = 0) const int CURVE = 1;

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(set = 0, binding = 1) uniform sampler2D bloom;
layout(push_constant) uniform Grade {
    float bloomStrength;
    float sharpness;
    float saturation;
    float vignette;
    uint frame;
} grade;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 outColor;

float luminance(vec3 color) { return dot(color, vec3(0.2126, 0.7152, 0.0722)); }

vec3 sharpened() {
    const vec2 neighbors[4] = vec2[](vec2(-1, 0), vec2(1, 0), vec2(0, -1), vec2(0, 1));
    vec2 texel = 1.0 / vec2(textureSize(scene, 0));
    vec3 center = texture(scene, uv).rgb;
    vec3 around = vec3(0.0);
    for (int index = 0; index < neighbors.length(); index++) {
        around += texture(scene, uv + neighbors[index] * texel).rgb;
    }
    return max(center + grade.sharpness * (center - around / 4.0), 0.0);
}

vec3 toneMapped(vec3 color) {
    switch (CURVE) {
    case 0: return clamp(color, 0.0, 1.0);
    case 1: return color / (1.0 + luminance(color));
    default: return 1.0 - exp(-color);
    }
}

float encoded(float linear) {
    return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1.0 / 2.4) - 0.055;
}

float noise(uvec2 pixel) {
    uint state = pixel.x * 1973u + pixel.y * 9277u + grade.frame * 26699u;
    for (int stir = 0; stir < 2; stir++) {
        state = (state ^ (state >> 15)) * 0x2c1b3c6du;
    }
    return float(state >> 8) / 16777216.0;
}

void main() {
    vec3 color = sharpened() + grade.bloomStrength * texture(bloom, uv).rgb;
    color = mix(vec3(luminance(color)), color, grade.saturation);
    color = toneMapped(color) * (1.0 - grade.vignette * dot(uv - 0.5, uv - 0.5));
    for (int channel = 0; channel < 3; channel++) {
        outColor[channel] = encoded(color[channel]) + (noise(uvec2(gl_FragCoord.xy)) - 0.5) / 255.0;
    }
    outColor.a = 1.0;
}
