#version 450
#extension GL_GOOGLE_include_directive : require
#include "mesh_outputs.glsl"

layout(push_constant) uniform Object { Placement object; };

void main() { place(object); }
