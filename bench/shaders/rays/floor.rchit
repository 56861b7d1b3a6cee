#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "surface.glsl"

void main() {
  vec2 tile = floor(0.8 * mat2(0.8, 0.6, -0.6, 0.8) * hitPoint().xz);
  vec3 colour = mod(tile.x + tile.y, 2.0) < 1.0 ? vec3(0.5, 0.47, 0.42) : vec3(0.05, 0.055, 0.07);
  vec3 radiance = glazed(colour, vec3(0.0, 1.0, 0.0));
  path.radiance = mix(sky(gl_WorldRayDirectionEXT), radiance, exp(-0.0003 * gl_HitTEXT * gl_HitTEXT));
}
