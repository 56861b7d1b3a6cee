#version 450

// Draws a tile's colour and its normal.
layout(binding = 0) uniform sampler2D colors;
layout(binding = 1) uniform sampler2D normals;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;
layout(location = 1) out vec4 normal;

void main() {
  color = texture(colors, uv) * tint;
  normal = vec4(texture(normals, uv).xyz, color.a);
}
