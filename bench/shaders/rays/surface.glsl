// How the closest-hit shaders of the marbles gather light.
#include "marbles.glsl"

layout(location = 0) rayPayloadInEXT Path path;
layout(location = 1) rayPayloadEXT Path next;
layout(location = 2) rayPayloadEXT float obstacle;

const float kGap = 0.002;

vec3 hitPoint() { return gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * gl_HitTEXT; }

vec3 lightFrom(vec3 direction) {
  if (path.bounces >= kMaxBounces) return 0.3 * sky(direction);
  next = Path(vec3(0.0), path.bounces + 1, path.jitter);
  traceRayEXT(world, gl_RayFlagsOpaqueEXT, 0xff, 0, 0, 0, hitPoint(), kGap, direction, kFar, 1);
  return next.radiance;
}

float isOpen(vec3 direction, float reach) {
  obstacle = 0.0;
  traceRayEXT(world, gl_RayFlagsOpaqueEXT | gl_RayFlagsTerminateOnFirstHitEXT | gl_RayFlagsSkipClosestHitShaderEXT, 0xff,
              0, 0, 1, hitPoint(), kGap, direction, reach, 2);
  return obstacle < 0.0 ? 1.0 : 0.0;
}

float fresnel(vec3 normal) { return 0.04 + 0.96 * pow(1.0 - min(abs(dot(normal, gl_WorldRayDirectionEXT)), 1.0), 5.0); }

// Paint under a clear coat.
vec3 glazed(vec3 colour, vec3 normal) {
  vec3 spread = vec3(path.jitter.x, 0.0, path.jitter.y);
  vec3 sun = normalize(kSun + 0.07 * spread);
  vec3 light = vec3(0.42, 0.48, 0.62) * (0.25 + 0.75 * isOpen(normalize(normal + 0.98 * spread), 2.0));
  if (dot(normal, sun) > 0.0) light += vec3(3.0, 2.2, 1.4) * dot(normal, sun) * isOpen(sun, kFar);
  if (path.bounces > 1) return colour * light;
  return mix(colour * light, lightFrom(reflect(gl_WorldRayDirectionEXT, normal)), fresnel(normal));
}

vec3 ownColour() { return 0.5 + 0.46 * cos(0.045 * float(gl_InstanceID) + vec3(0.0, 1.9, 3.7)); }
