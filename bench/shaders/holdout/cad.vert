#version 450
#extension GL_GOOGLE_include_directive : require
#include "../mesh_outputs.glsl"

// A plane cuts the assembly open.
layout(push_constant) uniform Object { Placement object; };
out float gl_ClipDistance[1];

void main() {
  place(object);
  gl_ClipDistance[0] = 4.2 - dot(position, vec3(0.3, 0.2, 0.93));
}
