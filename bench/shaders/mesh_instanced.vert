#version 450
#extension GL_GOOGLE_include_directive : require
#include "mesh_outputs.glsl"

layout(set = 2, binding = 0) readonly buffer Objects { Placement objects[]; };

void main() { place(objects[gl_InstanceIndex]); }
