#version 450
#extension GL_GOOGLE_include_directive : require
#include "counting.glsl"

layout(local_size_x = 256) in;
shared uint bins[256];

void main() {
  bins[gl_LocalInvocationIndex] = 0;
  barrier();
  for (uint i = gl_WorkGroupID.x * 4096 + gl_LocalInvocationIndex, n = 0; n < 16 && i < count; i += 256, ++n) {
    uint pixel = values[i];
    atomicAdd(bins[((pixel & 255) * 77 + (pixel >> 8 & 255) * 150 + (pixel >> 16 & 255) * 29) >> 8], 1);
  }
  barrier();
  atomicAdd(totals[gl_LocalInvocationIndex], bins[gl_LocalInvocationIndex]);
}
