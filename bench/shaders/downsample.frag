#version 450
#extension GL_GOOGLE_include_directive : require
#include "filter.glsl"

layout(push_constant) uniform Bloom { float threshold; };

void main() {
  vec2 texel = 1.0 / vec2(textureSize(source, 0));
  vec3 sum = texture(source, uv).rgb * 4.0;
  sum += texture(source, uv + texel).rgb + texture(source, uv - texel).rgb;
  sum += texture(source, uv + vec2(texel.x, -texel.y)).rgb + texture(source, uv - vec2(texel.x, -texel.y)).rgb;
  sum /= 8.0;
  float brightness = luminance(sum);
  color = vec4(sum * max(brightness - threshold, 0.0) / max(brightness, 0.0001), 1.0);
}
