#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

// One workgroup normalises one row, then scales and shifts it.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Input { float values[]; };
layout(binding = 1) readonly buffer Weights { vec2 scaleAndBias[]; };
layout(binding = 2) writeonly buffer Output { float results[]; };
layout(push_constant) uniform Shape { uint columns; };

shared vec2 partial[128];

void main() {
  uint row = gl_WorkGroupID.x * columns;
  vec2 sums = vec2(0.0);
  for (uint i = gl_LocalInvocationID.x; i < columns; i += 128) {
    float x = values[row + i];
    sums += vec2(x, x * x);
  }
  sums = subgroupAdd(sums);
  if (subgroupElect()) partial[gl_SubgroupID] = sums;
  barrier();
  sums = vec2(0.0);
  for (uint i = 0; i < gl_NumSubgroups; ++i) sums += partial[i];
  float mean = sums.x / float(columns);
  float scale = inversesqrt(sums.y / float(columns) - mean * mean + 1e-5);
  for (uint i = gl_LocalInvocationID.x; i < columns; i += 128) {
    results[row + i] = (values[row + i] - mean) * scale * scaleAndBias[i].x + scaleAndBias[i].y;
  }
}
