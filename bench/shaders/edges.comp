#version 450

// The Sobel gradient of brightness, from a tile with a border in shared memory.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba8) readonly uniform image2D source;
layout(binding = 1, rgba8) writeonly uniform image2D result;
shared float tile[18][18];

void main() {
  ivec2 size = imageSize(source), origin = ivec2(gl_WorkGroupID.xy) * 16 - 1;
  for (uint i = gl_LocalInvocationIndex; i < 18 * 18; i += 256) {
    vec3 rgb = imageLoad(source, clamp(origin + ivec2(i % 18, i / 18), ivec2(0), size - 1)).rgb;
    tile[i / 18][i % 18] = (rgb.r + rgb.g + rgb.b) / 3.0;
  }
  barrier();
  uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
  float dx = tile[y][x + 2] - tile[y][x] + 2.0 * (tile[y + 1][x + 2] - tile[y + 1][x]) + tile[y + 2][x + 2] - tile[y + 2][x];
  float dy = tile[y + 2][x] - tile[y][x] + 2.0 * (tile[y + 2][x + 1] - tile[y][x + 1]) + tile[y + 2][x + 2] - tile[y][x + 2];
  if (all(lessThan(gl_GlobalInvocationID.xy, size))) {
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(length(vec2(dx, dy)) / 6.0));
  }
}
