#version 450
#extension GL_GOOGLE_include_directive : require
#include "dusk.glsl"

layout(location = 0) in vec2 uv;

float cloud(vec2 position) { return noise(position) + 0.3 * noise(position * 4.3) - 0.15; }

void main() {
  vec3 ray = normalize(worldPosition(uv, 1.0) - frame.eye);
  float toSun = max(dot(ray, frame.sun), 0.0);
  vec3 sky = clearSky(ray) + vec3(60.0, 30.0, 10.0) * smoothstep(0.99982, 0.9999, toSun);

  vec2 overhead = ray.xz / (max(ray.y, 0.0) + 0.07) * vec2(0.16, 0.2) + vec2(0.13 + frame.time * 0.002, 0.4);
  float density = cloud(overhead);
  float facing = clamp((density - cloud(overhead + frame.sun.xz * 0.012)) * 5.0 + 0.25, 0.0, 1.0);
  vec3 lit = mix(vec3(0.26, 0.09, 0.11), vec3(1.5, 0.5, 0.14), pow(toSun, 6.0)) * exp(-ray.y * 2.2);
  vec3 shaded = sky * 0.3 + vec3(0.012, 0.012, 0.025);
  float cover = smoothstep(0.47, 0.72, density) * smoothstep(0.01, 0.12, ray.y);
  color = vec4(mix(sky, mix(shaded, lit, facing), cover), 1.0);
}
