#version 460
// A seed for the fuzzer: every width of number, subgroups, atomics and physical pointers.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_vote : require

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int kCount = 2;
layout(buffer_reference) buffer Link;
layout(buffer_reference) buffer Link { Link next; uint64_t count; };
layout(binding = 0) buffer Data { i8vec4 b; f16vec2 h; dmat2 m; uvec2 u; vec3 v[]; } data[2];
layout(push_constant) uniform Root { Link root; uint pick; };
shared uint counts[kCount * 2] = {};
const vec2 kTaps[3] = {{1, 2}, {3, 4}, {5, 6}};

void main() {
  uint id = gl_LocalInvocationIndex, high, low;
  for (Link at = root; uint64_t(at) != 0; at = at.next) atomicAdd(at[id].count, int64_t(data[pick].b.x) / 3);
  umulExtended(id, atomicCompSwap(counts[id], 1, 2), high, low);
  int exponent;
  data[0].m = inverse(transpose(data[1].m)) * frexp(double(high), exponent);
  data[0].h = subgroupExclusiveMin(data[1].h * f16vec2(kTaps[id])) + subgroupQuadSwapDiagonal(unpackFloat2x16(low));
  if (subgroupAllEqual(data[0].u)) data[0].u = subgroupClusteredXor(subgroupBallot(id > 3).xy, 4) + gl_SubgroupLtMask.x;
  data[0].v[id] = refract(data[1].v[id], vec3(unpackSnorm2x16(bitfieldReverse(low)), findMSB(exponent)), 0.5);
}
