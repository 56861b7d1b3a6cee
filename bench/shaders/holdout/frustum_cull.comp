#version 450

// Appends an indirect draw, with a level of detail, for each object whose sphere touches the frustum.
layout(local_size_x = 64) in;
struct Draw {
  uint indexCount, instanceCount, firstIndex, vertexOffset, firstInstance;
};
layout(binding = 0) readonly buffer Objects { vec4 spheres[]; };
layout(binding = 1) uniform Frustum { vec4 planes[6]; };
layout(binding = 2) buffer Draws {
  uint count;
  Draw draws[];
};

void main() {
  vec4 sphere = spheres[gl_GlobalInvocationID.x];
  for (int i = 0; i < 6; ++i) {
    if (dot(planes[i], vec4(sphere.xyz, 1.0)) < -sphere.w) return;
  }
  uint level = uint(clamp(findMSB(int(sphere.z)) - 3, 0, 3));
  draws[atomicAdd(count, 1u)] = Draw(3072u >> level, 1u, level * 3072u, 0u, gl_GlobalInvocationID.x);
}
