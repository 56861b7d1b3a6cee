#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "lighting.glsl"

layout(set = 1, binding = 1) uniform samplerCube environment;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
  vec3 n = normalize(normal), view = normalize(frame.eye - position);
  vec3 fresnel = fresnelSchlick(max(dot(n, view), 0.0), vec3(0.5, 0.35, 0.2));
  color = vec4(mix(textureLod(environment, n, 5.0).rgb * 0.4, texture(environment, reflect(-view, n)).rgb, fresnel), 1.0);
}
