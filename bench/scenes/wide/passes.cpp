// Shapes of render passes, and the fixed functions after the fragment shader: targets, blending, depth, stencil and
// multisampling.
#include "scenes/wide/canvas.hpp"

namespace bench::wide {
namespace {

constexpr Geometry kLarge{100, 200};  // Their area is about twice the screen's.
constexpr Geometry kDeep{250, 200};
constexpr VkExtent2D kHuge{2048, 2048};
constexpr VkSampleCountFlagBits kFour = VK_SAMPLE_COUNT_4_BIT;
constexpr const char* kTextured = "paint.textured.frag";
constexpr const char* kCutout = "paint.cutout.frag";

Drawing into(VkFormat format, Blend blend = Blend::None) {
  return {.geometry = kDeep, .colors = {format}, .blend = blend};
}

void countInStencil(GraphicsState& state) {
  state.depthStencil.stencilTestEnable = VK_TRUE;
  state.depthStencil.front = state.depthStencil.back = {.passOp = VK_STENCIL_OP_INCREMENT_AND_WRAP,
                                                        .compareOp = VK_COMPARE_OP_ALWAYS,
                                                        .compareMask = 255,
                                                        .writeMask = 255};
}

// As in filling a path, or in shadow volumes.
void countWinding(GraphicsState& state) {
  countInStencil(state);
  state.depthStencil.back.passOp = VK_STENCIL_OP_DECREMENT_AND_WRAP;
  state.depthStencil.depthTestEnable = VK_FALSE;
}

// Each pixel takes only its first two fragments.
void maskByStencil(GraphicsState& state) {
  countInStencil(state);
  state.depthStencil.front.compareOp = VK_COMPARE_OP_GREATER;
  state.depthStencil.front.reference = 2;
  state.depthStencil.back = state.depthStencil.front;
  state.depthStencil.depthTestEnable = VK_FALSE;
}

void biasDepth(GraphicsState& state) {
  state.raster.depthBiasEnable = VK_TRUE;
  state.raster.depthBiasConstantFactor = 4;
  state.raster.depthBiasSlopeFactor = 1.5F;
}

void blendBySecondOutput(GraphicsState& state) {
  state.attachments[0].srcColorBlendFactor = VK_BLEND_FACTOR_SRC1_COLOR;
  state.attachments[0].dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR;
}

void keepBrightestRedAndBlue(GraphicsState& state) {
  state.attachments[0].colorBlendOp = VK_BLEND_OP_MAX;
  state.attachments[0].colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_B_BIT;
}

void combineByXor(GraphicsState& state) {
  state.blend.logicOpEnable = VK_TRUE;
  state.blend.logicOp = VK_LOGIC_OP_XOR;
}

void shadeEachSample(GraphicsState& state) {
  state.multisample.sampleShadingEnable = VK_TRUE;
  state.multisample.minSampleShading = 1;
}

void coverByAlpha(GraphicsState& state) { state.multisample.alphaToCoverageEnable = VK_TRUE; }

void addTargets(Scenes& scenes) {
  addRows(scenes, paint,
          {
              {"target-rgb565", into(VK_FORMAT_R5G6B5_UNORM_PACK16)},
              {"target-rgb10a2", into(VK_FORMAT_A2B10G10R10_UNORM_PACK32)},
              {"target-rgba16-uint",
               {.geometry = kDeep, .fragment = "paint.integer.frag", .colors = {VK_FORMAT_R16G16B16A16_UINT}}},
              {"target-four",
               {.geometry = kLarge,
                .fragment = "paint.targets.frag",
                .colors = {kSrgb8, VK_FORMAT_A2B10G10R10_UNORM_PACK32, kRgba16f, VK_FORMAT_R16G16_SFLOAT},
                .depth = kD32}},
              {"target-layers", {.vertex = "shapes.layered.vert", .size = {512, 512}, .layers = 6, .depth = kD32}},
              {"target-views",
               {.vertex = "shapes.views.vert", .size = {512, 512}, .layers = 2, .viewMask = 3, .depth = kD32}},
              {"blend-bgra8", into(VK_FORMAT_B8G8R8A8_UNORM, Blend::Alpha)},
              {"blend-srgb8", into(kSrgb8, Blend::Alpha)},
              {"blend-r8", into(VK_FORMAT_R8_UNORM, Blend::Alpha)},
              {"blend-rgba16f", into(kRgba16f, Blend::Alpha)},
              {"blend-rg11b10f",
               {.geometry = kLarge, .colors = {VK_FORMAT_B10G11R11_UFLOAT_PACK32}, .blend = Blend::Alpha}},
              {"blend-rgba32f", into(kRgba32f, Blend::Alpha)},
              {"blend-textured", {.geometry = kLarge, .fragment = kTextured, .blend = Blend::Premultiplied}},
              {"blend-max-masked", {.geometry = kDeep, .blend = Blend::Additive, .edit = keepBrightestRedAndBlue}},
              {"blend-dual-source",
               {.geometry = kLarge,
                .fragment = "paint.dual.frag",
                .blend = Blend::Alpha,
                .feature = &VkPhysicalDeviceFeatures::dualSrcBlend,
                .edit = blendBySecondOutput}},
              {"blend-logic", {.geometry = kDeep, .feature = &VkPhysicalDeviceFeatures::logicOp, .edit = combineByXor}},
          });
}

void addDepthAndStencil(Scenes& scenes) {
  addRows(scenes, paint,
          {
              {"depth-only-d16",
               {.geometry = {4000, 60},
                .fragment = "",
                .size = {1024, 1024},
                .colors = {},
                .depth = VK_FORMAT_D16_UNORM,
                .edit = biasDepth}},
              {"depth-only-d32", {.geometry = {200, 500}, .fragment = "", .size = kHuge, .colors = {}, .depth = kD32}},
              {"depth-overdraw", {.geometry = {500, 250}, .fragment = kTextured, .depth = kD32}},
              {"depth-from-shader", {.geometry = kDeep, .fragment = "paint.depth.frag", .depth = kD32}},
              {"depth-cutout", {.geometry = kDeep, .fragment = kCutout, .depth = kD32S8}},
              {"depth-demote", {.geometry = kDeep, .fragment = "paint.demote.frag", .depth = kD32}},
              {"stencil-cutout", {.geometry = kDeep, .fragment = kCutout, .depth = kD32S8, .edit = countInStencil}},
              {"stencil-winding",
               {.geometry = kDeep, .fragment = "", .colors = {}, .depth = VK_FORMAT_S8_UINT, .edit = countWinding}},
              {"stencil-mask-d24",
               {.geometry = kDeep, .fragment = kTextured, .depth = VK_FORMAT_D24_UNORM_S8_UINT, .edit = maskByStencil}},
          });
}

void addShapes(Scenes& scenes) {
  constexpr Geometry kFew{.primitives = 64, .size = 32, .window = 256};
  addRows(
      scenes, paint,
      {
          {"msaa-4", {.fragment = kTextured, .depth = kD32, .samples = kFour}},
          {"msaa-8", {.geometry = {500, 60}, .depth = kD32, .samples = VK_SAMPLE_COUNT_8_BIT}},
          {"msaa-blend-rgba16f", {.geometry = kLarge, .colors = {kRgba16f}, .samples = kFour, .blend = Blend::Alpha}},
          {"msaa-each-sample",
           {.geometry = {40, 200},
            .fragment = kTextured,
            .samples = kFour,
            .feature = &VkPhysicalDeviceFeatures::sampleRateShading,
            .edit = shadeEachSample}},
          {"msaa-alpha-coverage",
           {.geometry = kLarge,
            .fragment = "paint.coverage.frag",
            .depth = kD32,
            .samples = kFour,
            .edit = coverByAlpha}},
          {"msaa-small-draws",
           {.geometry = kFew, .size = {1920, 1080}, .samples = kFour, .load = true, .passes = 2, .draws = 4}},
          {"msaa-clear-small-draws", {.geometry = kFew, .size = {1920, 1080}, .samples = kFour, .draws = 4}},
          {"pass-small-draws-r8",
           {.geometry = {4000, 16},
            .size = kHuge,
            .colors = {VK_FORMAT_R8_UNORM},
            .load = true,
            .passes = 20,
            .draws = 50}},
          {"pass-small-draws-depth", {.geometry = kFew, .size = kHuge, .depth = kD32, .load = true, .passes = 32}},
          {"pass-clear-small-draws", {.geometry = kFew, .size = kHuge, .depth = kD32}},
          {"pass-many-tiny", {.geometry = {600, 16}, .size = {64, 64}, .passes = 300}},
          {"pass-many-blended", {.geometry = {20, 512}, .blend = Blend::Alpha, .passes = 20}},
      });
}

}  // namespace

void addPasses(Scenes& scenes) {
  addTargets(scenes);
  addDepthAndStencil(scenes);
  addShapes(scenes);
}

}  // namespace bench::wide
