#version 450
#extension GL_GOOGLE_include_directive : require
#include "../frame.glsl"

layout(location = 0) in uvec4 corner;  // The position in the chunk, then the axis that the face looks along.
layout(location = 1) in uvec4 paint;   // The texture's layer, and how open the corner is to the sky.
layout(push_constant) uniform Chunk { vec3 origin; };

layout(location = 0) out vec3 uv;
layout(location = 1) out float light;
layout(location = 2) out float fog;

const float kShades[3] = {0.8, 1.0, 0.6};

void main() {
  vec3 position = origin + vec3(corner.xyz);
  uv = vec3(corner.w == 0 ? corner.zy : corner.w == 1 ? corner.xz : corner.xy, paint.x);
  light = kShades[corner.w] * float(paint.y) / 255.0;
  fog = smoothstep(50.0, 150.0, distance(position, frame.eye));
  gl_Position = frame.viewProjection * vec4(position, 1.0);
}
