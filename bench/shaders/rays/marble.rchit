#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
// Its shader record says what it is made of.
#include "surface.glsl"

const uint kPaint = 1;
const uint kMetal = 2;

layout(shaderRecordEXT) buffer Record { uint material; };
hitAttributeEXT vec3 outwards;

vec3 glass(vec3 normal) {
  bool enters = dot(normal, gl_WorldRayDirectionEXT) < 0.0;
  vec3 bent = refract(gl_WorldRayDirectionEXT, enters ? normal : -normal, enters ? 1.0 / 1.5 : 1.5);
  vec3 mirrored = reflect(gl_WorldRayDirectionEXT, normal);
  vec3 radiance = lightFrom(bent == vec3(0.0) ? mirrored : bent) * vec3(0.92, 0.98, 0.97);
  return enters && path.bounces < 2 ? mix(radiance, lightFrom(mirrored), fresnel(normal)) : radiance;
}

void main() {
  vec3 normal = normalize(outwards);
  if (material == kPaint) {
    path.radiance = glazed(0.8 * ownColour() * ownColour(), normal);
  } else if (material == kMetal) {
    path.radiance = mix(vec3(0.95, 0.7, 0.35), vec3(1.0), fresnel(normal)) * lightFrom(reflect(gl_WorldRayDirectionEXT, normal));
  } else {
    path.radiance = glass(normal);
  }
}
