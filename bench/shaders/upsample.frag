#version 450
#extension GL_GOOGLE_include_directive : require
#include "filter.glsl"

void main() {
  vec2 texel = 1.0 / vec2(textureSize(source, 0));
  vec3 sum = vec3(0.0);
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      sum += texture(source, uv + vec2(x, y) * texel).rgb * float((2 - abs(x)) * (2 - abs(y)));
    }
  }
  color = vec4(sum / 16.0, 0.0);
}
