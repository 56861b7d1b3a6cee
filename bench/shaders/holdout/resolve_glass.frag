#version 450

layout(binding = 0) uniform sampler2D sums;
layout(binding = 1) uniform sampler2D coverages;
layout(location = 0) out vec4 color;

void main() {
  float coverage = texelFetch(coverages, ivec2(gl_FragCoord.xy), 0).r;
  if (coverage == 0.0) discard;
  vec4 sum = texelFetch(sums, ivec2(gl_FragCoord.xy), 0);
  color = vec4(sum.rgb / max(sum.a, 1e-4), coverage);
}
