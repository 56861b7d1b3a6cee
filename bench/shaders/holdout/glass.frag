#version 450
#extension GL_GOOGLE_include_directive : require
#include "../sunlit.glsl"

// Weighted blended transparency, after McGuire and Bavoil: a sum of colours, and how much is covered.
layout(location = 1) out vec4 coverage;

void main() {
  float grazing = 1.0 - abs(dot(normalize(normal), normalize(frame.eye - position)));
  float alpha = 0.2 + 0.6 * grazing * grazing;
  float weight = alpha * clamp(10.0 / (1e-5 + pow(0.2 / gl_FragCoord.w, 3.0)), 0.01, 300.0);
  color = vec4(sunlit(vec3(1.0), 1.0).rgb + 0.2 * tint, 1.0) * weight;
  coverage = vec4(alpha);
}
