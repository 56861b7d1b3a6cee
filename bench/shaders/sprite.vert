#version 450

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 inUv;
layout(location = 2) in vec4 inTint;
layout(push_constant) uniform Screen {
  vec2 scale;
  vec2 translation;
};
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void main() {
  uv = inUv;
  tint = inTint;
  gl_Position = vec4(position * scale + translation, 0.0, 1.0);
}
