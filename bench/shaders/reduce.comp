#version 450
#extension GL_GOOGLE_include_directive : require
#include "counting.glsl"

layout(local_size_x = 256) in;
shared uint partial[256];

void main() {
  uint id = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 512 + id;
  partial[id] = (first < count ? values[first] : 0) + (first + 256 < count ? values[first + 256] : 0);
  barrier();
  for (uint stride = 128; stride > 0; stride >>= 1) {
    if (id < stride) partial[id] += partial[id + stride];
    barrier();
  }
  if (id == 0) atomicAdd(totals[0], partial[0]);
}
