#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "lighting.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float roundBox(vec3 p, vec3 size, float radius) {
  vec3 q = abs(p) - size;
  return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0) - radius;
}

float smoothUnion(float a, float b, float k) {
  float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
  return mix(b, a, h) - k * h * (1.0 - h);
}

float field(vec3 p) {
  vec3 q = vec3(mod(p.x, 4.0) - 2.0, p.y, mod(p.z, 4.0) - 2.0);
  float ball = length(q - vec3(0.0, 1.6 + 0.3 * sin(frame.time), 0.0)) - 0.6;
  float ring = length(vec2(length(q.xz) - 1.2, q.y - 0.5)) - 0.15;
  return min(min(smoothUnion(roundBox(q, vec3(0.5, 0.7, 0.5), 0.1), ball, 0.4), ring), p.y);
}

vec3 gradient(vec3 p) {
  const vec2 e = vec2(0.002, -0.002);
  return normalize(e.xyy * field(p + e.xyy) + e.yyx * field(p + e.yyx) + e.yxy * field(p + e.yxy) +
                   e.xxx * field(p + e.xxx));
}

float softShadow(vec3 p) {
  float visibility = 1.0;
  for (float t = 0.05; t < 5.0 && visibility > 0.01;) {
    float d = field(p + frame.sun * t);
    visibility = min(visibility, 10.0 * d / t);
    t += clamp(d, 0.1, 1.0);
  }
  return max(visibility, 0.0);
}

void main() {
  const vec3 sky = vec3(0.3, 0.45, 0.7);
  vec3 ray = normalize(worldPosition(uv, 1.0) - frame.eye);
  vec3 radiance = sky;
  float t = 0.0;
  for (int i = 0; i < 96 && t < 40.0; ++i) {
    vec3 p = frame.eye + ray * t;
    float d = field(p);
    if (d < 0.001 * t) {
      vec3 n = gradient(p);
      vec3 albedo = p.y < 0.05 ? vec3(0.3 + 0.1 * mod(floor(p.x) + floor(p.z), 2.0)) : vec3(0.7, 0.25, 0.1);
      radiance = albedo * ambient(n);
      if (dot(n, frame.sun) > 0.0) radiance += blinnPhong(albedo, n, -ray, frame.sun) * kSunColor * softShadow(p);
      radiance = mix(sky, radiance, exp(-0.00005 * t * t * t));
      break;
    }
    t += d;
  }
  color = vec4(toneMap(radiance), 1.0);
}
