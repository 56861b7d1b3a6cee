#version 450

layout(location = 0) in vec2 offset;
layout(location = 1) in vec4 paint;
layout(location = 0) out vec4 color;

void main() {
  float alpha = paint.a * exp(-0.5 * dot(offset, offset));
  if (alpha < 1.0 / 255.0) discard;
  color = vec4(paint.rgb * alpha, alpha);
}
