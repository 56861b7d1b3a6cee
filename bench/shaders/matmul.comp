#version 450
#extension GL_GOOGLE_include_directive : require
#include "matrices.glsl"

layout(local_size_x = 16, local_size_y = 16) in;
shared float tileA[16][16];
shared float tileB[16][16];

void main() {
  uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
  uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
  float sum = 0.0;
  for (uint start = 0; start < n; start += 16) {
    tileA[y][x] = a[row * n + start + x];
    tileB[y][x] = b[(start + y) * n + column];
    barrier();
    for (uint k = 0; k < 16; ++k) sum += tileA[y][k] * tileB[k][x];
    barrier();
  }
  c[row * n + column] = sum;
}
