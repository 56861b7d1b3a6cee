#version 450
#extension GL_GOOGLE_include_directive : require
#include "rounds.glsl"

// GLSL has one entry point. The scene makes the other 499 functions entry points too.
#define ONE(name) KERNEL(name, TIMES10(ROUND))
#define NINE(p) ONE(p##1) ONE(p##2) ONE(p##3) ONE(p##4) ONE(p##5) ONE(p##6) ONE(p##7) ONE(p##8) ONE(p##9)
#define TEN(p) ONE(p##0) NINE(p)
#define NINETY(p) TEN(p##1) TEN(p##2) TEN(p##3) TEN(p##4) TEN(p##5) TEN(p##6) TEN(p##7) TEN(p##8) TEN(p##9)
#define HUNDRED(p) TEN(p##0) NINETY(p)

ONE(main) NINE(kernel00) NINETY(kernel0) HUNDRED(kernel1) HUNDRED(kernel2) HUNDRED(kernel3) HUNDRED(kernel4)
