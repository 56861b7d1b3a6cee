#version 450
#extension GL_GOOGLE_include_directive : require
#include "filter.glsl"
#include "lighting.glsl"

layout(binding = 1) uniform sampler2D bloom;

void main() {
  vec3 radiance = texture(source, uv).rgb + 0.12 * texture(bloom, uv).rgb;
  float vignette = 1.0 - 0.8 * dot(uv - 0.5, uv - 0.5);
  color = vec4(gammaEncode(toneMap(radiance * vignette)), 1.0);
}
