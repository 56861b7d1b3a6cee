#version 450

layout(location = 0) out vec3 tint;

const vec2 kCorners[3] = vec2[](vec2(0.0, -0.8), vec2(-0.8, 0.8), vec2(0.8, 0.8));
const vec3 kColors[3] = vec3[](vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0));

void main() {
  tint = kColors[gl_VertexIndex];
  gl_Position = vec4(kCorners[gl_VertexIndex], 0.0, 1.0);
}
