// The sky and the air of the demo.
#include "frame.glsl"
#include "lighting.glsl"

layout(set = 1, binding = 0) uniform sampler2D noiseMap;
layout(set = 1, binding = 1) uniform sampler2DShadow shadowMap;
layout(location = 0) out vec4 color;

const vec3 kSunlight = vec3(5.0, 2.3, 0.9);
const vec3 kLava = vec3(1.0, 0.2, 0.025);

float noise(vec2 position) { return texture(noiseMap, position).b; }

vec3 clearSky(vec3 ray) {
  float height = max(ray.y, 0.0);
  float toSun = max(dot(ray, frame.sun), 0.0);
  vec3 sky = mix(vec3(0.006, 0.018, 0.06), vec3(0.05, 0.13, 0.24), exp(-height * 4.0));
  vec3 horizon = mix(vec3(0.3, 0.13, 0.16), vec3(1.2, 0.36, 0.08), pow(toSun, 5.0));
  sky = mix(sky, horizon, exp(-height * mix(15.0, 8.0, toSun * toSun * toSun)));
  return sky + vec3(1.0, 0.5, 0.16) * (0.22 * pow(toSun, 40.0) + 1.2 * pow(toSun, 700.0));
}

vec3 haze(vec3 radiance, vec3 position) {
  vec3 offset = position - frame.eye;
  float thickness = 1.0 - exp(-max(length(offset) - 14.0, 0.0) * (0.0005 + 0.0014 * exp(-abs(position.y) * 0.2)));
  return mix(radiance, clearSky(normalize(vec3(offset.x, 0.0, offset.z))), thickness);
}

float sunVisibility(vec3 position) {
  vec3 clip = (frame.shadowMatrix * vec4(position, 1.0)).xyz;
  if (clip.z > 1.0) return 1.0;
  float sum = 0.0;
  for (int i = 0; i < 4; ++i) {
    sum += texture(shadowMap, vec3(clip.xy * 0.5 + 0.5 + (vec2(i & 1, i >> 1) - 0.5) * 0.0008, clip.z - 0.0004));
  }
  return sum / 4.0;
}

// The sun, the sky, and the glow of the great stone.
vec3 illuminate(Surface surface, vec3 position, float occlusion) {
  vec3 view = normalize(frame.eye - position);
  vec3 skylight = mix(vec3(0.05, 0.06, 0.1), vec3(0.2, 0.32, 0.55), surface.normal.y * 0.5 + 0.5);
  skylight += vec3(0.9, 0.36, 0.16) * max(dot(surface.normal, vec3(-0.9, 0.2, -0.1)), 0.0);
  float mirror = fresnelSchlick(max(dot(surface.normal, view), 0.0), vec3(0.04)).r * (1.0 - surface.roughness);
  vec3 radiance = (surface.albedo * skylight + mirror * clearSky(reflect(-view, surface.normal))) * occlusion;
  radiance += cookTorrance(surface, view, frame.sun) * kSunlight * sunVisibility(position + surface.normal * 0.03);
  vec3 toStone = frame.lights[0].position - position;
  float range = length(toStone);
  float glow = smoothstep(3.0, 4.2, range) * 700.0 / (range * range * (1.0 + range * 0.1));
  return radiance + cookTorrance(surface, view, toStone / range) * kLava * glow * occlusion;
}
