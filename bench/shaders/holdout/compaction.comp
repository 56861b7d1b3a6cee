#version 450
#extension GL_KHR_shader_subgroup_ballot : require

// Keeps the multiples of three, in order. It runs once to count, and once to scatter.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Input { uint values[]; };
layout(binding = 1) buffer Offsets { uint offsets[]; };
layout(binding = 2) writeonly buffer Output { uint kept[]; };
layout(push_constant) uniform Phase { bool scatter; };

shared uint counts[256];

void main() {
  uint id = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uint value = values[gl_WorkGroupID.x * 256 + id];
  bool keep = value % 3 == 0;
  uvec4 ballot = subgroupBallot(keep);
  uint rank = subgroupBallotExclusiveBitCount(ballot);
  if (subgroupElect()) counts[gl_SubgroupID] = subgroupBallotBitCount(ballot);
  barrier();
  for (uint i = 0; i < gl_SubgroupID; ++i) rank += counts[i];
  if (scatter) {
    if (keep) kept[offsets[gl_WorkGroupID.x] + rank] = value;
  } else if (id == 255) {
    offsets[gl_WorkGroupID.x] = rank + uint(keep);
  }
}
