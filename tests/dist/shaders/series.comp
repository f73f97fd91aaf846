// Sums the first TERMS powers of each number.
#version 450

layout(local_size_x = 4) in;
layout(constant_id = 0) const uint TERMS = 2;
layout(binding = 0) buffer Numbers { uint numbers[]; };

uint series(uint base) {
    uint sum = 0, power = 1;
    for (uint term = 0; term < TERMS; term++) {
        sum += power;
        power *= base;
    }
    return sum;
}

void main() {
    numbers[gl_GlobalInvocationID.x] = series(numbers[gl_GlobalInvocationID.x]);
}
