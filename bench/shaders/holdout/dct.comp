#version 450

// The cosine transform of 8x8 blocks, by rows and then by columns, divided by a quantiser's steps.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Input { float samples[]; };
layout(binding = 1) writeonly buffer Output { float coefficients[]; };
layout(push_constant) uniform Picture { uint width; };

shared float basis[8][8];
shared float block[8][8];
shared float rows[8][8];

void main() {
  uint x = gl_LocalInvocationID.x;
  uint y = gl_LocalInvocationID.y;
  uint index = gl_GlobalInvocationID.y * width + gl_GlobalInvocationID.x;
  basis[y][x] = y == 0 ? sqrt(0.125) : 0.5 * cos(float((2 * x + 1) * y) * 3.14159265 / 16.0);
  block[y][x] = samples[index];
  barrier();
  float sum = 0.0;
  for (uint i = 0; i < 8; ++i) sum += block[y][i] * basis[x][i];
  rows[y][x] = sum;
  barrier();
  sum = 0.0;
  for (uint i = 0; i < 8; ++i) sum += rows[i][x] * basis[y][i];
  coefficients[index] = sum / float(1 + x + y);
}
