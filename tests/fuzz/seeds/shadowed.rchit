#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_ray_query : require
layout(binding = 0) uniform accelerationStructureEXT world;
layout(location = 0) rayPayloadInEXT vec4 color;
hitAttributeEXT vec2 weights;

void main() {
  const vec3 point = gl_WorldRayOriginEXT + gl_HitTEXT * gl_WorldRayDirectionEXT;
  rayQueryEXT query;
  rayQueryInitializeEXT(query, world, gl_IncomingRayFlagsEXT, 0xff, point, 0.01, gl_ObjectToWorldEXT[1], 100);
  while (rayQueryProceedEXT(query)) {
    if (rayQueryGetIntersectionTypeEXT(query, false) == gl_RayQueryCandidateIntersectionAABBEXT) {
      rayQueryGenerateIntersectionEXT(query, 2);
    } else if (rayQueryGetIntersectionBarycentricsEXT(query, false).x > weights.y) {
      rayQueryConfirmIntersectionEXT(query);
    } else {
      rayQueryTerminateEXT(query);
    }
  }
  color = rayQueryGetIntersectionWorldToObjectEXT(query, true)[gl_PrimitiveID & 3].xyzz * gl_InstanceCustomIndexEXT;
  if (color.w > 1) traceRayEXT(world, 0, 0xff, 0, 0, 0, point, 0, color.xyz, 9, 0);
}
