// The interface of the fragment shaders of scenes/wide/images.cpp.
#include "hash.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(constant_id = 0) const uint kWalk = 0;
layout(push_constant) uniform Pushed { vec2 scale; };

const uint kTurned = 0, kAligned = 1, kFloor = 2, kRandom = 3;

uint pixelHash() { return hash(uint(gl_FragCoord.y) * 4096 + uint(gl_FragCoord.x)); }

// Where this pixel samples.
vec2 place() {
  if (kWalk == kTurned) return mat2(cos(0.3), sin(0.3), -sin(0.3), cos(0.3)) * (uv * scale) - 0.1;
  if (kWalk == kAligned) return uv * scale;
  if (kWalk == kFloor) return vec2(uv.x - 0.5, 0.5) / (uv.y + 0.1) * scale;
  return (vec2(pixelHash() & 0xffff, pixelHash() >> 16) + 0.5) / 65536.0;
}

// As if reflected by a ball.
vec3 direction() {
  vec2 p = (kWalk == kRandom ? place() : uv) * 4.0 - 2.0;
  return vec3(p * 2.0, 1.0 - dot(p, p));
}
