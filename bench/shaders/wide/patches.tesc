// Levels that grow from left to right, as if with nearness, up to the parameter.
#version 460

layout(vertices = 3) out;
layout(location = 0) in vec2 inUv[];
layout(location = 1) in vec4 inTint[];
layout(location = 0) out vec2 uv[];
layout(location = 1) out vec4 tint[];
layout(constant_id = 0) const float kParameter = 1;

void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  uv[gl_InvocationID] = inUv[gl_InvocationID];
  tint[gl_InvocationID] = inTint[gl_InvocationID];
  if (gl_InvocationID != 0) return;
  float level = kParameter * (0.75 + 0.25 * gl_in[0].gl_Position.x);
  for (int edge = 0; edge < 4; ++edge) gl_TessLevelOuter[edge] = level;
  gl_TessLevelInner[0] = gl_TessLevelInner[1] = level;
}
