// Images and texel buffers in compute shaders. There is an invocation for each texel of the target.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "hash.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

#define SOURCE(format, type) layout(binding = 0, format) uniform readonly type source
#define TARGET(format, type) layout(binding = 1, format) uniform type target
#define P ivec2(gl_GlobalInvocationID.xy)

uint texelHash() { return hash(P.y * 4096 + P.x); }

#ifdef CASE_convert
SOURCE(rgba8, image2D);
TARGET(rgba8, writeonly image2D);
void main() { imageStore(target, P, imageLoad(source, P & 511).bgra * 0.9); }
#endif

#ifdef CASE_sharpen
SOURCE(rgba16f, image2D);
TARGET(rgba16f, writeonly image2D);
vec4 at(int x, int y) { return imageLoad(source, P + ivec2(x, y) & 511); }
void main() { imageStore(target, P, at(0, 0) * 1.4 - (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) * 0.1); }
#endif

#ifdef CASE_volume
// The divergence of a fluid's speed.
SOURCE(rgba32f, image3D);
TARGET(r32f, writeonly image2D);
vec4 at(int x, int y, int z) { return imageLoad(source, ivec3(P, P.x / 64 + P.y / 64 * 16) + ivec3(x, y, z) & 63); }
void main() {
  float sum = at(1, 0, 0).x - at(-1, 0, 0).x + at(0, 1, 0).y - at(0, -1, 0).y + at(0, 0, 1).z - at(0, 0, -1).z;
  imageStore(target, P, vec4(sum));
}
#endif

#ifdef CASE_scatter
SOURCE(rgba8, image2D);
TARGET(rgba8, writeonly image2D);
void main() {
  int index = (P.y * 1024 + P.x) * 2503 & 524287;
  imageStore(target, ivec2(index & 1023, index >> 10), imageLoad(source, P & 511));
}
#endif

#ifdef CASE_texels
SOURCE(rgba8, imageBuffer);
TARGET(rgba8, writeonly image2D);
void main() { imageStore(target, P, imageLoad(source, P.y * 1000 + P.x & 65535)); }
#endif

#ifdef CASE_sampled
// A level of a depth pyramid.
layout(binding = 0) uniform sampler2D source;
TARGET(r32f, writeonly image2D);
void main() { imageStore(target, P, textureLod(source, (vec2(P) + 0.5) / vec2(imageSize(target)), 0.0)); }
#endif

#ifdef CASE_splat
// Points that land anywhere.
TARGET(r32ui, uimage2D);
void main() { imageAtomicAdd(target, ivec2(texelHash(), texelHash() >> 16) & imageSize(target) - 1, 1u); }
#endif

#ifdef CASE_reproject
// Points that move a little, of which the nearest wins.
TARGET(r32ui, uimage2D);
void main() { imageAtomicMax(target, P + ivec2(texelHash() & 3, P.x >> 6) & imageSize(target) - 1, texelHash() >> 8); }
#endif
