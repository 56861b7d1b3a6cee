// Ways to reach memory, and shapes of workgroups.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

#if defined(CASE_single)
#define GROUP_SIZE 1
#elif defined(CASE_transpose) || defined(CASE_lookup)
#define GROUP_SIZE 256
#elif defined(CASE_barriers)
#define GROUP_SIZE 1024
#endif
#include "buffers.glsl"

#define I gl_GlobalInvocationID.x
#define LOCAL gl_LocalInvocationID.x

#ifdef CASE_vectors
layout(binding = 0) readonly buffer InputVectors { uvec4 inputVectors[]; };
layout(binding = 1) writeonly buffer ResultVectors { uvec4 resultVectors[]; };
void main() { resultVectors[I] = inputVectors[I].yzwx * 3 + 1; }
#endif

#ifdef CASE_structures
struct Record { uint fields[7]; };
layout(binding = 0) readonly buffer InputRecords { Record inputRecords[]; };
layout(binding = 1) writeonly buffer ResultRecords { Record resultRecords[]; };
void main() {
  Record record = inputRecords[I];
  for (int field = 0; field < 3; ++field) record.fields[field] += record.fields[field + 3];
  resultRecords[I] = record;
}
#endif

#ifdef CASE_bytes
layout(binding = 0) readonly buffer InputBytes { uint8_t inputBytes[]; };
layout(binding = 1) writeonly buffer ResultBytes { uint8_t resultBytes[]; };
void main() {
  uvec3 rgb = uvec3(inputBytes[I * 3], inputBytes[I * 3 + 1], inputBytes[I * 3 + 2]);
  resultBytes[I] = uint8_t((rgb.r + rgb.g * 2 + rgb.b) / 4);
}
#endif

#ifdef CASE_shorts
layout(binding = 0) readonly buffer InputShorts { uint16_t inputShorts[]; };
layout(binding = 1) writeonly buffer ResultShorts { uint16_t resultShorts[]; };
void main() { resultShorts[I] = uint16_t((uint(inputShorts[I]) + uint(inputShorts[I + 1])) / 2); }
#endif

#ifdef CASE_gather
void main() { results[I] = inputs[inputs[I] & inputMask]; }
#endif

#ifdef CASE_scatter
void main() { results[I * 40503 & resultMask] = inputs[I]; }
#endif

#ifdef CASE_rows
// Each invocation walks a row of its own.
void main() {
  uint sum = 0;
  for (uint column = 0; column < 256; ++column) sum += inputs[I * 256 + column];
  results[I] = sum;
}
#endif

#ifdef CASE_tree
// Descends a decision tree that is stored as a heap.
void main() {
  uint key = inputs[I], node = 1;
  while (node <= inputMask) node = node * 2 + uint(inputs[node] < key * node);
  results[I] = node;
}
#endif

#ifdef CASE_palette
layout(binding = 2) uniform Palette { uvec4 palette[1024]; };
void main() {
  uvec4 sum = palette[inputs[I] & 1023] + palette[inputs[I] >> 22];
  results[I] = sum.x ^ sum.y ^ sum.z ^ sum.w;
}
#endif

#ifdef CASE_lookup
// A table in shared memory, as for a CRC.
shared uint table[256];
void main() {
  table[LOCAL] = inputs[LOCAL];
  barrier();
  uint x = inputs[I];
  for (int i = 0; i < 8; ++i) x = table[x & 255] ^ x >> 8;
  results[I] = x;
}
#endif

#ifdef CASE_transpose
// Of 1024 by 1024 words.
shared uint tile[16][17];
void main() {
  uvec2 corner = uvec2(gl_WorkGroupID.x % 64, gl_WorkGroupID.x / 64) * 16;
  uint x = LOCAL % 16, y = LOCAL / 16;
  tile[y][x] = inputs[(corner.y + y) * 1024 + corner.x + x];
  barrier();
  results[(corner.x + y) * 1024 + corner.y + x] = tile[x][y];
}
#endif

#ifdef CASE_barriers
// A prefix sum in the manner of Hillis and Steele.
shared uint sums[GROUP_SIZE];
void main() {
  uint sum = inputs[I];
  for (uint reach = 1; reach < GROUP_SIZE; reach *= 2) {
    sums[LOCAL] = sum;
    barrier();
    if (LOCAL >= reach) sum += sums[LOCAL - reach];
    barrier();
  }
  results[I] = sum;
}
#endif

#ifdef CASE_single
void main() { results[I] = inputs[I] * 3 + 1; }
#endif

#ifdef CASE_accumulate
// The loop's length is not known when the shader is compiled.
void main() {
  for (uint i = 0; i <= inputMask >> 7; ++i) results[I] += inputs[I] >> i;
}
#endif

#ifdef CASE_addresses
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
void main() { Words(resultAddress).words[I] = Words(inputAddress).words[I] * 3 + 1; }
#endif

#ifdef CASE_list
layout(buffer_reference, buffer_reference_align = 16) readonly buffer Node {
  uvec2 next;
  uint key;
  uint weight;
};
layout(binding = 0) readonly buffer Heads { uvec2 heads[]; };
void main() {
  Node node = Node(heads[I * 2]);
  uint sum = 0;
  for (int i = 0; i < 8; ++i) {
    sum += node.key ^ node.weight >> i;
    node = Node(node.next);
  }
  results[I] = sum;
}
#endif
