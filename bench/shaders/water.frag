#version 450
#extension GL_GOOGLE_include_directive : require
#include "dusk.glsl"
#include "mesh_inputs.glsl"

layout(set = 1, binding = 2) uniform sampler2D reflection;

vec2 ripples(vec2 position) { return texture(noiseMap, position).rg - 0.5; }

void main() {
  vec2 drift = vec2(0.0, frame.time * 0.01);
  vec2 slope = 0.07 * ripples(position.xz * vec2(0.012, 0.04) + drift) +
               0.05 * ripples(position.xz * vec2(0.05, 0.13) - drift);
  vec3 n = normalize(vec3(slope.x, 1.0, slope.y));
  vec3 view = normalize(frame.eye - position);
  vec2 mirrored = gl_FragCoord.xy / vec2(textureSize(reflection, 0));
  mirrored += slope * vec2(0.4, 2.2) * min(view.y * 25.0, 1.0);
  vec3 fresnel = fresnelSchlick(max(dot(n, view), 0.0), vec3(0.22));
  vec3 reflected = textureLod(reflection, mirrored, 0.0).rgb;
  vec3 radiance = mix(vec3(0.002, 0.014, 0.026), reflected, fresnel);
  vec3 facet = normalize(vec3(slope.x * 4.0, 1.0, slope.y * 7.0));
  radiance += kSunlight * pow(max(dot(reflect(-view, facet), frame.sun), 0.0), 1100.0) * smoothstep(0.1, 0.9, reflected.r);
  color = vec4(haze(radiance, position), 1.0);
}
