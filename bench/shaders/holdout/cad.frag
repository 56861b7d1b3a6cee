#version 450
#extension GL_GOOGLE_include_directive : require
#include "../frame.glsl"
#include "../mesh_inputs.glsl"

// Gooch's cool-to-warm shading, with hatching on the inside of a cut part.
layout(location = 0) out vec4 color;

void main() {
  vec3 n = normalize(normal);
  float warmth = dot(n, frame.sun) * 0.5 + 0.5;
  vec3 shade = mix(vec3(0.0, 0.0, 0.12) + 0.15 * tint, vec3(0.15, 0.12, 0.0) + 0.7 * tint, warmth);
  shade += 0.5 * pow(max(dot(reflect(-frame.sun, n), normalize(frame.eye - position)), 0.0), 24.0);
  if (!gl_FrontFacing) shade = tint * (mod(gl_FragCoord.x + gl_FragCoord.y + 0.5, 8.0) < 2.0 ? 0.1 : 0.5);
  color = vec4(shade, 1.0);
}
