#version 450

// The exclusive prefix sum of each block of 512 values, by a sweep up and a sweep down.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Prefixes { uint prefixes[]; };
layout(binding = 2) writeonly buffer Totals { uint totals[]; };
shared uint tree[512];

void main() {
  uint id = gl_LocalInvocationID.x, first = gl_GlobalInvocationID.x * 2;
  tree[2 * id] = values[first];
  tree[2 * id + 1] = values[first + 1];
  uint stride = 1;
  for (uint pairs = 256; pairs > 0; pairs >>= 1, stride <<= 1) {
    barrier();
    if (id < pairs) tree[stride * (2 * id + 2) - 1] += tree[stride * (2 * id + 1) - 1];
  }
  if (id == 0) {
    totals[gl_WorkGroupID.x] = tree[511];
    tree[511] = 0;
  }
  for (uint pairs = 1; pairs < 512; pairs <<= 1) {
    stride >>= 1;
    barrier();
    if (id < pairs) {
      uint left = stride * (2 * id + 1) - 1, right = left + stride;
      uint carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  barrier();
  prefixes[first] = tree[2 * id];
  prefixes[first + 1] = tree[2 * id + 1];
}
