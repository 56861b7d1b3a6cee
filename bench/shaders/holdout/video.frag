#version 450

// NV12 to RGB, with luma scaled by a Catmull-Rom filter, and ordered dithering.
layout(binding = 0) uniform sampler2D luma;
layout(binding = 1) uniform sampler2D chroma;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

const mat3 kToRgb = mat3(1.164, 1.164, 1.164, 0.0, -0.213, 2.112, 1.793, -0.533, 0.0);
const float kBayer[16] = {0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5};

vec4 weights(float t) {
  return 0.5 * (((vec4(-1, 3, -3, 1) * t + vec4(2, -5, 4, -1)) * t + vec4(-1, 0, 1, 0)) * t + vec4(0, 2, 0, 0));
}

void main() {
  vec2 size = vec2(textureSize(luma, 0));
  vec2 position = uv * size - 0.5;
  vec4 across = weights(fract(position.x));
  vec4 down = weights(fract(position.y));
  float y = 0.0;
  for (int j = 0; j < 4; j += 2) {
    for (int i = 0; i < 4; i += 2) {
      vec4 four = textureGather(luma, (floor(position) + vec2(i, j)) / size);
      y += dot(four.wz, vec2(across[i], across[i + 1])) * down[j];
      y += dot(four.xy, vec2(across[i], across[i + 1])) * down[j + 1];
    }
  }
  ivec2 cell = ivec2(gl_FragCoord.xy) & 3;
  vec3 rgb = kToRgb * (vec3(y, texture(chroma, uv).rg) - vec3(16, 128, 128) / 255.0);
  color = vec4(rgb + (kBayer[cell.y * 4 + cell.x] - 7.5) / 4080.0, 1.0);
}
