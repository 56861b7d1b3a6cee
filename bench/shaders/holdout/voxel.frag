#version 450

layout(set = 1, binding = 0) uniform sampler2DArray blocks;
layout(location = 0) in vec3 uv;
layout(location = 1) in float light;
layout(location = 2) in float fog;
layout(location = 0) out vec4 color;

void main() {
  vec4 texel = texture(blocks, uv);
  if (texel.a < 0.1) discard;
  color = vec4(mix(texel.rgb * light, vec3(0.3, 0.45, 0.7), fog), texel.a);
}
