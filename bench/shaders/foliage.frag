#version 450
#extension GL_GOOGLE_include_directive : require
#include "sunlit.glsl"

layout(set = 1, binding = 0) uniform sampler2D leaves;

void main() {
  vec4 leaf = texture(leaves, uv);
  if (leaf.a < 0.5) discard;
  color = sunlit(leaf.rgb, gl_FrontFacing ? 1.0 : 0.4);
}
