#version 450

layout(location = 0) in vec4 paint;
layout(location = 1) in vec3 stroke;  // The distance from the middle, half the width, and the phase of dashes.
layout(location = 0) out vec4 color;

void main() {
  float edge = clamp(stroke.y + 0.5 - abs(stroke.x), 0.0, 1.0);
  float dash = smoothstep(0.15, 0.25, abs(fract(stroke.z) - 0.5));
  color = vec4(paint.rgb, 1.0) * (paint.a * edge * dash);
}
