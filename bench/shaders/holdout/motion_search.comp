#version 450

// A workgroup tries 64 displacements of a 16x16 block, and keeps the least sum of absolute differences.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform usampler2D current;
layout(binding = 1) uniform usampler2D previous;
layout(binding = 2) writeonly buffer Output { uint vectors[]; };

shared int block[256];
shared uint best;

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec2 corner = ivec2(gl_WorkGroupID.xy) * 16;
  for (uint i = id; i < 256; i += 64) block[i] = int(texelFetch(current, corner + ivec2(i % 16, i / 16), 0).r);
  if (id == 0) best = ~0u;
  barrier();
  ivec2 moved = clamp(corner + ivec2(gl_LocalInvocationID.xy) - 4, ivec2(0), textureSize(previous, 0) - 16);
  uint cost = 0;
  for (int y = 0; y < 16; ++y) {
    for (int x = 0; x < 16; ++x) cost += abs(block[y * 16 + x] - int(texelFetch(previous, moved + ivec2(x, y), 0).r));
  }
  atomicMin(best, cost << 6 | id);
  barrier();
  if (id == 0) vectors[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = best;
}
