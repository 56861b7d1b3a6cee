// Fragment shaders for the geometry of scenes/wide/canvas.cpp.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_demote_to_helper_invocation : enable

#include "large.glsl"

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(binding = 0) uniform sampler2D pattern;
layout(constant_id = 1) const float kShade = 1;

#if defined(CASE_integer)
layout(location = 0) out uvec4 color;
#else
layout(location = 0) out vec4 color;
#endif

vec4 textured() { return texture(pattern, uv * 0.125) * 0.5 + tint * 0.5; }
bool isHole() { return length(uv - 0.33) < 0.2; }

#ifdef CASE_tinted
void main() { color = tint * kShade; }
#endif

#ifdef CASE_textured
void main() { color = textured(); }
#endif

#ifdef CASE_integer
void main() { color = uvec4(tint * 255.0 + 0.5); }
#endif

#ifdef CASE_cutout
void main() {
  color = textured();
  if (isHole()) discard;
}
#endif

#ifdef CASE_demote
void main() {
  if (isHole()) demote;
  color = textured();
}
#endif

#ifdef CASE_depth
// A ball that is drawn as a flat shape.
void main() {
  color = tint;
  gl_FragDepth = gl_FragCoord.z * 0.9 + dot(uv - 0.33, uv - 0.33) * 0.1;
}
#endif

#ifdef CASE_coverage
void main() { color = vec4(tint.rgb, isHole() ? 0 : 1); }
#endif

#ifdef CASE_sprite
void main() { color = tint * (1.0 - length(gl_PointCoord - 0.5)); }
#endif

#ifdef CASE_targets
layout(location = 1) out vec4 others[3];
void main() {
  color = textured();
  others[0] = vec4(normalize(vec3(uv, 1)), 1);
  others[1] = tint.bgra;
  others[2] = vec4(uv, tint.rg);
}
#endif

#ifdef CASE_dual
// Text with a coverage for each channel.
layout(location = 0, index = 1) out vec4 coverage;
void main() {
  color = tint;
  coverage = texture(pattern, uv * 0.125);
}
#endif

#ifdef CASE_varyings
layout(location = 2) in vec4 varyings[12];
void main() {
  color = vec4(0.1);
  for (int i = 0; i < 12; ++i) color += abs(varyings[i]) * 0.12;
}
#endif

#ifdef CASE_counted
// Counts fragments for each tile, as the feedback of a virtual texture does.
layout(set = 1, binding = 0) buffer Counts { uint counts[]; };
void main() {
  color = tint;
  atomicAdd(counts[uint(gl_FragCoord.y) / 16 * 64 + uint(gl_FragCoord.x) / 16], 1);
}
#endif

#ifdef CASE_subpass
layout(input_attachment_index = 0, set = 1, binding = 0) uniform subpassInput albedo;
void main() { color = subpassLoad(albedo) * tint * 0.4; }
#endif

#ifdef CASE_large
layout(set = 1, binding = 0) uniform sampler2D material;
void main() {
  vec4 v = tint * kShade, sum = vec4(0);
  float k = -0.1;
  TIMES4(v = v * 0.7 + 0.3 * texture(material, uv * 0.125 + k); TIMES4(ROUND ROUND))
  color = abs(v) + abs(sum) * 0.02;
}
#endif
