#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "counting.glsl"

layout(local_size_x = 128) in;
shared uint partial[128];

void main() {
  uint sum = 0;
  for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * 128) sum += values[i];
  sum = subgroupAdd(sum);
  if (subgroupElect()) partial[gl_SubgroupID] = sum;
  barrier();
  if (gl_LocalInvocationIndex == 0) {
    for (uint i = 1; i < gl_NumSubgroups; ++i) sum += partial[i];
    atomicAdd(totals[0], sum);
  }
}
