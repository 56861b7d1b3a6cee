// Subgroup operations. Each case gives combine(), which is applied four times.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_vote : enable

#include "buffers.glsl"

#ifdef CASE_reduce
uint combine(uint x) { return subgroupAdd(x) ^ subgroupMin(x); }
#endif

#ifdef CASE_floats
uint combine(uint x) { return uint(subgroupAdd(float(x >> 20)) + subgroupMax(float(x >> 20))); }
#endif

#ifdef CASE_scan
uint combine(uint x) { return subgroupInclusiveAdd(x); }
#endif

#ifdef CASE_divergent
uint combine(uint x) {
  if (x >> 31 == 0) return 0;
  return subgroupExclusiveAdd(x);
}
#endif

#ifdef CASE_ballot
uint combine(uint x) {
  return subgroupBallotExclusiveBitCount(subgroupBallot(x >> 31 != 0)) + uint(subgroupAny(x < 1 << 28));
}
#endif

#ifdef CASE_shuffle
uint combine(uint x) { return subgroupShuffle(x, x >> 20 & gl_SubgroupSize - 1); }
#endif

#ifdef CASE_neighbours
uint combine(uint x) {
  uint before = subgroupShuffleUp(x, 1);
  return subgroupShuffleXor(x, 2) + (gl_SubgroupInvocationID > 0 ? before : 0);
}
#endif

#ifdef CASE_quad
uint combine(uint x) {
  return subgroupQuadSwapHorizontal(x) + subgroupQuadSwapDiagonal(x) + subgroupQuadBroadcast(x, 2);
}
#endif

#ifdef CASE_clustered
uint combine(uint x) { return subgroupClusteredAdd(x, 4); }
#endif

#ifdef CASE_waterfall
// Takes the lanes' materials one at a time, as shaders do to keep a descriptor's index uniform.
uint combine(uint x) {
  uint rank = 0;
  for (bool done = false; !done; ++rank) done = subgroupBroadcastFirst(x >> 30) == x >> 30;
  return rank;
}
#endif

void main() {
  uint i = gl_WorkGroupID.x * GROUP_SIZE + gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uint x = inputs[i];
  for (int turn = 0; turn < 4; ++turn) {
    x = x * 747796405u + combine(x);
    subgroupBarrier();
  }
  results[i] = x;
}
