#version 450
#extension GL_GOOGLE_include_directive : require
#include "../wide/hash.glsl"

// Looks each row's key up in a table with linear probing, where key 0 marks a free slot.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Table { uvec2 slots[]; };
layout(binding = 1) readonly buffer Rows { uint keys[]; };
layout(binding = 2) writeonly buffer Output { uint matches[]; };
layout(push_constant) uniform Size { uint mask; };

uint find(uint key) {
  for (uint slot = hash(key) & mask;; slot = (slot + 1) & mask) {
    uvec2 entry = slots[slot];
    if (entry.x == 0) break;
    if (entry.x == key) return entry.y;
  }
  return ~0u;
}

void main() { matches[gl_GlobalInvocationID.x] = find(keys[gl_GlobalInvocationID.x]); }
