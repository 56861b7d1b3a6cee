#version 450

// One round of choosing a palette: each pixel joins the sums of its nearest colour.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) uniform Palette { ivec4 centres[32]; };
layout(binding = 2) buffer Sums { uint sums[128]; };

shared uint local[128];

void main() {
  uint id = gl_LocalInvocationID.x;
  if (id < 128) local[id] = 0;
  barrier();
  ivec3 color = ivec3((uvec3(pixels[gl_GlobalInvocationID.x]) >> uvec3(0, 8, 16)) & 255u);
  uint best = 0;
  int least = 1 << 30;
  for (uint k = 0; k < 32; ++k) {
    ivec3 d = color - centres[k].rgb;
    int squared = d.r * d.r + d.g * d.g + d.b * d.b;
    if (squared < least) {
      least = squared;
      best = k;
    }
  }
  for (uint c = 0; c < 3; ++c) atomicAdd(local[best * 4 + c], uint(color[c]));
  atomicAdd(local[best * 4 + 3], 1u);
  barrier();
  if (id < 128 && local[id] != 0) atomicAdd(sums[id], local[id]);
}
