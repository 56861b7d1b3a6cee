#version 450

// The median of each channel over 3x3 pixels, by a partial sort.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba8) readonly uniform image2D picture;
layout(binding = 1) writeonly buffer Output { uint pixels[]; };

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  ivec2 size = imageSize(picture);
  vec4 window[9];
  for (int i = 0; i < 9; ++i) window[i] = imageLoad(picture, clamp(at + ivec2(i % 3, i / 3) - 1, ivec2(0), size - 1));
  for (int i = 0; i < 5; ++i) {
    for (int j = i + 1; j < 9; ++j) {
      vec4 low = min(window[i], window[j]);
      window[j] = max(window[i], window[j]);
      window[i] = low;
    }
  }
  pixels[at.y * size.x + at.x] = packUnorm4x8(window[4]);
}
