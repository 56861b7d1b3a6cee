#version 450
#extension GL_GOOGLE_include_directive : require
#include "../frame.glsl"

// Projects a 3D Gaussian to an ellipse, and spans a quad over it.
struct Gaussian {
  vec4 centre;
  vec4 color;
  mat3 axes;
};
layout(set = 1, binding = 0) readonly buffer Cloud { Gaussian gaussians[]; };
layout(push_constant) uniform Screen { vec2 size; };
layout(location = 0) in uint sorted;
layout(location = 0) out vec2 offset;
layout(location = 1) out vec4 paint;

void main() {
  Gaussian g = gaussians[sorted];
  vec4 clip = frame.viewProjection * g.centre;
  if (clip.w < 0.5 || any(greaterThan(abs(clip.xy), vec2(1.2 * clip.w)))) {
    gl_Position = vec4(0.0, 0.0, 2.0, 1.0);
    return;
  }
  mat4 rows = transpose(frame.viewProjection);
  vec2 centre = clip.xy / clip.w;
  vec3 x = (rows[0].xyz - centre.x * rows[3].xyz) * g.axes * (0.5 * size.x / clip.w);
  vec3 y = (rows[1].xyz - centre.y * rows[3].xyz) * g.axes * (0.5 * size.y / clip.w);
  vec3 covariance = vec3(dot(x, x) + 0.3, dot(x, y), dot(y, y) + 0.3);
  float middle = 0.5 * (covariance.x + covariance.z);
  float spread = length(vec2(covariance.x - middle, covariance.y));
  float angle = 0.5 * atan(covariance.y, covariance.x - middle + 1e-6);
  vec2 major = vec2(cos(angle), sin(angle));
  offset = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 6.0 - 3.0;
  vec2 pixels = offset * sqrt(max(vec2(middle + spread, middle - spread), 0.1));
  paint = g.color;
  gl_Position = vec4(centre + (pixels.x * major + pixels.y * vec2(-major.y, major.x)) * 2.0 / size, 0.0, 1.0);
}
