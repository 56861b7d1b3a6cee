#version 450
// An engine's material shader: a shared header of which it needs little, and features that constants switch on.
// docs/compiler.md measures the optimisations on it.

layout(constant_id = 0) const bool kNormalMap = true;
layout(constant_id = 1) const bool kShadows = false;
layout(constant_id = 2) const bool kParallax = false;
layout(constant_id = 3) const int kFog = 0;

struct Light {
  vec3 position;
  float range;
  vec3 color;
  float cone;
};

layout(set = 0, binding = 0) uniform Camera { mat4 view, projection, inverseView; vec3 eye; } camera;
layout(set = 0, binding = 1) uniform Lights { Light lights[16]; int lightCount; };
layout(set = 0, binding = 2) uniform Cascades { mat4 toShadow[4]; vec4 splits; } cascades;
layout(set = 0, binding = 3) uniform Weather { vec3 fogColor; float fogDensity; vec3 wind; float wetness; } weather;
layout(set = 0, binding = 4) uniform History { mat4 previousView, previousProjection; vec2 jitter; } history;
layout(set = 0, binding = 5) readonly buffer Probes { vec4 harmonics[][9]; } probes;
layout(set = 0, binding = 6) uniform sampler2DArrayShadow shadowMap;
layout(set = 0, binding = 7) uniform samplerCube environment;
layout(set = 0, binding = 8) uniform sampler2D brdfTable;
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2D normalMap;
layout(set = 1, binding = 2) uniform sampler2D heightMap;
layout(set = 1, binding = 3) uniform sampler2D lightMap;
layout(set = 1, binding = 4) uniform sampler2D detailMaps[4];

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in mat3 basis;
layout(location = 5) in vec2 lightMapUv;
layout(location = 6) in vec4 tint;
layout(location = 7) in vec4 previousPosition;
layout(location = 8) in vec4 shadowPositions[4];
layout(location = 0) out vec4 color;
layout(location = 1) out vec2 velocity;

struct Surface {
  vec3 albedo;
  vec3 normal;
  vec3 toEye;
};

Surface surface;
vec3 irradiance[9];
vec4 layers[4];
mat3 clearCoatBasis;

vec2 parallax() {
  vec2 at = uv, stride = (surface.toEye * basis).xy * 0.002;
  for (float depth = 0.0; depth < textureLod(heightMap, at, 0.0).r; depth += 1.0 / 32.0) at -= stride;
  return at;
}

float shadow() {
  int cascade = int(dot(step(cascades.splits, vec4(distance(position, camera.eye))), vec4(1.0)));
  vec4 at = shadowPositions[cascade];
  float sum = 0.0;
  for (int tap = 0; tap < 9; ++tap) {
    sum += texture(shadowMap, vec4(at.xy + vec2(tap % 3 - 1, tap / 3 - 1) / 2048.0, cascade, at.z));
  }
  return sum / 9.0;
}

vec3 shade(Light light) {
  vec3 toLight = light.position - position;
  float fade = smoothstep(light.range, 0.0, length(toLight));
  toLight = normalize(toLight);
  float gloss = pow(max(dot(surface.normal, normalize(toLight + surface.toEye)), 0.0), 40.0);
  return (surface.albedo * max(dot(surface.normal, toLight), 0.0) + gloss) * light.color * fade;
}

vec3 fog(vec3 radiance) {
  float depth = distance(position, camera.eye) * weather.fogDensity;
  return mix(weather.fogColor, radiance, kFog == 1 ? exp(-depth) : exp(-depth * depth));
}

void main() {
  surface.toEye = normalize(camera.eye - position);
  vec2 at = uv;
  if (kParallax) at = parallax();
  surface.albedo = texture(albedoMap, at).rgb;
  surface.normal = normalize(kNormalMap ? basis * (texture(normalMap, at).xyz * 2.0 - 1.0) : basis[2]);
  vec3 radiance = vec3(0.0);
  for (int i = 0; i < lightCount; ++i) radiance += shade(lights[i]);
  if (kShadows) radiance *= shadow();
  if (kFog != 0) radiance = fog(radiance);
  color = vec4(radiance, 1.0);
}
