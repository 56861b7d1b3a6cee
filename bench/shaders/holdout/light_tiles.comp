#version 450
#extension GL_GOOGLE_include_directive : require
#include "../frame.glsl"

// Marks, for each tile of 16x16 pixels, the lights that touch the box around what it shows.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 1) uniform sampler2D depths;
layout(binding = 2) readonly buffer Lights { Light lights[256]; };
layout(binding = 3) writeonly buffer Tiles { uint tiles[]; };

shared uint nearest, farthest;
shared vec3 low, high;
shared uint mask[8];

void main() {
  uint id = gl_LocalInvocationIndex;
  if (id == 0) {
    nearest = ~0u;
    farthest = 0;
  }
  if (id < 8) mask[id] = 0;
  barrier();
  ivec2 size = textureSize(depths, 0);
  uint depth = floatBitsToUint(texelFetch(depths, min(ivec2(gl_GlobalInvocationID.xy), size - 1), 0).r);
  atomicMin(nearest, depth);
  atomicMax(farthest, depth);
  barrier();
  if (id == 0) {
    low = vec3(1e9);
    high = vec3(-1e9);
    for (uint i = 0; i < 8; ++i) {
      vec2 uv = vec2(gl_WorkGroupID.xy + uvec2(i & 1u, (i >> 1) & 1u)) * 16.0 / vec2(size);
      vec3 corner = worldPosition(uv, uintBitsToFloat(i < 4 ? nearest : farthest));
      low = min(low, corner);
      high = max(high, corner);
    }
  }
  barrier();
  Light light = lights[id];
  float gap = distance(light.position, clamp(light.position, low, high));
  if (gap < light.radius) atomicOr(mask[id / 32], 1u << (id % 32));
  barrier();
  if (id < 8) tiles[(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * 8 + id] = mask[id];
}
