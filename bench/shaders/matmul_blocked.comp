#version 450
#extension GL_GOOGLE_include_directive : require
#include "matrices.glsl"

// A workgroup computes 32 by 32 results, and an invocation 4 by 4 of them.
layout(local_size_x = 8, local_size_y = 8) in;
shared float tileA[32 * 16];
shared float tileB[16 * 32];

void main() {
  uvec2 origin = gl_WorkGroupID.xy * 32, block = gl_LocalInvocationID.xy * 4;
  float sums[4][4];
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) sums[i][j] = 0.0;
  }
  for (uint start = 0; start < n; start += 16) {
    for (uint i = gl_LocalInvocationIndex; i < 32 * 16; i += 64) {
      tileA[i] = a[(origin.y + i / 16) * n + start + i % 16];
      tileB[i] = b[(start + i / 32) * n + origin.x + i % 32];
    }
    barrier();
    for (uint k = 0; k < 16; ++k) {
      float row[4];
      for (int j = 0; j < 4; ++j) row[j] = tileB[k * 32 + block.x + j];
      for (int i = 0; i < 4; ++i) {
        float factor = tileA[(block.y + i) * 16 + k];
        for (int j = 0; j < 4; ++j) sums[i][j] += factor * row[j];
      }
    }
    barrier();
  }
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) c[(origin.y + block.y + i) * n + origin.x + block.x + j] = sums[i][j];
  }
}
