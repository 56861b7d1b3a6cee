#version 450

layout(local_size_x = 256) in;
layout(constant_id = 0) const float kScale = 1.0;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Accelerations { vec4 accelerations[]; };
layout(push_constant) uniform Size { uint count; };
shared vec4 tile[256];

void main() {
  vec3 position = bodies[gl_GlobalInvocationID.x].xyz;
  vec3 acceleration = vec3(0.0);
  for (uint start = 0; start < count; start += 256) {
    tile[gl_LocalInvocationID.x] = bodies[start + gl_LocalInvocationID.x];
    barrier();
    for (uint i = 0; i < 256; ++i) {
      vec3 offset = tile[i].xyz - position;
      float closeness = inversesqrt(dot(offset, offset) + 0.01);
      acceleration += offset * (tile[i].w * closeness * closeness * closeness);
    }
    barrier();
  }
  accelerations[gl_GlobalInvocationID.x] = vec4(acceleration * kScale, 0.0);
}
