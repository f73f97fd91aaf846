// Compiles, but to invalid SPIR-V: it gives integers to OpFAdd.
#version 450
#extension GL_EXT_spirv_intrinsics : require

spirv_instruction(id = 129) int addFloats(int a, int b);

layout(location = 0) flat in int count;
layout(location = 0) out int sum;

void main() {
    sum = addFloats(count, count);
}
