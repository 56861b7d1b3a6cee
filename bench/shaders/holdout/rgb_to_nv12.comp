#version 450

// Converts 4x2 pixels to BT.709 luma and interleaved chroma, as a screen recorder does for its encoder.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) writeonly buffer Output { uint planes[]; };

const mat3 kToYuv = mat3(0.1826, -0.1006, 0.4392, 0.6142, -0.3386, -0.3989, 0.0620, 0.4392, -0.0403);

void main() {
  ivec2 size = textureSize(picture, 0);
  ivec2 block = ivec2(gl_GlobalInvocationID.xy);
  if (block.x * 4 >= size.x || block.y * 2 >= size.y) return;
  vec2 chroma[2] = {vec2(0.0), vec2(0.0)};
  for (int y = 0; y < 2; ++y) {
    vec4 luma;
    for (int x = 0; x < 4; ++x) {
      vec3 yuv = kToYuv * texelFetch(picture, block * ivec2(4, 2) + ivec2(x, y), 0).rgb + vec3(16, 128, 128) / 255.0;
      luma[x] = yuv.x;
      chroma[x / 2] += yuv.yz * 0.25;
    }
    planes[(block.y * 2 + y) * size.x / 4 + block.x] = packUnorm4x8(luma);
  }
  planes[(size.y + block.y) * size.x / 4 + block.x] = packUnorm4x8(vec4(chroma[0], chroma[1]));
}
