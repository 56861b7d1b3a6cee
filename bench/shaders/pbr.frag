#version 450
#extension GL_GOOGLE_include_directive : require
#include "lamps.glsl"
#include "mesh_inputs.glsl"
#include "material.glsl"

layout(location = 0) out vec4 color;

void main() {
  float occlusion;
  Surface surface = readMaterial(occlusion);
  color = vec4(toneMap(illuminate(surface, position, occlusion) + texture(emissiveMap, uv).rgb), 1.0);
}
