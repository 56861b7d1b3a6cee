#version 450
#extension GL_GOOGLE_include_directive : require
#include "counting.glsl"

// Counts the particles in each cell of a 256 by 256 grid. A value holds two 16-bit coordinates.
layout(local_size_x = 64) in;

void main() {
  if (gl_GlobalInvocationID.x >= count) return;
  uint position = values[gl_GlobalInvocationID.x];
  atomicAdd(totals[(position >> 24) * 256 + (position >> 8 & 255)], 1);
}
