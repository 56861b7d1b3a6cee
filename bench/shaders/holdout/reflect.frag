#version 450
#extension GL_GOOGLE_include_directive : require
#include "../frame.glsl"

// Marches the reflected ray through the depth buffer, and refines its first hit by bisection.
layout(set = 1, binding = 0) uniform sampler2D radiance;
layout(set = 1, binding = 1) uniform sampler2D surfaces;
layout(set = 1, binding = 2) uniform sampler2D depths;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

// How far a point lies behind what is seen in its direction. The camera's planes are at 0.5 and 400.
float behind(vec3 point, out vec2 seenAt) {
  vec4 clip = frame.viewProjection * vec4(point, 1.0);
  seenAt = clip.xy / clip.w * 0.5 + 0.5;
  return clip.w - 0.5 / (1.0 - textureLod(depths, seenAt, 0.0).r * 0.99875);
}

void main() {
  color = vec4(0.0);
  ivec2 pixel = ivec2(gl_FragCoord.xy) * 2;
  float depth = texelFetch(depths, pixel, 0).r;
  if (depth == 1.0) return;
  vec4 surface = texelFetch(surfaces, pixel, 0);
  vec3 normal = normalize(surface.xyz * 2.0 - 1.0);
  vec3 point = worldPosition((vec2(pixel) + 0.5) / vec2(textureSize(depths, 0)), depth) + normal * 0.08;
  vec3 stride = reflect(normalize(point - frame.eye), normal) * 0.2;
  for (int i = 0; i < 32; ++i) {
    vec2 at;
    point += stride;
    float gap = behind(point, at);
    if (at != clamp(at, 0.0, 1.0)) break;
    if (gap < 0.0 || gap > 0.7) continue;
    for (int j = 0; j < 4; ++j) {
      stride *= 0.5;
      point += gap > 0.0 ? -stride : stride;
      gap = behind(point, at);
    }
    color = vec4(textureLod(radiance, at, 0.0).rgb, 1.0) * surface.a * 0.7 * (1.0 - float(i) / 32.0);
    break;
  }
}
