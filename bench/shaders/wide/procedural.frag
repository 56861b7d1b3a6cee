// Fragment shaders that are all arithmetic and control flow.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : enable

#include "large.glsl"
#include "screen.glsl"

#ifdef CASE_gradient
void main() { color = vec4(uv, 1.0 - uv.x, 1); }
#endif

#ifdef CASE_derivatives
void main() {
  vec2 p = place() * 8.0;
  vec2 line = abs(fract(p) - 0.5) / (abs(dFdxFine(p)) + abs(dFdyFine(p)));
  color = vec4(min(line * 0.25, 1.0), fwidthFine(p.y), 1);
}
#endif

#ifdef CASE_fractal
void main() {
  vec2 c = uv * vec2(3, 2.4) - vec2(2.2, 1.2), z = c;
  int steps = 0;
  for (; steps < 48 && dot(z, z) < 4.0; ++steps) z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
  color = vec4(steps / 48.0, sqrt(steps / 48.0), uv.y, 1);
}
#endif

#ifdef CASE_materials
// Neighbouring pixels take different branches.
vec3 shade(uint material, vec3 n) {
  if (material == 0) return n * 0.5 + 0.5;
  if (material == 1) return vec3(pow(max(n.z, 0.01), 12.0));
  if (material == 2) return sin(n * 3.0) * 0.5 + 0.5;
  vec3 sum = vec3(0);
  for (uint light = 0; light < material; ++light) {
    sum += max(dot(n, normalize(vec3(light, 1, 2))), 0.0) * vec3(0.2, 0.1, 0.05);
  }
  return sum;
}
void main() { color = vec4(shade(pixelHash() & 7, normalize(direction())), 1); }
#endif

#ifdef CASE_halves
// Lighting at the precision that phones use.
void main() {
  f16vec3 n = normalize(f16vec3(direction())), sum = f16vec3(0.05);
  for (int light = 0; light < 4; ++light) {
    f16vec3 l = normalize(f16vec3(light - 1.5, 1, 1) - f16vec3(uv, 0));
    float16_t shine = max(dot(n, normalize(l + f16vec3(0, 0, 1))), 0.0hf);
    shine *= shine;
    sum += max(dot(n, l), 0.0hf) * f16vec3(0.25, 0.15, 0.1) + shine * shine * 0.1hf;
  }
  color = vec4(sum, 1);
}
#endif

#ifdef CASE_huge
void main() {
  vec4 v = vec4(uv, 1.0 - uv), sum = vec4(0);
  float k = -0.19;
  TIMES4(TIMES4(TIMES4(ROUND ROUND)))
  color = abs(v) * 0.5 + abs(sum) * 0.02;
}
#endif
