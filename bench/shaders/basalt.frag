#version 450
#extension GL_GOOGLE_include_directive : require
#include "dusk.glsl"
#include "mesh_inputs.glsl"

// uv holds how open to the sky a point is, and a random number for its column.
void main() {
  vec3 n = normalize(normal);
  vec2 surfaceUv = n.y > 0.8 ? position.xz * 0.15 : vec2((position.x + position.z) * 0.12, position.y * 0.2);
  vec3 grain = texture(noiseMap, surfaceUv + uv.y * 7.0).rgb;
  n = normalize(n + vec3(grain.r - 0.5, grain.g - 0.5, grain.g - grain.r) * (n.y > 0.8 ? 0.25 : 0.45));

  float joint = smoothstep(0.0, 0.035, abs(fract(position.y * (0.5 + 0.4 * uv.y) + uv.y * 9.0 + grain.b * 0.15) - 0.5));
  float wet = 1.0 - smoothstep(0.1, 0.9, position.y * (1.5 - grain.b));
  vec3 albedo = vec3(0.15, 0.145, 0.15) * (0.55 + 0.7 * uv.y) * (0.3 + 1.4 * grain.b) * (1.0 - 0.6 * wet);
  albedo *= n.y > 0.8 ? 1.3 : 0.45 + 0.55 * joint;
  Surface surface = Surface(albedo, n, mix(0.35 + 0.4 * grain.b, 0.25, wet), 0.0);
  color = vec4(haze(illuminate(surface, position, clamp(uv.x, 0.0, 1.0)), position), 1.0);
}
