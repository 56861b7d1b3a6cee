#version 450

// Steps of a bitonic sort. Those that stay within 512 keys run together, in shared memory.
layout(local_size_x = 256) in;
layout(binding = 0) buffer Keys { uint keys[]; };
layout(push_constant) uniform Step {
  uint firstRun;
  uint lastRun;
  uint gap;
};
shared uint block[512];

uint lowerIndex(uint pair, uint distance) { return 2 * pair - (pair & (distance - 1)); }

void main() {
  if (gap >= 512) {
    uint i = lowerIndex(gl_GlobalInvocationID.x, gap);
    uint a = keys[i], b = keys[i + gap];
    if ((a > b) == ((i & firstRun) == 0)) {
      keys[i] = b;
      keys[i + gap] = a;
    }
    return;
  }
  uint id = gl_LocalInvocationID.x, origin = gl_WorkGroupID.x * 512;
  block[id] = keys[origin + id];
  block[id + 256] = keys[origin + id + 256];
  for (uint run = firstRun; run <= lastRun; run <<= 1) {
    for (uint distance = min(run / 2, 256); distance > 0; distance >>= 1) {
      barrier();
      uint i = lowerIndex(id, distance);
      uint a = block[i], b = block[i + distance];
      if ((a > b) == (((origin + i) & run) == 0)) {
        block[i] = b;
        block[i + distance] = a;
      }
    }
  }
  barrier();
  keys[origin + id] = block[id];
  keys[origin + id + 256] = block[id + 256];
}
