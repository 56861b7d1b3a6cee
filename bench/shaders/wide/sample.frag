// Each way to read an image from a fragment shader.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require

#include "screen.glsl"

#define SOURCE(type) layout(binding = 0) uniform type source

#ifdef CASE_plain
SOURCE(sampler2D);
void main() { color = texture(source, place()); }
#endif

#ifdef CASE_unsigned
SOURCE(usampler2D);
void main() { color = vec4(texelFetch(source, ivec2(gl_FragCoord.xy) & 511, 0) & 255) / 255.0; }
#endif

#ifdef CASE_signed
SOURCE(isampler2D);
void main() { color = vec4(texelFetch(source, ivec2(gl_FragCoord.xy) & 511, 0) >> 8) / 255.0 + 0.5; }
#endif

#ifdef CASE_lod
// A level of its own for each pixel, as from a roughness map.
SOURCE(sampler2D);
void main() { color = textureLod(source, place(), float(pixelHash() & 255) / 50.0); }
#endif

#ifdef CASE_gradients
// A tile of an atlas that repeats.
SOURCE(sampler2D);
void main() { color = textureGrad(source, fract(place() * 2.0) * 0.5, dFdx(place()), dFdy(place())); }
#endif

#ifdef CASE_offsets
SOURCE(sampler2D);
void main() {
  vec3 p = vec3(place(), 1.0 + uv.x * 0.25);
  color = (textureProjOffset(source, p, ivec2(-1, 0)) + textureProjOffset(source, p, ivec2(1, 0)) +
           textureProjOffset(source, p, ivec2(0, 2))) / 3.0;
}
#endif

#ifdef CASE_dependent
SOURCE(sampler2D);
void main() {
  color = texture(source, place() * 0.05);
  for (int i = 0; i < 2; ++i) color = texture(source, place() * 0.1 + color.xy * 0.004);
}
#endif

#ifdef CASE_gather
SOURCE(sampler2D);
void main() { color = max(textureGather(source, place(), 0), textureGatherOffset(source, place(), ivec2(2, 0), 1)); }
#endif

#ifdef CASE_compare
SOURCE(sampler2DShadow);
void main() {
  float lit = 0.0;
  for (int i = 0; i < 4; ++i) lit += texture(source, vec3(place() + vec2(i & 1, i >> 1) / 512.0, 0.3 + 0.6 * uv.x));
  color = vec4(lit / 4.0);
}
#endif

#ifdef CASE_gatherCompare
SOURCE(sampler2DArrayShadow);
void main() { color = textureGather(source, vec3(place(), floor(uv.y * 4.0)), 0.3 + 0.6 * uv.x); }
#endif

#ifdef CASE_cubeCompare
SOURCE(samplerCubeShadow);
void main() { color = vec4(texture(source, vec4(direction(), 0.3 + 0.6 * uv.x))); }
#endif

#ifdef CASE_bindless
layout(binding = 0) uniform sampler2D sources[16];
void main() { color = textureLod(sources[nonuniformEXT(pixelHash() & 15)], place(), 0.0); }
#endif

#ifdef CASE_line
SOURCE(sampler1D);
void main() { color = texture(source, length(uv - 0.5)); }
#endif

#ifdef CASE_lines
SOURCE(sampler1DArray);
void main() { color = texture(source, vec2(length(uv - 0.5), floor(uv.y * 16.0))); }
#endif

#ifdef CASE_layers
// Terrain that blends two of its materials.
SOURCE(sampler2DArray);
void main() {
  vec2 p = place();
  float layer = (kWalk == kRandom ? p.x : uv.x) * 15.0;
  color = mix(texture(source, vec3(p, floor(layer))), texture(source, vec3(p, floor(layer) + 1.0)), fract(layer));
}
#endif

#ifdef CASE_volume
SOURCE(sampler3D);
void main() { color = texture(source, vec3(place(), uv.x * uv.y)); }
#endif

#ifdef CASE_dependentVolume
// Noise that is warped by noise.
SOURCE(sampler3D);
void main() {
  vec3 p = vec3(place(), uv.x);
  color = texture(source, p);
  for (int i = 0; i < 3; ++i) color = color * 0.5 + 0.5 * texture(source, p.yzx + color.xyz * 0.02 + 0.3 * i);
}
#endif

#ifdef CASE_cube
SOURCE(samplerCube);
void main() { color = texture(source, direction()); }
#endif

#ifdef CASE_cubes
// Reflection probes, with a level from roughness.
SOURCE(samplerCubeArray);
void main() { color = textureLod(source, vec4(direction(), int(floor(place().x * 37.0)) & 7), uv.y * 3.0); }
#endif

#ifdef CASE_samples
// A resolve that weighs samples by their brightness.
SOURCE(sampler2DMS);
void main() {
  color = vec4(0);
  for (int i = 0; i < 4; ++i) {
    vec4 one = texelFetch(source, ivec2(gl_FragCoord.xy), i);
    color += one / (1.0 + one.g) * 0.4;
  }
}
#endif

#ifdef CASE_texels
SOURCE(samplerBuffer);
void main() {
  uint index = kWalk == kRandom ? pixelHash() : uint(gl_FragCoord.y) * 1000 + uint(gl_FragCoord.x);
  color = texelFetch(source, int(index & 65535));
}
#endif
