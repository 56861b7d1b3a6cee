#version 450

// Adds the light of a torch that hangs over the middle of its card.
layout(binding = 0) uniform sampler2D colors;
layout(binding = 1) uniform sampler2D normals;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;

void main() {
  vec2 at = gl_FragCoord.xy / vec2(textureSize(colors, 0));
  vec3 normal = normalize(texture(normals, at).xyz * 2.0 - 1.0);
  float falloff = 1.0 - smoothstep(0.0, 1.0, length(uv));
  color = texture(colors, at) * tint * falloff * max(dot(normal, normalize(vec3(-uv, 0.4))), 0.0);
}
