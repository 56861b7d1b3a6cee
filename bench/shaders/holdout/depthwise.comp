#version 450

// A 5x5 depthwise convolution and a hard swish, on channels that are packed in fours.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler3D features;
layout(binding = 1) readonly buffer Weights { vec4 weights[]; };
layout(binding = 2) writeonly buffer Output { vec4 results[]; };

void main() {
  ivec3 at = ivec3(gl_GlobalInvocationID);
  ivec3 size = textureSize(features, 0);
  if (any(greaterThanEqual(at, size))) return;
  vec4 sum = vec4(0.0);
  int tap = at.z * 25;
  for (int y = at.y - 2; y <= at.y + 2; ++y) {
    for (int x = at.x - 2; x <= at.x + 2; ++x, ++tap) {
      if (x < 0 || y < 0 || x >= size.x || y >= size.y) continue;
      sum += texelFetch(features, ivec3(x, y, at.z), 0) * weights[tap];
    }
  }
  results[(at.z * size.y + at.y) * size.x + at.x] = sum * clamp(sum / 6.0 + 0.5, 0.0, 1.0);
}
