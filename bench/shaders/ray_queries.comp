#version 460
#extension GL_EXT_ray_query : require
// Traces a list of rays, and writes the distance of each hit, or -1.
layout(local_size_x = 64) in;

struct Ray {
  vec3 origin;
  float tMax;
  vec3 direction;
  uint unused;
};

layout(binding = 0) uniform accelerationStructureEXT world;
layout(binding = 1) readonly buffer Rays { Ray rays[]; };
layout(binding = 2) writeonly buffer Distances { float distances[]; };
layout(push_constant) uniform Pushed { uint flags; };

// As Forest::isSolid.
bool isSolid(vec2 barycentrics) {
  vec2 offset = barycentrics - 1.0 / 3.0;
  return dot(offset, offset) < 0.08;
}

void main() {
  Ray ray = rays[gl_GlobalInvocationID.x];
  rayQueryEXT query;
  rayQueryInitializeEXT(query, world, flags, 0xff, ray.origin, 0.0, ray.direction, ray.tMax);
  while (rayQueryProceedEXT(query)) {
    if (isSolid(rayQueryGetIntersectionBarycentricsEXT(query, false))) rayQueryConfirmIntersectionEXT(query);
  }
  float found = (flags & gl_RayFlagsTerminateOnFirstHitEXT) != 0 ? 0.0 : rayQueryGetIntersectionTEXT(query, true);
  bool isHit = rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
  distances[gl_GlobalInvocationID.x] = isHit ? found : -1.0;
}
