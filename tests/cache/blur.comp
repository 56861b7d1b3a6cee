#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const bool kWeighted = true;
layout(constant_id = 1) const int kRadius = 2;
layout(constant_id = 2) const float kGain = 1.0;

layout(binding = 0) readonly buffer Source { float values[]; } source;
layout(binding = 1) writeonly buffer Target { float values[]; } target;
layout(binding = 2) uniform Weights { vec4 values[16]; } weights;

float weight(int offset) { return weights.values[abs(offset)].x; }

void main() {
  int at = int(gl_GlobalInvocationID.x);
  float sum = 0;
  for (int offset = -kRadius; offset <= kRadius; ++offset) {
    float value = source.values[at + offset];
    if (kWeighted) value *= weight(offset);
    sum += value;
  }
  target.values[at] = sum * kGain;
}
