#version 450
#extension GL_GOOGLE_include_directive : require
#include "page.glsl"

// An instanced, turned rectangle. Card in scenes/holdout/flat.cpp is the other side.
layout(push_constant) uniform View { vec2 scroll; };
layout(location = 0) in vec4 place;
layout(location = 1) in vec4 region;
layout(location = 2) in float angle;
layout(location = 3) in vec4 inTint;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void main() {
  vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
  uv = region.xy + corner * region.zw;
  tint = inTint;
  mat2 turn = mat2(cos(angle), sin(angle), -sin(angle), cos(angle));
  gl_Position = onPage(place.xy + turn * ((corner - 0.5) * place.zw) - scroll);
}
