#version 450

// The density of a fluid at each particle, from those in the 27 cells around it. Particles are sorted by bucket.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Particles { vec4 particles[]; };  // Position and mass.
layout(binding = 1) readonly buffer Buckets { uint starts[]; };
layout(binding = 2) writeonly buffer Output { float densities[]; };
layout(push_constant) uniform Table { uint buckets; };

void main() {
  vec3 position = particles[gl_GlobalInvocationID.x].xyz;
  float density = 0.0;
  for (int z = -1; z <= 1; ++z) {
    for (int y = -1; y <= 1; ++y) {
      for (int x = -1; x <= 1; ++x) {
        ivec3 cell = ivec3(position) + ivec3(x, y, z);
        uvec3 mixed = uvec3(cell) * uvec3(73856093, 19349663, 83492791);
        uint bucket = (mixed.x ^ mixed.y ^ mixed.z) % buckets;
        for (uint i = starts[bucket]; i < starts[bucket + 1]; ++i) {
          vec4 other = particles[i];
          float near = 1.0 - dot(other.xyz - position, other.xyz - position);
          if (near > 0.0 && ivec3(other.xyz) == cell) density += other.w * near * near * near;
        }
      }
    }
  }
  densities[gl_GlobalInvocationID.x] = density;
}
