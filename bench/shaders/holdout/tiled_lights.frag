#version 450
#extension GL_GOOGLE_include_directive : require
#include "../sunlit.glsl"

// Shades with the lights that light_tiles.comp marked.
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) readonly buffer Lights { Light lights[256]; };
layout(set = 1, binding = 2) readonly buffer Tiles { uint tiles[]; };
layout(set = 1, binding = 3) uniform Grid { uint columns; };

void main() {
  vec3 albedo = texture(albedoMap, uv).rgb * tint;
  vec3 n = normalize(normal);
  vec3 view = normalize(frame.eye - position);
  vec3 sum = ambient(n) * albedo * 0.2;
  uvec2 tile = uvec2(gl_FragCoord.xy) / 16;
  for (uint word = 0; word < 8; ++word) {
    for (uint bits = tiles[(tile.y * columns + tile.x) * 8 + word]; bits != 0; bits &= bits - 1) {
      Light light = lights[word * 32 + findLSB(bits)];
      vec3 toLight = light.position - position;
      float window = max(1.0 - dot(toLight, toLight) / (light.radius * light.radius), 0.0);
      sum += blinnPhong(albedo, n, view, normalize(toLight)) * light.color * window * window;
    }
  }
  color = vec4(toneMap(sum), 1.0);
}
