#version 450
#extension GL_GOOGLE_include_directive : require
#include "../frame.glsl"

// One of 16x16 instances of a flat patch, raised by a height map.
layout(set = 1, binding = 0) uniform sampler2D relief;  // The normal, then the height.
layout(location = 0) in vec3 inPosition;
layout(location = 0) out vec3 position;

void main() {
  position.xz = (inPosition.xz + vec2(gl_InstanceIndex % 16, 15 - gl_InstanceIndex / 16) - 7.5) * 16.0;
  position.y = textureLod(relief, position.xz / 256.0, 0.0).a * 70.0 - 35.0;
  gl_Position = frame.viewProjection * vec4(position, 1.0);
}
