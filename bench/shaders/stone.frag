#version 450
#extension GL_GOOGLE_include_directive : require
#include "dusk.glsl"
#include "mesh_inputs.glsl"

layout(push_constant) uniform Object { mat4 model; };

vec3 hash(ivec3 cell) {
  uvec3 bits = uvec3(cell) * uvec3(1597334673u, 3812015801u, 2798796415u);
  return vec3((bits.x ^ bits.y ^ bits.z) * uvec3(1597334673u, 3812015801u, 2798796415u) >> 8) / 16777216.0;
}

float below(float inside, float outside, float x) { return 1.0 - smoothstep(inside, outside, x); }

// Of points that are scattered one to a unit cell: the way to the nearest, and how much farther the second is.
vec4 cells(vec3 p) {
  vec3 nearest = vec3(9.0);
  float second = 9.0;
  for (int i = 0; i < 27; ++i) {
    ivec3 cell = ivec3(floor(p)) + ivec3(i % 3, i / 3 % 3, i / 9) - 1;
    vec3 offset = vec3(cell) + hash(cell) - p;
    second = min(second, max(length(offset), length(nearest)));
    if (length(offset) < length(nearest)) nearest = offset;
  }
  return vec4(nearest, second - length(nearest));
}

// Porous rock, cracked open over lava. It is hottest underneath.
void main() {
  vec3 local = position - model[3].xyz;
  vec3 p = local + vec3(noise(local.yz * 0.05), noise(local.zx * 0.05), noise(local.xy * 0.05)) * 0.7 + model[3].xyz;
  vec3 n = normalize(normal);
  float heat = smoothstep(-0.8, 0.6, -local.y / length(model[0].xyz) + 2.0 * (noise(p.xy * 0.04 + p.z * 0.02) - 0.5));
  vec4 plates = cells(p * 0.62);
  vec3 large = cells(p * 2.6).xyz, small = cells(p * 7.5).xyz;
  float largePore = below(0.3, 0.43, length(large)), smallPore = below(0.25, 0.45, length(small));
  n = normalize(n + large * largePore * 3.0 + small * smallPore * 2.0 - plates.xyz * below(0.0, 0.25, plates.w));

  float crack = below(0.0, 0.012 + 0.06 * heat, plates.w) * smoothstep(0.03, 0.3, heat);
  float ember = heat * heat * (below(0.1, 0.36, length(large)) + 0.2 * smallPore);
  float warmth = 0.12 * heat * exp(-plates.w * 9.0);
  float cavity = (1.0 - 0.8 * largePore) * (1.0 - 0.5 * smallPore) * smoothstep(-0.03, 0.08, plates.w);
  Surface surface = Surface(mix(vec3(0.42, 0.39, 0.37), vec3(0.08, 0.07, 0.07), heat), n, 0.8, 0.0);
  vec3 emission = kLava * (crack * crack * (1.5 + 8.0 * heat) + 4.0 * ember * ember + warmth * 2.5);
  color = vec4(haze(illuminate(surface, position, cavity) + emission, position), 1.0);
}
