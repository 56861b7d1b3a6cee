#version 450

// Casts a ray a pixel through a hierarchy of boxes around spheres, and stores the distance to the nearest hit.
layout(local_size_x = 8, local_size_y = 4) in;
layout(constant_id = 0) const float kScale = 1.0;

struct Node {
  vec3 lower;
  uint first;  // The first of two children, or of the spheres.
  vec3 upper;
  uint count;  // Of spheres; zero in an inner node.
};

layout(binding = 0) readonly buffer Nodes { Node nodes[]; };
layout(binding = 1) readonly buffer Spheres { vec4 spheres[]; };
layout(binding = 2) writeonly buffer Distances { float distances[]; };
layout(push_constant) uniform Size { uint size; };

const vec3 kOrigin = vec3(0.0, 0.0, -2.5);

bool hitsBox(Node node, vec3 inverseRay, float nearest) {
  vec3 a = (node.lower - kOrigin) * inverseRay, b = (node.upper - kOrigin) * inverseRay;
  vec3 enter = min(a, b), leave = max(a, b);
  return max(max(enter.x, enter.y), max(enter.z, 0.0)) <= min(min(leave.x, leave.y), min(leave.z, nearest));
}

void main() {
  vec3 ray = normalize(vec3((vec2(gl_GlobalInvocationID.xy) + 0.5) / float(size) - 0.5, 1.0));
  vec3 inverseRay = 1.0 / ray;
  float nearest = 10.0;
  uint stack[32];
  int depth = 0;
  stack[depth++] = 0;
  while (depth > 0) {
    Node node = nodes[stack[--depth]];
    if (!hitsBox(node, inverseRay, nearest)) continue;
    if (node.count == 0) {
      stack[depth++] = node.first + 1;
      stack[depth++] = node.first;
    }
    for (uint i = node.first; i < node.first + node.count; ++i) {
      vec3 centre = spheres[i].xyz - kOrigin;
      float along = dot(centre, ray);
      vec3 aside = centre - along * ray;
      float inside = spheres[i].w * spheres[i].w - dot(aside, aside);
      if (inside > 0.0) nearest = min(nearest, along - sqrt(inside));
    }
  }
  distances[gl_GlobalInvocationID.y * size + gl_GlobalInvocationID.x] = nearest * kScale;
}
