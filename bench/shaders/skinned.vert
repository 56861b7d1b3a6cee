#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

// Bends a mesh with four of its instance's eight joints.
layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 4) in uvec4 joints;
layout(location = 5) in vec4 weights;
layout(set = 1, binding = 0) readonly buffer Poses { mat4 poses[]; };
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;

void main() {
  uint first = gl_InstanceIndex * 8;
  mat4 skin = weights.x * poses[first + joints.x] + weights.y * poses[first + joints.y] +
              weights.z * poses[first + joints.z] + weights.w * poses[first + joints.w];
  position = (skin * vec4(inPosition, 1.0)).xyz;
  normal = normalize(transpose(inverse(mat3(skin))) * inNormal);
  gl_Position = frame.viewProjection * vec4(position, 1.0);
}
