// Fragment shaders for scenes/wide/fragments.cpp.
#version 460
#extension GL_ARB_fragment_shader_interlock : enable
#extension GL_EXT_fragment_shader_barycentric : enable

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(binding = 0) uniform sampler2D pattern;

// What no blend equation can do.
vec4 blend(vec4 below) { return vec4(mix(below.gbr, tint.rgb, tint.a), 1); }

#ifdef CASE_interlock
layout(set = 1, binding = 0, rgba8) coherent uniform image2D target;
layout(pixel_interlock_ordered) in;
void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  beginInvocationInterlockARB();
  imageStore(target, pixel, blend(imageLoad(target, pixel)));
  endInvocationInterlockARB();
}
#else
layout(location = 0) out vec4 color;
#endif

#ifdef CASE_attachment
layout(input_attachment_index = 0, set = 1, binding = 0) uniform subpassInput target;
void main() { color = blend(subpassLoad(target)); }
#endif

#ifdef CASE_wireframe
void main() {
  vec3 pixels = gl_BaryCoordEXT / fwidth(gl_BaryCoordEXT);
  color = tint * clamp(min(min(pixels.x, pixels.y), pixels.z) * 0.5, 0, 1);
}
#endif

#ifdef CASE_costly
void main() {
  color = tint * 0.5;
  for (int i = 1; i <= 6; ++i) color += texture(pattern, uv * 0.02 * i) * (0.08 + 0.04 * sin(uv.x * i));
}
#endif
