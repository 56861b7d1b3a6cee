#version 450

// Causal attention with a running softmax. An invocation has one query, and keys and values come in shared tiles.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Queries { vec4 queries[]; };
layout(binding = 1) readonly buffer Keys { vec4 keys[]; };
layout(binding = 2) readonly buffer Values { vec4 values[]; };
layout(binding = 3) writeonly buffer Output { vec4 results[]; };
layout(push_constant) uniform Shape { uint tokens; };

const uint kDepth = 16;  // 64 floats.
shared vec4 keyTile[32 * kDepth];
shared vec4 valueTile[32 * kDepth];

void main() {
  uint token = gl_GlobalInvocationID.x;
  uint head = gl_WorkGroupID.y * tokens * kDepth;
  vec4 query[kDepth];
  vec4 sum[kDepth];
  for (uint d = 0; d < kDepth; ++d) {
    query[d] = queries[head + token * kDepth + d] * 0.125;
    sum[d] = vec4(0.0);
  }
  float largest = -1e30;
  float total = 0.0;
  for (uint tile = 0; tile <= gl_WorkGroupID.x; ++tile) {
    for (uint i = gl_LocalInvocationID.x; i < 32 * kDepth; i += 32) {
      keyTile[i] = keys[head + tile * 32 * kDepth + i];
      valueTile[i] = values[head + tile * 32 * kDepth + i];
    }
    barrier();
    for (uint j = 0; j < 32 && tile * 32 + j <= token; ++j) {
      float score = 0.0;
      for (uint d = 0; d < kDepth; ++d) score += dot(query[d], keyTile[j * kDepth + d]);
      float next = max(largest, score);
      float kept = exp(largest - next);
      float weight = exp(score - next);
      for (uint d = 0; d < kDepth; ++d) sum[d] = sum[d] * kept + weight * valueTile[j * kDepth + d];
      total = total * kept + weight;
      largest = next;
    }
    barrier();
  }
  for (uint d = 0; d < kDepth; ++d) results[head + token * kDepth + d] = sum[d] / total;
}
