#version 450
#extension GL_GOOGLE_include_directive : require
#include "../frame.glsl"
#include "../lighting.glsl"

// Four layers, mixed by a splat map and by their own heights. Steep slopes get rock, projected from the sides.
layout(set = 1, binding = 0) uniform sampler2D relief;
layout(set = 1, binding = 1) uniform sampler2D splat;
layout(set = 1, binding = 2) uniform sampler2D layers[5];
layout(location = 0) in vec3 position;
layout(location = 0) out vec4 color;

void main() {
  vec3 normal = normalize(texture(relief, position.xz / 256.0).xyz * 2.0 - 1.0);
  vec4 weights = texture(splat, position.xz / 256.0);
  vec3 uvw = position / 12.0;
  mat4 ground = mat4(texture(layers[0], uvw.xz), texture(layers[1], uvw.xz), texture(layers[2], uvw.xz * 0.7),
                     texture(layers[3], uvw.xz * 0.4));
  weights *= 0.5 + vec4(ground[0].a, ground[1].a, ground[2].a, ground[3].a);
  weights *= weights;
  vec3 albedo = (ground * weights).rgb / (dot(weights, vec4(1.0)) + 1e-4);
  vec3 dx = dFdx(uvw);
  vec3 dy = dFdy(uvw);
  float steep = 1.0 - smoothstep(0.65, 0.8, normal.y);
  if (steep > 0.0) {
    vec3 rock = mix(textureGrad(layers[4], uvw.xy, dx.xy, dy.xy), textureGrad(layers[4], uvw.zy, dx.zy, dy.zy),
                    abs(normal.x) / (abs(normal.x) + abs(normal.z))).rgb;
    albedo = mix(albedo, rock, steep);
  }
  vec3 lit = albedo * (ambient(normal) + kSunColor * max(dot(normal, frame.sun), 0.0));
  color = vec4(mix(vec3(0.3, 0.45, 0.7), lit, exp(-0.003 * distance(position, frame.eye))), 1.0);
}
