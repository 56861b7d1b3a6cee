#version 450

// A matrix times a vector. Each 32 weights are four bits each, with a half-float scale and offset.
layout(local_size_x = 32) in;
struct Block {
  uint scaleAndOffset;
  uint nibbles[4];
};
layout(binding = 0) readonly buffer Matrix { Block blocks[]; };
layout(binding = 1) readonly buffer Vector { vec4 values[]; };
layout(binding = 2) writeonly buffer Output { float results[]; };
layout(push_constant) uniform Shape { uint blocksInRow; };

shared float sums[32];

void main() {
  uint id = gl_LocalInvocationID.x;
  float sum = 0.0;
  for (uint column = id; column < blocksInRow; column += 32) {
    uint block = gl_WorkGroupID.x * blocksInRow + column;
    vec2 range = unpackHalf2x16(blocks[block].scaleAndOffset);
    for (uint word = 0; word < 4; ++word) {
      uvec4 bits = uvec4(blocks[block].nibbles[word]) >> uvec4(0, 4, 8, 12);
      sum += dot(vec4(bits & 15u) * range.x + range.y, values[column * 8 + word * 2]);
      sum += dot(vec4((bits >> 16) & 15u) * range.x + range.y, values[column * 8 + word * 2 + 1]);
    }
  }
  sums[id] = sum;
  barrier();
  for (uint reach = 16; reach > 0; reach >>= 1) {
    if (id < reach) sums[id] += sums[id + reach];
    barrier();
  }
  if (id == 0) results[gl_WorkGroupID.x] = sums[0];
}
