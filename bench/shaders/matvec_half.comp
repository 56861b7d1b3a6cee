#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require

// A workgroup multiplies one row of half-float weights with a vector, as in a language model.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Weights { f16vec4 weights[]; };
layout(binding = 1) readonly buffer X { f16vec4 x[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Size { uint columns; };
shared float partial[32];

void main() {
  uint id = gl_LocalInvocationID.x, row = gl_WorkGroupID.x;
  float sum = 0.0;
  for (uint i = id; i < columns / 4; i += 32) sum += float(dot(weights[row * (columns / 4) + i], x[i]));
  partial[id] = sum;
  for (uint stride = 16; stride > 0; stride >>= 1) {
    barrier();
    if (id < stride) partial[id] += partial[id + stride];
  }
  if (id == 0) y[row] = partial[0];
}
