#version 450

// The first pass of marching cubes: each cell's case, and how many vertices it will make.
layout(local_size_x = 8, local_size_y = 8, local_size_z = 4) in;
layout(binding = 0, r32f) readonly uniform image3D field;
layout(binding = 1) readonly buffer Cases { uint vertexCounts[256]; };
layout(binding = 2) writeonly buffer Output { uint cells[]; };

void main() {
  ivec3 at = ivec3(gl_GlobalInvocationID);
  ivec3 size = imageSize(field) - 1;
  if (any(greaterThanEqual(at, size))) return;
  uint corners = 0;
  for (int i = 0; i < 8; ++i) {
    if (imageLoad(field, at + ivec3(i & 1, (i >> 1) & 1, i >> 2)).r < 0.5) corners |= 1u << i;
  }
  cells[(at.z * size.y + at.y) * size.x + at.x] = corners | vertexCounts[corners] << 8;
}
