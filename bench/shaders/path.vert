#version 450

layout(location = 0) in vec2 position;
layout(push_constant) uniform Shape {
  vec4 tint;
  vec2 centre;
  vec2 size;
  float angle;
};
layout(location = 0) out vec4 paint;

void main() {
  paint = vec4(tint.rgb * (0.75 + 0.25 * position.y), tint.a);
  gl_Position = vec4(centre + size * (mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * position), 0.0, 1.0);
}
