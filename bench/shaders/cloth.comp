#version 450

// Moves the particles of a square of cloth, each on springs to its eight neighbours.
layout(local_size_x = 10, local_size_y = 10) in;

struct Particle {
  vec4 position;
  vec4 velocity;
};

layout(binding = 0) readonly buffer Before { Particle before[]; };
layout(binding = 1) writeonly buffer After { Particle after[]; };
layout(push_constant) uniform Size { int size; };

void main() {
  ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
  Particle particle = before[cell.y * size + cell.x];
  vec3 force = vec3(0.0, -9.8, 0.0) - 0.25 * particle.velocity.xyz;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      ivec2 other = cell + ivec2(x, y);
      if (other == cell || any(lessThan(other, ivec2(0))) || any(greaterThanEqual(other, ivec2(size)))) continue;
      vec3 spring = before[other.y * size + other.x].position.xyz - particle.position.xyz;
      force += normalize(spring) * 20.0 * (length(spring) - 0.1 * length(vec2(x, y)));
    }
  }
  particle.velocity.xyz += force * 0.01;
  particle.position.xyz += particle.velocity.xyz * 0.01;
  after[cell.y * size + cell.x] = particle;
}
