// The triangles of the meshlets, from an index buffer.
#version 460
#extension GL_GOOGLE_include_directive : require
#define VERTEX_STAGE
#include "meshlets.glsl"

layout(location = 0) in vec4 inPosition;
layout(location = 1) in vec4 inTint;
layout(location = 0) out vec4 tint;

void main() {
  gl_Position = project(inPosition.xyz);
  tint = inTint;
}
