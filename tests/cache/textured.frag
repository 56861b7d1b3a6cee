#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  color = texture(picture, uv) / gl_SubgroupSize;
  if (color.a < 0.5) discard;
}
