#version 450
#extension GL_GOOGLE_include_directive : require
#include "../sunlit.glsl"

// Also writes the normal and how much the surface reflects.
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(location = 1) out vec4 surface;

void main() {
  color = sunlit(texture(albedoMap, uv).rgb * 0.6, 1.0);
  surface = vec4(normalize(normal) * 0.5 + 0.5, position.y < 0.01 ? 1.0 : 0.33);
}
