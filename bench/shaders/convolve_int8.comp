#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_8bit_storage : require

// A 3 by 3 layer of a quantised network, with 16 channels in and out. The source has a border of one pixel.
layout(local_size_x = 16, local_size_y = 4) in;
layout(binding = 0) readonly buffer Source { i8vec4 source[]; };
layout(binding = 1) readonly buffer Weights { i8vec4 weights[]; };
layout(binding = 2) writeonly buffer Result { int8_t result[]; };
layout(push_constant) uniform Size { uint size; };

void main() {
  uvec3 id = gl_GlobalInvocationID;
  ivec4 sums = ivec4(0);
  for (uint tap = 0; tap < 9; ++tap) {
    uint pixel = (id.y + tap / 3) * (size + 2) + id.x + tap % 3;
    for (uint i = 0; i < 4; ++i) sums += ivec4(source[pixel * 4 + i]) * ivec4(weights[(id.z * 9 + tap) * 4 + i]);
  }
  result[(id.y * size + id.x) * 16 + id.z] = int8_t(clamp((sums.x + sums.y + sums.z + sums.w) >> 10, 0, 127));
}
