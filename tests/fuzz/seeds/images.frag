#version 460
// A seed for the fuzzer: image instructions, interpolation and the ways out of a fragment shader.
#extension GL_EXT_demote_to_helper_invocation : require

layout(binding = 0) uniform texture2DArray layers[3];
layout(binding = 1) uniform sampler filtering;
layout(binding = 2) uniform sampler2DShadow depth;
layout(binding = 3, r32i) uniform iimageCube counts;
layout(binding = 4, input_attachment_index = 0) uniform subpassInputMS below;
layout(location = 0) sample in vec4 at[2];
layout(location = 2, component = 1) flat in int pick;
layout(location = 0) out vec4 color[2];

void main() {
  const ivec2 kOffsets[4] = {{0, 1}, {1, 0}, {2, 2}, {-1, 3}};
  vec4 p = interpolateAtOffset(at[pick], fwidth(gl_PointCoord));
  do {
    switch (imageAtomicMin(counts, ivec3(p), gl_SampleMaskIn[0])) {
      case 0: demote;
      default: p += textureGatherOffsets(sampler2DArray(layers[pick], filtering), p.xyz, kOffsets, 1); continue;
      case 2: discard;
    }
  } while (textureProjGradOffset(depth, p, p.xy, p.zw, ivec2(1)) > textureQueryLod(depth, p.xy).y);
  imageStore(counts, imageSize(counts).xyy, ivec4(helperInvocationEXT()));
  color[pick][pick] = subpassLoad(below, gl_SampleID).r;
}
