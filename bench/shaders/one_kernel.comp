#version 450
#extension GL_GOOGLE_include_directive : require
#include "rounds.glsl"

KERNEL(main, TIMES10(ROUND))
