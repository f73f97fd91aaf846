// Not legal as glslang emits it: a struct holds a texture and a sampler, and is passed by value.

struct Material {
    Texture2D albedo;
    SamplerState filter;
};

[[vk::binding(0)]] Texture2D albedo;
[[vk::binding(1)]] SamplerState filter;

float4 shade(Material material, float2 uv) {
    return material.albedo.Sample(material.filter, uv);
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Material material = {albedo, filter};
    return shade(material, uv);
}
