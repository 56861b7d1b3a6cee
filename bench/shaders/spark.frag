#version 450
#extension GL_GOOGLE_include_directive : require
#include "dusk.glsl"
#include "mesh_inputs.glsl"

void main() { color = vec4(kLava * tint, 1.0); }
