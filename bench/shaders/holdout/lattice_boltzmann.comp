#version 450

// A step of a fluid with nine velocities in each cell: streaming, then collision, or bouncing off an obstacle.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Before { float before[]; };
layout(binding = 1) readonly buffer Obstacles { uint solid[]; };
layout(binding = 2) writeonly buffer After { float after[]; };
layout(push_constant) uniform Grid { int size; };

const ivec2 kVelocities[9] = {{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {0, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}};
const float kWeights[9] = {1.0, 4.0, 1.0, 4.0, 16.0, 4.0, 1.0, 4.0, 1.0};

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  int cell = at.y * size + at.x;
  float f[9];
  float density = 0.0;
  vec2 flow = vec2(0.0);
  for (int i = 0; i < 9; ++i) {
    ivec2 from = (at - kVelocities[i] + size) % size;
    f[i] = before[(i * size + from.y) * size + from.x];
    density += f[i];
    flow += f[i] * vec2(kVelocities[i]);
  }
  if (solid[cell] != 0) {
    for (int i = 0; i < 9; ++i) after[i * size * size + cell] = f[8 - i];
    return;
  }
  flow /= density;
  for (int i = 0; i < 9; ++i) {
    float along = 3.0 * dot(vec2(kVelocities[i]), flow);
    float rest = kWeights[i] / 36.0 * density * (1.0 + along + 0.5 * along * along - 1.5 * dot(flow, flow));
    after[i * size * size + cell] = mix(f[i], rest, 1.6);
  }
}
