// Random vertex and fragment shaders. A fragment shader is a list of steps on a colour `c`, whose parts stay between 0
// and 1. To add a step, add a row to kSteps.
#include <fmt/format.h>

#include "graphics/scene.hpp"
#include "shaders.hpp"

namespace differential::graphics {
namespace {

constexpr std::pair<const char*, const char*> kPreamble[] = {
    {"#extension GL_EXT_demote_to_helper_invocation : require", "demote"},
    {"#extension GL_EXT_fragment_shader_barycentric : require", "gl_Bary"},
    {"#extension GL_EXT_fragment_shading_rate : require", "ShadingRate"},
    {"#extension GL_ARB_fragment_shader_interlock : require", "Interlock"},
    {"layout(binding = 0) buffer Effects { uint marks[64]; uint counts[]; };", "atomic"},
    {"layout(binding = 1) uniform sampler2D picture;", "picture"},
    {"layout(push_constant) uniform Push { vec4 pushed; uint pushedCount; };", "pushed"},
};
static_assert(kVertexMarks == 64);

enum Flags : uint8_t {
  kTerminates = 1,  ///< Derivatives are undefined after it.
  kDerives = 2,     ///< Only of `uv`: a helper invocation's `c` may have raced with another triangle's write.
  kReads = 4,
  kInterlocks = 8,  ///< Only once, and not after a discard.
};

/// The pattern may use {n} from 1 to 4, and the target's {width}.
struct ShaderStep {
  uint32_t weight;
  uint8_t flags;
  const char* pattern;
};

constexpr ShaderStep kSteps[] = {
    {3, 0, "c = c.gbar;"},
    {3, 0, "c = mix(c, pushed, 0.{n});"},
    {1, 0, "c.a = float({n} & 1);"},
    {2, 0, "c.r = float((pixel.x * {n} + pixel.y) & 7) / 7.0;"},
    {1, 0, "if (gl_FrontFacing) c.g = 1.0 - c.g;"},
    {1, 0, "c.b = clamp(gl_FragCoord.z * gl_FragCoord.w, 0.0, 1.0);"},
    {1, 0, "for (uint i = 0u; i < (id + uint(pixel.x)) % {n}u; ++i) c = c.argb * 0.9;"},
    {4, kDerives, "c = 0.5 * (c + clamp(texture(picture, uv * {n}.0), 0.0, 1.0));"},
    {1, kDerives, "c = clamp(textureOffset(picture, uv, ivec2({n}, -1)), 0.0, 1.0);"},
    {2, 0, "c *= clamp(textureLod(picture, uv, float({n} - 1)), 0.0, 1.0);"},
    {1, 0, "c = clamp(textureGather(picture, uv, {n} - 1), 0.0, 1.0);"},
    {1, 0, "c = clamp(texelFetch(picture, pixel % textureSize(picture, 0), 0), 0.0, 1.0);"},
    {1, kDerives, "c.rg = min(abs(dFdxFine(uv)) + abs(dFdyFine(uv)), 1.0);"},
    {3, kTerminates, "if ((pixel.x / {n} + pixel.y / 3) % 3 == 0) discard;"},
    {1, kTerminates, "if (uv.x < 0.{n}137) discard;"},
    {2, 0, "if ((uint(pixel.x ^ pixel.y) + id) % 5u < {n}u) demote;"},
    {2, 0, "gl_FragDepth = float((pixel.x / {n} + pixel.y) & 7) * 0.11 + 0.07;"},
    {1, 0, "gl_FragDepth = gl_FragCoord.z;"},
    {1, 0, "gl_SampleMask[0] = pixel.x * {n} + pixel.y;"},
    {1, 0, "c.g = float(gl_SampleID) / 8.0;"},
    {1, 0, "c.b = float(bitCount(gl_SampleMaskIn[0])) / 8.0;"},
    {3, 0, "atomicAdd(counts[pixel.y * {width} + pixel.x], {n}u);"},
    {1, 0, "atomicMax(counts[pixel.y * {width} + pixel.x], 0u);"},
    {1, 0, "c.rgb = clamp(gl_BaryCoordEXT, 0.0, 1.0);"},
    {1, 0, "c.gba = clamp(gl_BaryCoordNoPerspEXT, 0.0, 1.0);"},
    {1, 0, "c.r = float(gl_ShadingRateEXT) / 5.0;"},
    {2, kInterlocks,
     "beginInvocationInterlockARB();\nuint count = atomicOr(counts[pixel.y * {width} + pixel.x], 0u);\n"
     "atomicExchange(counts[pixel.y * {width} + pixel.x], count * 3u + id);\nendInvocationInterlockARB();"},
    {5, kReads, "c = 0.5 * (c + clamp(readTarget(pixel), 0.0, 1.0));"},
};

std::string declareRead(const Scene& scene, uint32_t index, bool asInput) {
  const Target& target = scene.targets[index];
  const bool perSample = scene.isMultisampled();
  const char* pattern = asInput ? "layout(binding = 2, input_attachment_index = {0}) uniform {1}subpassInput{2} {3};\n"
                                  "vec4 readTarget(ivec2 pixel) {{ return vec4(subpassLoad({3}{4}){5}){6}; }}\n"
                                : "layout(binding = 2) uniform {1}sampler2D{2} {3};\n"
                                  "vec4 readTarget(ivec2 pixel) {{ return vec4(texelFetch({3}, pixel{4}){5}){6}; }}\n";
  return fmt::format(fmt::runtime(pattern), index, target.prefix(), perSample ? "MS" : "", target.name(),
                     perSample ? ", gl_SampleID" : (asInput ? "" : ", 0"), target.isColor() ? "" : ".x",
                     *target.prefix() != 0 ? " / 127.0" : "");
}

std::string declareVaryings(const char* direction, const char* interpolation) {
  return fmt::format(
      "layout(location = 0) {1}{0} vec4 color;\nlayout(location = 1) {0} vec2 uv;\nlayout(location = 2) flat {0} uint "
      "id;\n",
      direction, interpolation);
}

std::string makeVertexShader(Dice& dice, const char* interpolation) {
  std::string text =
      "layout(location = 0) in vec4 position;\nlayout(location = 1) in vec2 inUv;\n"
      "layout(location = 2) in vec4 inColor;\nlayout(location = 3) in uint inId;\n" +
      declareVaryings("out", interpolation) +
      "void main() {\ngl_Position = position + vec4(0.125, 0.25, 0, 0) * position.w * float(gl_InstanceIndex);\n"
      "gl_PointSize = float(1u + inId % 6u);\ncolor = inColor;\nuv = inUv;\nid = inId + uint(gl_InstanceIndex);\n";
  // The two atomics keep to different bits, so their order does not matter.
  if (dice.chance(15))
    text += "atomicOr(marks[inId % 64u], 1u << gl_InstanceIndex);\natomicAdd(marks[0], pushedCount << 8);\n";
  if (dice.chance(8)) text += "gl_ClipDistance[0] = position.x - 0.4 * position.y + 0.31 * position.w;\n";
  if (dice.chance(15)) text += "gl_PrimitiveShadingRateEXT = int(inId % 3u * 4u + inId / 3u % 2u);\n";
  if (dice.chance(5)) text += "gl_CullDistance[0] = inColor.r - 0.6;\n";
  return completeShader(kPreamble, text + "}\n");
}

}  // namespace

Program makeProgram(Dice& dice, const Scene& scene) {
  Program program{.isOptimised = dice.chance(10)};
  const char* interpolation = dice.pick({"", "", "", "flat ", "flat ", "noperspective ", "centroid ", "sample "});
  program.vertex = makeVertexShader(dice, interpolation);
  if (dice.chance(50) && scene.colors() == 0) return program;

  std::string head = declareVaryings("in", interpolation);
  if (dice.chance(15)) head += "layout(early_fragment_tests) in;\n";
  // With multisampling, the centre of a pixel may lie outside its triangle.
  // That of a coarse fragment may lie outside the target.
  std::string main = fmt::format(
      "void main() {{\nivec2 pixel = min(ivec2(gl_FragCoord.xy), ivec2({}, {}));\nvec4 c = clamp(color, 0.0, 1.0);\n",
      scene.extent.width - 1, scene.extent.height - 1);
  uint8_t seen = 0;
  dice.list("step", 0, 4, [&] {
    const ShaderStep& step = dice.row(kSteps);
    if ((step.flags & kDerives) != 0 && (seen & kTerminates) != 0) return;
    if ((step.flags & kInterlocks) != 0 && (seen & (kTerminates | kInterlocks)) != 0) return;
    seen |= step.flags;
    main += fmt::format(fmt::runtime(step.pattern), fmt::arg("n", dice.between(1, 4)),
                        fmt::arg("width", scene.extent.width));
    main += "\n";
    if ((step.flags & kReads) != 0) program.reads = dice.below(scene.targets.size());
  });

  for (uint32_t color = 0; color < scene.colors(); ++color) {
    const Format& format = *scene.targets[color].format;
    head += fmt::format("layout(location = {0}) out {1}vec4 out{0};\n", color, format.prefix);
    main += fmt::format(fmt::runtime(format.isInteger() ? "out{} = {}vec4(c.{} * 126.3);\n" : "out{0} = c.{2};\n"),
                        color, format.prefix, PerColor<const char*>{"rgba", "gbra", "abgr"}[color]);
  }
  const auto complete = [&](bool withInput) {
    return completeShader(kPreamble,
                          head + (program.reads ? declareRead(scene, *program.reads, withInput) : "") + main + "}\n");
  };
  program.fragment = complete(false);
  program.fragmentWithInput = complete(true);
  return program;
}

}  // namespace differential::graphics
