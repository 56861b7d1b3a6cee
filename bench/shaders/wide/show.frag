// Turns an image of any format into a picture that can be compared. Its layers lie side by side.
#version 460

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(push_constant) uniform Pushed { vec2 texelsPerPixel; };

#define FETCH texelFetch(image, ivec3(floor(gl_FragCoord.xy) * texelsPerPixel, uv.x * textureSize(image, 0).z), 0)

#ifdef CASE_real
layout(binding = 0) uniform sampler2DArray image;
void main() { color = vec4(abs(FETCH.rgb) * (0.75 + 0.25 * FETCH.a), 1); }
#endif

#ifdef CASE_integer
layout(binding = 0) uniform usampler2DArray image;
// Numbers that are close get colours that are not.
void main() { color = vec4((FETCH.rgb + FETCH.r + FETCH.a) * uvec3(53, 101, 199) % 251, 255) / 255.0; }
#endif
