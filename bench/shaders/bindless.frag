#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require
#include "sunlit.glsl"

layout(set = 1, binding = 0) uniform sampler2D textures[];

void main() { color = sunlit(texture(textures[nonuniformEXT(material)], uv).rgb, 1.0); }
