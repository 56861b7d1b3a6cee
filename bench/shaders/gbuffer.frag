#version 450
#extension GL_GOOGLE_include_directive : require
#include "lighting.glsl"
#include "mesh_inputs.glsl"
#include "material.glsl"

layout(location = 0) out vec4 albedoOcclusion;
layout(location = 1) out vec4 normalRoughness;
layout(location = 2) out vec4 emissionMetallic;

void main() {
  float occlusion;
  Surface surface = readMaterial(occlusion);
  albedoOcclusion = vec4(surface.albedo, occlusion);
  normalRoughness = vec4(surface.normal, surface.roughness);
  emissionMetallic = vec4(texture(emissiveMap, uv).rgb, surface.metallic);
}
