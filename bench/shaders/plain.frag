#version 450
#extension GL_GOOGLE_include_directive : require
#include "sunlit.glsl"

void main() { color = sunlit(vec3(0.8), 1.0); }
