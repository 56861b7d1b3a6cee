// The simple look of most scenes: Blinn-Phong under the sun.
#include "frame.glsl"
#include "lighting.glsl"
#include "mesh_inputs.glsl"

layout(location = 0) out vec4 color;

vec4 sunlit(vec3 albedo, float visibility) {
  vec3 n = normalize(normal);
  vec3 direct = blinnPhong(albedo * tint, n, normalize(frame.eye - position), frame.sun) * kSunColor;
  return vec4((ambient(n) * albedo * tint + direct * visibility) * kExposure, 1.0);
}
