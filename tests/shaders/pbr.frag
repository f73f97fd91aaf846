// Forward shading of a metallic-roughness material, with punctual lights and one shadow map.
#version 450

layout(constant_id = 1) const bool NORMAL_MAPPED = true;
layout(constant_id = 2) const bool ALPHA_TESTED = false;

const float PI = 3.14159265;
const uint DIRECTIONAL = 0u, POINT = 1u, SPOT = 2u;

struct Light {
    vec3 position;
    float range;
    vec3 direction;
    uint kind;
    vec3 color;
    float coneCosine;
};

layout(set = 0, binding = 0) uniform Camera {
    mat4 viewProjection;
    mat4 shadowProjection;
    vec3 position;
    float exposure;
} camera;
layout(set = 0, binding = 1) readonly buffer Lights {
    uint lightCount;
    Light lights[];
};
layout(set = 0, binding = 2) uniform sampler2DShadow shadowMap;
layout(set = 0, binding = 3) uniform samplerCube environment;

layout(set = 1, binding = 0) uniform Material {
    vec4 baseColor;
    vec3 emissive;
    float alphaCutoff;
    float metallic;
    float roughness;
} material;
layout(set = 1, binding = 1) uniform sampler2D baseColorMap;
layout(set = 1, binding = 2) uniform sampler2D normalMap;
layout(set = 1, binding = 3) uniform sampler2D occlusionRoughnessMetallicMap;

layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec4 worldTangent;
layout(location = 3) in vec2 uv;
layout(location = 4) in vec4 shadowPosition;
layout(location = 0) out vec4 outColor;

struct Surface {
    vec3 normal;
    vec3 toEye;
    vec3 diffuse;
    vec3 reflectance;
    float roughness;
    float occlusion;
    float alpha;
};

float saturate(float x) { return clamp(x, 0.0, 1.0); }
float square(float x) { return x * x; }

vec3 shadingNormal() {
    vec3 normal = normalize(worldNormal);
    if (!NORMAL_MAPPED) {
        return normal;
    }
    vec3 tangent = normalize(worldTangent.xyz - normal * dot(normal, worldTangent.xyz));
    mat3 frame = mat3(tangent, cross(normal, tangent) * worldTangent.w, normal);
    return normalize(frame * (texture(normalMap, uv).xyz * 2.0 - 1.0));
}

Surface sampleSurface() {
    vec4 color = material.baseColor * texture(baseColorMap, uv);
    vec3 channels = texture(occlusionRoughnessMetallicMap, uv).rgb;
    float metallic = material.metallic * channels.b;
    Surface surface;
    surface.normal = shadingNormal();
    surface.toEye = normalize(camera.position - worldPosition);
    surface.diffuse = color.rgb * (1.0 - metallic);
    surface.reflectance = mix(vec3(0.04), color.rgb, metallic);
    surface.roughness = max(material.roughness * channels.g, 0.05);
    surface.occlusion = channels.r;
    surface.alpha = color.a;
    return surface;
}

float distribution(float cosine, float alpha) {
    return square(alpha) / (PI * square(square(cosine) * (square(alpha) - 1.0) + 1.0));
}

float masking(float cosine, float alpha) {
    return 1.0 / (cosine + sqrt(mix(square(cosine), 1.0, square(alpha))));
}

vec3 fresnel(vec3 reflectance, float cosine) {
    return mix(reflectance, vec3(1.0), pow(1.0 - cosine, 5.0));
}

vec3 reflected(Surface surface, vec3 toLight) {
    float facing = dot(surface.normal, toLight);
    if (facing <= 0.0) {
        return vec3(0.0);
    }
    vec3 halfway = normalize(toLight + surface.toEye);
    float alpha = square(surface.roughness);
    float specular = distribution(saturate(dot(surface.normal, halfway)), alpha)
        * masking(facing, alpha) * masking(saturate(dot(surface.normal, surface.toEye)), alpha);
    vec3 mirror = fresnel(surface.reflectance, saturate(dot(halfway, surface.toEye)));
    return facing * mix(surface.diffuse / PI, vec3(specular), mirror);
}

float sunVisibility() {
    vec3 projected = shadowPosition.xyz / shadowPosition.w;
    vec2 texel = 1.0 / vec2(textureSize(shadowMap, 0));
    float lit = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec2 at = projected.xy * 0.5 + 0.5 + vec2(x, y) * texel;
            lit += textureLod(shadowMap, vec3(at, projected.z), 0.0);
        }
    }
    return lit / 9.0;
}

vec3 incoming(Light light, out vec3 toLight) {
    if (light.kind == DIRECTIONAL) {
        toLight = -light.direction;
        return light.color * sunVisibility();
    }
    vec3 offset = light.position - worldPosition;
    toLight = normalize(offset);
    float falloff = square(saturate(1.0 - square(length(offset) / light.range))) / dot(offset, offset);
    if (light.kind == SPOT) {
        falloff *= smoothstep(light.coneCosine, 1.0, dot(-toLight, light.direction));
    }
    return light.color * falloff;
}

vec3 ambient(Surface surface) {
    float levels = float(textureQueryLevels(environment));
    vec3 direction = reflect(-surface.toEye, surface.normal);
    vec3 glossy = textureLod(environment, direction, surface.roughness * levels).rgb;
    vec3 matte = textureLod(environment, surface.normal, levels).rgb;
    vec3 mirror = fresnel(surface.reflectance, saturate(dot(surface.normal, surface.toEye)));
    return surface.occlusion * (matte * surface.diffuse + glossy * mirror);
}

void main() {
    Surface surface = sampleSurface();
    if (ALPHA_TESTED && surface.alpha < material.alphaCutoff) {
        discard;
    }
    vec3 radiance = material.emissive + ambient(surface);
    for (uint index = 0u; index < lightCount; index++) {
        vec3 toLight;
        vec3 light = incoming(lights[index], toLight);
        radiance += light * reflected(surface, toLight);
    }
    outColor = vec4(radiance * camera.exposure, surface.alpha);
}
