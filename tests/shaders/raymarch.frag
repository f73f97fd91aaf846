// Sphere tracing of a small scene of distance fields, with soft shadows and ambient occlusion.
#version 450

layout(push_constant) uniform View {
    vec2 resolution;
    float time;
} view;
layout(location = 0) out vec4 outColor;

struct Hit {
    float gap;
    vec3 albedo;
};

mat2 rotation(float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)); }
float sphere(vec3 point, float radius) { return length(point) - radius; }
float ring(vec3 point, vec2 radii) { return length(vec2(length(point.xz) - radii.x, point.y)) - radii.y; }

Hit blend(Hit a, Hit b, float softness) {
    float share = smoothstep(-softness, softness, a.gap - b.gap);
    return Hit(mix(a.gap, b.gap, share), mix(a.albedo, b.albedo, share));
}

Hit scene(vec3 point) {
    Hit nearest = Hit(point.y + 1.0, vec3(0.4 + 0.2 * mod(floor(point.x) + floor(point.z), 2.0)));
    for (int ball = 0; ball < 3; ball++) {
        vec3 center = vec3(1.2, 0.3 * sin(view.time + float(ball)), 0.0);
        center.xz *= rotation(view.time + 2.094 * float(ball));
        nearest = blend(nearest, Hit(sphere(point - center, 0.4), vec3(0.9, 0.3, 0.2)), 0.2);
    }
    return blend(nearest, Hit(ring(point, vec2(1.2, 0.1)), vec3(0.2, 0.4, 0.9)), 0.2);
}

vec3 normalAt(vec3 point) {
    vec3 gradient;
    for (int axis = 0; axis < 3; axis++) {
        vec3 nudge = vec3(0.0);
        nudge[axis] = 0.001;
        gradient[axis] = scene(point + nudge).gap - scene(point - nudge).gap;
    }
    return normalize(gradient);
}

bool trace(vec3 origin, vec3 direction, out vec3 point, out float clearance) {
    float travelled = 0.02;
    clearance = 1.0;
    for (int steps = 0; steps < 96 && travelled < 30.0; steps++) {
        point = origin + travelled * direction;
        float gap = scene(point).gap;
        clearance = min(clearance, 8.0 * gap / travelled);
        if (gap < 0.001) {
            return true;
        }
        travelled += gap;
    }
    return false;
}

float openness(vec3 point, vec3 normal) {
    float blocked = 0.0;
    for (int probe = 1; probe <= 4; probe++) {
        float height = 0.08 * float(probe);
        blocked += (height - scene(point + height * normal).gap) / exp2(float(probe));
    }
    return clamp(1.0 - 4.0 * blocked, 0.0, 1.0);
}

void main() {
    vec2 screen = (2.0 * gl_FragCoord.xy - view.resolution) / view.resolution.y;
    vec3 direction = normalize(vec3(screen.x, -screen.y - 0.3, 1.8));
    vec3 sky = mix(vec3(0.8, 0.85, 0.9), vec3(0.3, 0.5, 0.9), max(direction.y, 0.0));
    vec3 point, blocker;
    float sunlight = 1.0;
    if (!trace(vec3(0.0, 1.0, -4.0), direction, point, sunlight)) {
        outColor = vec4(sky, 1.0);
        return;
    }
    vec3 normal = normalAt(point), toSun = normalize(vec3(0.6, 0.7, -0.4));
    trace(point, toSun, blocker, sunlight);
    vec3 light = max(sunlight, 0.0) * max(dot(normal, toSun), 0.0) + 0.3 * sky * openness(point, normal);
    outColor = vec4(sqrt(scene(point).albedo * light), 1.0);
}
