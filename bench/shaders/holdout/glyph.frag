#version 450

// A glyph from a signed distance field, with a halo that contrasts with it.
layout(binding = 0) uniform sampler2D atlas;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;

void main() {
  float field = texture(atlas, uv).r;
  float soft = 0.6 * fwidth(field) + 0.001;
  vec3 halo = vec3(step(tint.g, 0.5));
  color.rgb = mix(halo, tint.rgb, smoothstep(0.5 - soft, 0.5 + soft, field));
  color.a = smoothstep(0.25 - soft, 0.25 + soft, field);
}
