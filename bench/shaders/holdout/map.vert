#version 450
#extension GL_GOOGLE_include_directive : require
#include "page.glsl"

// Areas, and lines that are widened here. `extrusion` is the direction across, the side, and the way along the line.
layout(push_constant) uniform Style {
  vec2 scroll;
  float halfWidth;
  float dashes;
  vec4 paint;
} style;
layout(location = 0) in vec2 position;
layout(location = 1) in vec4 extrusion;
layout(location = 0) out vec4 paint;
layout(location = 1) out vec3 stroke;

void main() {
  float across = extrusion.z * (style.halfWidth + 1.0);
  paint = style.paint;
  stroke = vec3(across, style.halfWidth, extrusion.w * style.dashes);
  gl_Position = onPage(position + extrusion.xy * across - style.scroll);
}
