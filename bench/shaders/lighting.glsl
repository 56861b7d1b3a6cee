// Lighting models and tone mapping.
layout(constant_id = 0) const float kExposure = 1.0;
const float kPi = 3.14159265359;
const vec3 kSunColor = vec3(1.0, 0.93, 0.82);

struct Surface {
  vec3 albedo;
  vec3 normal;
  float roughness;
  float metallic;
};

vec3 ambient(vec3 normal) { return mix(vec3(0.08, 0.07, 0.06), vec3(0.16, 0.2, 0.28), normal.y * 0.5 + 0.5); }

vec3 blinnPhong(vec3 albedo, vec3 normal, vec3 view, vec3 light) {
  float diffuse = max(dot(normal, light), 0.0);
  float specular = pow(max(dot(normal, normalize(view + light)), 0.0), 48.0);
  return albedo * diffuse + 0.4 * specular;
}

float distributionGgx(float nDotH, float roughness) {
  float a2 = roughness * roughness * roughness * roughness;
  float d = nDotH * nDotH * (a2 - 1.0) + 1.0;
  return a2 / (kPi * d * d);
}

float geometrySchlick(float cosine, float roughness) {
  float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
  return cosine / (cosine * (1.0 - k) + k);
}

vec3 fresnelSchlick(float cosine, vec3 f0) { return f0 + (1.0 - f0) * pow(clamp(1.0 - cosine, 0.0, 1.0), 5.0); }

vec3 cookTorrance(Surface surface, vec3 view, vec3 light) {
  vec3 halfway = normalize(view + light);
  float nDotL = max(dot(surface.normal, light), 0.0);
  float nDotV = max(dot(surface.normal, view), 0.0);
  vec3 fresnel = fresnelSchlick(max(dot(halfway, view), 0.0), mix(vec3(0.04), surface.albedo, surface.metallic));
  float distribution = distributionGgx(max(dot(surface.normal, halfway), 0.0), surface.roughness);
  float geometry = geometrySchlick(nDotV, surface.roughness) * geometrySchlick(nDotL, surface.roughness);
  vec3 specular = distribution * geometry * fresnel / (4.0 * nDotV * nDotL + 0.0001);
  return ((1.0 - fresnel) * (1.0 - surface.metallic) * surface.albedo / kPi + specular) * nDotL;
}

vec3 toneMap(vec3 color) {
  color *= kExposure;
  return clamp(color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14), 0.0, 1.0);
}

vec3 gammaEncode(vec3 color) { return pow(color, vec3(1.0 / 2.2)); }
