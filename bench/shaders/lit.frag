#version 450
#extension GL_GOOGLE_include_directive : require
#include "sunlit.glsl"

layout(set = 1, binding = 0) uniform sampler2D albedoMap;

void main() { color = sunlit(texture(albedoMap, uv).rgb, 1.0); }
