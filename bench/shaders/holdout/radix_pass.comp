#version 450

// A stable sort by the low four bits. It runs once to count, and once to scatter. A key's rank in its workgroup comes
// from a mask of the invocations that have the same digit.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Input { uint keys[]; };
layout(binding = 1) buffer Offsets { uint offsets[]; };
layout(binding = 2) writeonly buffer Output { uint sorted[]; };
layout(push_constant) uniform Phase { bool scatter; };

shared uint masks[16][8];

void main() {
  uint id = gl_LocalInvocationID.x;
  uint key = keys[gl_GlobalInvocationID.x];
  uint digit = key & 15u;
  if (id < 128) masks[id / 8][id % 8] = 0;
  barrier();
  atomicOr(masks[digit][id / 32], 1u << (id % 32));
  barrier();
  if (scatter) {
    uint rank = bitCount(masks[digit][id / 32] & ((1u << (id % 32)) - 1u));
    for (uint word = 0; word < id / 32; ++word) rank += bitCount(masks[digit][word]);
    sorted[offsets[digit * gl_NumWorkGroups.x + gl_WorkGroupID.x] + rank] = key;
  } else if (id < 16) {
    uint count = 0;
    for (uint word = 0; word < 8; ++word) count += bitCount(masks[id][word]);
    offsets[id * gl_NumWorkGroups.x + gl_WorkGroupID.x] = count;
  }
}
