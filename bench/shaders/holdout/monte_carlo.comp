#version 450
#extension GL_GOOGLE_include_directive : require
#include "../wide/hash.glsl"

// The payoff of an option on the average price, along one random path for each invocation.
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Output { float payoffs[]; };
layout(push_constant) uniform Path { uint steps; };

float random(inout uint state) {
  state = hash(state);
  return float((state >> 8) + 1u) / 16777216.0;
}

void main() {
  uint state = gl_GlobalInvocationID.x;
  float price = 100.0;
  float sum = 0.0;
  for (uint i = 0; i < steps; ++i) {
    float radius = sqrt(max(-2.0 * log(random(state)), 0.0));
    price *= exp(0.0005 + 0.02 * radius * cos(6.2831853 * random(state)));
    sum += price;
  }
  payoffs[gl_GlobalInvocationID.x] = max(sum / float(steps) - 95.0, 0.0);
}
