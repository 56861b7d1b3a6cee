#version 450

layout(binding = 0) uniform sampler2D radiance;
layout(binding = 1) uniform sampler2D reflections;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec4 blurred = textureOffset(reflections, uv, ivec2(-1, 0)) + textureOffset(reflections, uv, ivec2(1, 0)) +
                 textureOffset(reflections, uv, ivec2(0, -1)) + textureOffset(reflections, uv, ivec2(0, 1));
  color = vec4(texture(radiance, uv).rgb * (1.0 - blurred.a * 0.25) + blurred.rgb * 0.25, 1.0);
}
