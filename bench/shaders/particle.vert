#version 450

layout(location = 0) in vec4 seed;
layout(push_constant) uniform Emitter {
  float time;
  float aspect;
};
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void main() {
  float age = fract(seed.x + time * 0.2);
  float angle = seed.y * 6.2832 + age * 2.0;
  uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
  vec2 corner = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * (uv * 2.0 - 1.0) * mix(0.1, 0.4, age);
  vec2 centre = vec2((seed.z * 2.0 - 1.0) * (0.3 + age), 1.0 - age * (1.5 + seed.w));
  tint = vec4(mix(vec3(1.0, 0.6, 0.15), vec3(0.35, 0.35, 0.4), smoothstep(0.0, 0.6, age)), 0.8 * (1.0 - age));
  gl_Position = vec4(centre + corner / vec2(aspect, 1.0), 0.0, 1.0);
}
