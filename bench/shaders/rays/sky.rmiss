#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "marbles.glsl"

layout(location = 0) rayPayloadInEXT Path path;

void main() { path.radiance = sky(gl_WorldRayDirectionEXT); }
