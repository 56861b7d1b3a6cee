#version 450

// One workgroup turns counts into offsets, in place.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Counts { uint counts[]; };

shared uint totals[128];

void main() {
  uint id = gl_LocalInvocationID.x;
  uint share = uint(counts.length()) / 128;
  uint sum = 0;
  for (uint i = 0; i < share; ++i) sum += counts[id * share + i];
  totals[id] = sum;
  barrier();
  sum = 0;
  for (uint i = 0; i < id; ++i) sum += totals[i];
  for (uint i = id * share; i < (id + 1) * share; ++i) {
    uint count = counts[i];
    counts[i] = sum;
    sum += count;
  }
}
