#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

// Steps through a box of densities, front to back, and colours them by a table.
layout(set = 1, binding = 0) uniform sampler3D densities;
layout(set = 1, binding = 1) uniform sampler2D palette;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec3 ray = normalize(worldPosition(uv, 1.0) - frame.eye);
  vec3 a = (-4.0 - frame.eye) / ray, b = (4.0 - frame.eye) / ray;
  vec3 enter = min(a, b), leave = max(a, b);
  float end = min(leave.x, min(leave.y, leave.z));
  vec4 sum = vec4(0.0);
  for (float t = max(enter.x, max(enter.y, enter.z)); t < end && sum.a < 0.95; t += 0.4) {
    float density = textureLod(densities, (frame.eye + ray * t) / 8.0 + 0.5, 0.0).r;
    vec4 tissue = textureLod(palette, vec2(density, 0.5), 0.0);
    sum += (1.0 - sum.a) * vec4(tissue.rgb * tissue.a, tissue.a);
  }
  color = vec4(sum.rgb, 1.0);
}
