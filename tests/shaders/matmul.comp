// A tiled matrix product with a fused activation. Each invocation computes a 4x4 block.
#version 450
#extension GL_EXT_control_flow_attributes : require

const uint THREADS = 4, BLOCK = 4, TILE = THREADS * BLOCK;
layout(local_size_x = THREADS, local_size_y = THREADS) in;
layout(constant_id = 0) const uint ACTIVATION = 0;

layout(binding = 0) readonly buffer Left { float left[]; };
layout(binding = 1) readonly buffer Right { float right[]; };
layout(binding = 2) writeonly buffer Product { float product[]; };
layout(push_constant) uniform Shape { uint rows, columns, depth; } shape;

shared float leftTile[TILE][THREADS];
shared float rightTile[THREADS][TILE];

float leftAt(uint row, uint k) {
    return row < shape.rows && k < shape.depth ? left[row * shape.depth + k] : 0.0;
}

float rightAt(uint k, uint column) {
    return k < shape.depth && column < shape.columns ? right[k * shape.columns + column] : 0.0;
}

float activate(float x) {
    if (ACTIVATION == 1) {
        return max(x, 0.0);
    } else if (ACTIVATION == 2) {
        return x / (1.0 + exp(-x));
    }
    return x;
}

void main() {
    uvec2 thread = gl_LocalInvocationID.xy;
    uvec2 corner = gl_WorkGroupID.xy * TILE + thread * BLOCK;
    float sums[BLOCK * BLOCK];
    [[unroll]] for (uint cell = 0; cell < BLOCK * BLOCK; cell++) {
        sums[cell] = 0.0;
    }
    for (uint first = 0; first < shape.depth; first += THREADS) {
        [[unroll]] for (uint lane = 0; lane < BLOCK; lane++) {
            leftTile[thread.y * BLOCK + lane][thread.x] = leftAt(corner.y + lane, first + thread.x);
            rightTile[thread.y][thread.x * BLOCK + lane] = rightAt(first + thread.y, corner.x + lane);
        }
        barrier();
        [[unroll]] for (uint k = 0; k < THREADS; k++) {
            [[unroll]] for (uint cell = 0; cell < BLOCK * BLOCK; cell++) {
                float a = leftTile[thread.y * BLOCK + cell / BLOCK][k];
                sums[cell] = fma(a, rightTile[k][thread.x * BLOCK + cell % BLOCK], sums[cell]);
            }
        }
        barrier();
    }
    [[unroll]] for (uint cell = 0; cell < BLOCK * BLOCK; cell++) {
        uvec2 at = corner + uvec2(cell % BLOCK, cell / BLOCK);
        if (at.y < shape.rows && at.x < shape.columns) {
            product[at.y * shape.columns + at.x] = activate(sums[cell]);
        }
    }
}
