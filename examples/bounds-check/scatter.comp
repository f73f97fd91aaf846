#version 450
// Invocation 0 stores to each listed index, and some of those are past the end.
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Indices { uint count; int indices[]; };
layout(binding = 2) buffer Marks { uint marks[]; };

void main() {
    for (uint i = 0; i < count; i++) {
        marks[indices[i]] = 100 + i;
    }
}
