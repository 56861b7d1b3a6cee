#version 450

// A workgroup normalises one row of 1,000 scores.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Scores { float scores[]; };
layout(binding = 1) buffer Probabilities { float probabilities[]; };
layout(push_constant) uniform Size { uint columns; };
shared float partial[256];

float combine(float value, bool largest) {
  uint id = gl_LocalInvocationID.x;
  barrier();
  partial[id] = value;
  barrier();
  for (uint stride = 128; stride > 0; stride /= 2) {
    if (id < stride) partial[id] = largest ? max(partial[id], partial[id + stride]) : partial[id] + partial[id + stride];
    barrier();
  }
  return partial[0];
}

void main() {
  uint row = gl_WorkGroupID.x * columns;
  float peak = -1e30, sum = 0.0;
  for (uint i = gl_LocalInvocationID.x; i < columns; i += 256) peak = max(peak, scores[row + i]);
  peak = combine(peak, true);
  for (uint i = gl_LocalInvocationID.x; i < columns; i += 256) {
    probabilities[row + i] = exp(scores[row + i] - peak);
    sum += probabilities[row + i];
  }
  sum = combine(sum, false);
  for (uint i = gl_LocalInvocationID.x; i < columns; i += 256) probabilities[row + i] /= sum;
}
