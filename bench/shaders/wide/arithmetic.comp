#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { TYPE inputs[]; };
layout(binding = 1) writeonly buffer Results { TYPE results[]; };
layout(push_constant) uniform Pushed { uint modulus; };

#include "hash.glsl"
#include "arithmetic.glsl"

void main() {
  uint i = gl_GlobalInvocationID.x;
  results[i] = FUNCTION(inputs[i], inputs[i + 1]);
}
