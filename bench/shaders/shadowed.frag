#version 450
#extension GL_GOOGLE_include_directive : require
#include "sunlit.glsl"

layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2DShadow shadowMap;

void main() {
  vec4 clip = frame.shadowMatrix * vec4(position, 1.0);
  vec3 coordinates = vec3(clip.xy / clip.w * 0.5 + 0.5, clip.z / clip.w);
  vec2 texel = 1.0 / vec2(textureSize(shadowMap, 0));
  float visibility = 0.0;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) visibility += texture(shadowMap, coordinates + vec3(vec2(x, y) * texel, 0.0));
  }
  color = sunlit(texture(albedoMap, uv).rgb, visibility / 9.0);
}
