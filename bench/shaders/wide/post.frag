// The passes of post-processing.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "screen.glsl"

layout(binding = 0) uniform sampler2D source;

vec4 tap(float x, float y) { return texture(source, uv + vec2(x, y) / vec2(textureSize(source, 0))); }

#ifdef CASE_blur
// A Gaussian of nine texels from five bilinear taps.
void main() {
  color = tap(0, 0) * 0.227 + (tap(1.385, 0) + tap(-1.385, 0)) * 0.316 + (tap(3.231, 0) + tap(-3.231, 0)) * 0.07;
}
#endif

#ifdef CASE_shrink
// The first step of a bloom.
void main() { color = tap(0, 0) * 0.5 + (tap(-1, -1) + tap(1, -1) + tap(-1, 1) + tap(1, 1)) * 0.125; }
#endif

#ifdef CASE_tonemap
void main() {
  vec3 x = tap(0, 0).rgb * 2.0 * (1.0 - dot(uv - 0.5, uv - 0.5));
  color = vec4(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 1);
}
#endif

#ifdef CASE_temporal
// History is clamped to the range of the neighbourhood.
void main() {
  vec4 low = vec4(1e4), high = vec4(0);
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      ivec2 at = clamp(ivec2(gl_FragCoord.xy) + ivec2(x, y), ivec2(0), textureSize(source, 0) - 1);
      vec4 texel = texelFetch(source, at, 0);
      low = min(low, texel);
      high = max(high, texel);
    }
  }
  color = mix(clamp(tap(5.3 * uv.y, 2.7), low, high), tap(0, 0), 0.1);
}
#endif

#ifdef CASE_occlusion
// Ambient occlusion, with a spiral of depth taps that each pixel turns at random.
void main() {
  float depth = tap(0, 0).r, hidden = 0.0;
  vec2 arm = vec2(pixelHash() & 15, pixelHash() >> 28) / 4.0 - 1.875;
  for (int i = 0; i < 8; ++i) {
    arm = mat2(-1, 0.75, -0.75, -1) * arm;
    hidden += smoothstep(0.0, 0.5, depth - tap(arm.x, arm.y).r);
  }
  color = vec4(1.0 - hidden / 8.0);
}
#endif
