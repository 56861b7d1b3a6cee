#version 450
#extension GL_GOOGLE_include_directive : require
#include "lamps.glsl"

layout(set = 1, binding = 0) uniform sampler2D albedoOcclusion;
layout(set = 1, binding = 1) uniform sampler2D normalRoughness;
layout(set = 1, binding = 2) uniform sampler2D emissionMetallic;
layout(set = 1, binding = 3) uniform sampler2D depthBuffer;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  float depth = texture(depthBuffer, uv).r;
  if (depth == 1.0) {
    color = vec4(0.3, 0.45, 0.7, 1.0);
    return;
  }
  vec4 a = texture(albedoOcclusion, uv), n = texture(normalRoughness, uv), e = texture(emissionMetallic, uv);
  Surface surface = Surface(a.rgb, normalize(n.xyz), n.w, e.w);
  color = vec4(toneMap(illuminate(surface, worldPosition(uv, depth), a.w) + e.rgb), 1.0);
}
