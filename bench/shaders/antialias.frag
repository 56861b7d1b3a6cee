#version 450
#extension GL_GOOGLE_include_directive : require
#include "filter.glsl"

// Blurs along edges that it finds by luminance.
void main() {
  vec3 centre = texture(source, uv).rgb;
  vec4 corners = vec4(luminance(textureOffset(source, uv, ivec2(-1, -1)).rgb),
                      luminance(textureOffset(source, uv, ivec2(1, -1)).rgb),
                      luminance(textureOffset(source, uv, ivec2(-1, 1)).rgb),
                      luminance(textureOffset(source, uv, ivec2(1, 1)).rgb));
  float darkest = min(luminance(centre), min(min(corners.x, corners.y), min(corners.z, corners.w)));
  float brightest = max(luminance(centre), max(max(corners.x, corners.y), max(corners.z, corners.w)));
  color = vec4(centre, 1.0);
  if (brightest - darkest < max(0.05, brightest * 0.125)) return;

  vec2 edge = vec2(corners.z + corners.w - corners.x - corners.y, corners.x + corners.z - corners.y - corners.w);
  edge = clamp(edge / (min(abs(edge.x), abs(edge.y)) + 0.03), -4.0, 4.0) / vec2(textureSize(source, 0));
  vec3 inner = (textureLod(source, uv - edge / 6.0, 0.0).rgb + textureLod(source, uv + edge / 6.0, 0.0).rgb) / 2.0;
  vec3 outer = (textureLod(source, uv - edge / 2.0, 0.0).rgb + textureLod(source, uv + edge / 2.0, 0.0).rgb) / 2.0;
  vec3 wide = mix(inner, outer, 0.5);
  color.rgb = luminance(wide) < darkest || luminance(wide) > brightest ? inner : wide;
}
