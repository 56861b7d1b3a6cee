#version 450
#extension GL_GOOGLE_include_directive : require
#include "../mesh_inputs.glsl"

layout(location = 0) out vec4 color;

void main() { color = vec4(tint * 0.04, 1.0); }
