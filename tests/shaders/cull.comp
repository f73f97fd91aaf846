// Frustum culling and level-of-detail selection, which fills a buffer of indirect draws.
#version 450

layout(local_size_x = 64) in;

struct Level {
    uint firstIndex;
    uint indexCount;
    float reach;
};

struct Instance {
    mat4 model;
    vec4 bounds;
    Level levels[3];
};

struct DrawCommand {
    uint indexCount;
    uint instanceCount;
    uint firstIndex;
    int vertexOffset;
    uint firstInstance;
};

layout(binding = 0) uniform View {
    vec4 planes[6];
    vec3 eye;
    uint instanceCount;
} view;
layout(binding = 1) readonly buffer Instances { Instance instances[]; };
layout(binding = 2) buffer Draws {
    uint drawCount;
    DrawCommand draws[];
};

vec4 worldBounds(Instance instance) {
    float scale = 0.0;
    for (int axis = 0; axis < 3; axis++) {
        scale = max(scale, length(instance.model[axis].xyz));
    }
    return vec4((instance.model * vec4(instance.bounds.xyz, 1.0)).xyz, instance.bounds.w * scale);
}

bool isVisible(vec4 bounds) {
    for (int plane = 0; plane < 6; plane++) {
        if (dot(view.planes[plane], vec4(bounds.xyz, 1.0)) < -bounds.w) {
            return false;
        }
    }
    return true;
}

Level levelAt(Instance instance, float away) {
    int level = 0;
    while (level < 2 && away > instance.levels[level].reach) {
        level++;
    }
    return instance.levels[level];
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= view.instanceCount) {
        return;
    }
    Instance instance = instances[index];
    vec4 bounds = worldBounds(instance);
    if (isVisible(bounds)) {
        Level level = levelAt(instance, distance(bounds.xyz, view.eye) - bounds.w);
        draws[atomicAdd(drawCount, 1u)] = DrawCommand(level.indexCount, 1u, level.firstIndex, 0, index);
    }
}
