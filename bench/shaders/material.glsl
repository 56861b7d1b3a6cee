// A metallic-roughness material, as in glTF.
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2D normalMap;
layout(set = 1, binding = 2) uniform sampler2D occlusionRoughnessMetallicMap;
layout(set = 1, binding = 3) uniform sampler2D emissiveMap;

Surface readMaterial(out float occlusion) {
  vec3 n = normalize(normal);
  vec3 t = normalize(tangent - n * dot(n, tangent));
  vec2 slope = texture(normalMap, uv).xy * 2.0 - 1.0;
  vec3 bumped = mat3(t, cross(n, t), n) * vec3(slope, sqrt(max(1.0 - dot(slope, slope), 0.0)));
  vec3 properties = texture(occlusionRoughnessMetallicMap, uv).rgb;
  occlusion = properties.r;
  return Surface(texture(albedoMap, uv).rgb * tint, normalize(bumped), properties.g, properties.b);
}
