#version 460
#extension GL_EXT_mesh_shader : enable

layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 color;

#ifdef CASE_plain
const float shade = 1;
#endif

#ifdef CASE_faceted
layout(location = 1) perprimitiveEXT in float shade;
#endif

void main() { color = tint * shade; }
