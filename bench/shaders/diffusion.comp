#version 450

// One Jacobi step on a cube of cells that wraps around.
layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;
layout(binding = 0) readonly buffer Before { float before[]; };
layout(binding = 1) writeonly buffer After { float after[]; };
layout(push_constant) uniform Size { int size; };

int indexOf(ivec3 cell) {
  cell = (cell + size) % size;
  return (cell.z * size + cell.y) * size + cell.x;
}

void main() {
  ivec3 cell = ivec3(gl_GlobalInvocationID);
  float sum = 0.0;
  for (int axis = 0; axis < 3; ++axis) {
    ivec3 step = ivec3(0);
    step[axis] = 1;
    sum += before[indexOf(cell + step)] + before[indexOf(cell - step)];
  }
  after[indexOf(cell)] = 0.4 * before[indexOf(cell)] + 0.1 * sum;
}
