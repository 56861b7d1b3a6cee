// Bends each patch a little. A quad is the parallelogram that its three points span.
#version 460

#ifdef CASE_triangles
layout(triangles, equal_spacing) in;
#endif

#ifdef CASE_quads
layout(quads, fractional_odd_spacing) in;
#endif

#ifdef CASE_isolines
layout(isolines, equal_spacing) in;
#endif

layout(location = 0) in vec2 inUv[];
layout(location = 1) in vec4 inTint[];
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void main() {
  uv = gl_TessCoord.xy;
  vec4 corner = gl_in[0].gl_Position;
  vec4 across = gl_in[1].gl_Position - corner, down = gl_in[2].gl_Position - corner;
  gl_Position = corner + across * uv.x + down * (uv.y + 0.3 * uv.x * (1.0 - uv.x));
  tint = inTint[0] * (0.6 + 0.4 * uv.x);
}
