#version 460
#extension GL_EXT_ray_tracing : require
// Adds 1000 to the distance of a point that the sun does not reach.
layout(binding = 0) uniform accelerationStructureEXT world;
layout(location = 0) rayPayloadInEXT float found;
layout(location = 1) rayPayloadEXT float obstacle;

void main() {
  obstacle = 0.0;
  traceRayEXT(world, gl_RayFlagsTerminateOnFirstHitEXT | gl_RayFlagsSkipClosestHitShaderEXT, 0xff, 0, 0, 0,
              gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * (gl_HitTEXT - 0.05), 0.0, vec3(0.48, 0.6, 0.64), 100.0, 1);
  found = gl_HitTEXT + (obstacle < 0.0 ? 0.0 : 1000.0);
}
