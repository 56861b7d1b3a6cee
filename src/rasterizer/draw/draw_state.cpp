#include "rasterizer/draw/draw_state.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "rasterizer/formats/format.hpp"
#include "rasterizer/geometry/conservative.hpp"
#include "rasterizer/geometry/vertex_output.hpp"

namespace pumice::rast {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Vulkan's standard sample locations, by the logarithm of the count.
constexpr std::array<SamplePositions, 4> kStandardPositions{{
    {{8}, {8}},
    {{12, 4}, {12, 4}},
    {{6, 14, 2, 10}, {2, 6, 10, 14}},
    {{9, 7, 13, 5, 3, 1, 11, 15}, {5, 11, 9, 3, 13, 7, 15, 1}},
}};

const SamplePositions* samplePositions(const MultisampleState& state, uint32_t samples, Arena& arena) {
  if (!state.customLocations || samples == 1) return &kStandardPositions[std::countr_zero(samples)];
  SamplePositions::Steps x{};
  SamplePositions::Steps y{};
  const auto snap = [](float location) {
    return static_cast<int32_t>(std::lrint(std::clamp(location * kSampleSteps, 0.0F, kSampleSteps - 1.0F)));
  };
  for (uint32_t i = 0; i < samples; ++i) {
    x[i] = snap(state.locations[i].x);
    y[i] = snap(state.locations[i].y);
  }
  return arena.make<SamplePositions>(x, y);
}

int32_t sampleMargin(const SamplePositions& positions, uint32_t samples) {
  int32_t margin = kSampleSteps / 2;
  for (uint32_t i = 0; i < samples; ++i) {
    margin = std::min(
        {margin, positions.x[i], positions.y[i], kSampleSteps - positions.x[i], kSampleSteps - positions.y[i]});
  }
  return margin * (kSubPixels / kSampleSteps);
}

/// The pixels whose centres lie in the viewport.
PixelBox pixelsOf(const VkViewport& viewport) {
  const auto firstFrom = [](float coordinate) {
    const float pixel = std::ceil(coordinate - 0.5F);
    return static_cast<int32_t>(pixel > 0 ? std::min(pixel, float{kMaxFramebufferSize}) : 0);
  };
  const float bottom = viewport.y + viewport.height;
  return {firstFrom(viewport.x), firstFrom(std::min(viewport.y, bottom)), firstFrom(viewport.x + viewport.width) - 1,
          firstFrom(std::max(viewport.y, bottom)) - 1};
}

Viewport makeViewport(const GraphicsState& state, uint32_t index, const DrawContext& context) {
  const VkViewport& given = state.viewport.viewports[index];
  const float depthRange = given.maxDepth - given.minDepth;
  const bool symmetric = state.raster.depthNegativeOneToOne;
  Viewport viewport{
      .scale = {given.width / 2 * kSubPixels, given.height / 2 * kSubPixels, symmetric ? depthRange / 2 : depthRange},
      .offset = {(given.x + given.width / 2) * kSubPixels, (given.y + given.height / 2) * kSubPixels,
                 symmetric ? (given.minDepth + given.maxDepth) / 2 : given.minDepth},
      .minDepth = std::min(given.minDepth, given.maxDepth),
      .maxDepth = std::max(given.minDepth, given.maxDepth),
      .scissor = PixelBox::of(state.viewport.scissors[index]) & context.area & pixelsOf(given)};
  if (!state.raster.depthClamp) {
    const bool unrestricted = state.unrestrictedDepth;
    viewport.minDepth = unrestricted ? -kInfinity : 0;
    viewport.maxDepth = unrestricted ? kInfinity : 1;
  }

  return viewport;
}

/// What a constant factor of one adds to a depth. Nothing where that depends on the depth's exponent.
std::optional<float> depthBiasUnit(const DepthBiasFactors& bias, const Format& format) {
  if (bias.representation == VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT) return 1;
  if (format.isFloat() && bias.representation == VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORMAT_EXT)
    return std::nullopt;
  const bool is16Bits = format.channels[0].bits == 16;
  if (bias.exact != VK_FALSE || format.isFloat()) return is16Bits ? 0x1p-16F : 0x1p-24F;
  // A step must change the stored depth. One of exactly a code would not: 19660.5 and 19659.5 round alike. So it is a
  // little more for 16 bits, and two codes for 24, since floats near one are themselves a code apart.
  return is16Bits ? (1 + 0x1p-7F) / 0xffff : 0x1p-23F;
}

DepthBias makeDepthBias(const RasterState& raster, VkFormat depthFormat) {
  if (!raster.depthBiasEnable) return {};
  const std::optional<float> unit = depthBiasUnit(raster.depthBias, formatOf(depthFormat));
  return {1,
          unit ? 0U : 1U,
          raster.depthBias.constant * unit.value_or(1),
          raster.depthBias.slope * kSubPixels,
          raster.depthBias.clamp < 0 ? raster.depthBias.clamp : -kInfinity,
          raster.depthBias.clamp > 0 ? raster.depthBias.clamp : kInfinity};
}

LineShape lineShapeOf(VkLineRasterizationModeEXT mode) {
  if (mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT) return LineShape::Bresenham;
  return mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT ? LineShape::Smooth : LineShape::Rectangle;
}

StencilValues stencilValues(const VkStencilOpState& face) {
  return {face.reference & 0xff, face.compareMask & 0xff, face.writeMask & 0xff};
}

}  // namespace

uint32_t DrawContext::rasterizedCorners(const RasterState& raster) const {
  if (corners != 3 || raster.polygonMode == VK_POLYGON_MODE_FILL) return corners;
  return raster.polygonMode == VK_POLYGON_MODE_LINE ? 2 : 1;
}

const DrawState* makeDrawState(const GraphicsState& state, const DrawContext& context, Arena& arena) {
  const RasterState& raster = state.raster;
  const std::span viewports =
      arena.array<Viewport>(context.choosesViewport ? std::clamp(state.viewport.count, 1U, kMaxViewports) : 1);
  for (uint32_t i = 0; i < viewports.size(); ++i) viewports[i] = makeViewport(state, i, context);

  const bool clipsDepth =
      raster.depthClip == DepthClip::UnlessClamped ? !raster.depthClamp : raster.depthClip == DepthClip::Enabled;
  const bool positiveIsFront = raster.frontFace == VK_FRONT_FACE_CLOCKWISE;
  const auto draws = [&](bool front) {
    return (raster.cullMode & (front ? VK_CULL_MODE_FRONT_BIT : VK_CULL_MODE_BACK_BIT)) == 0 ? 1U : 0U;
  };
  const SamplePositions* positions = samplePositions(state.multisample, context.samples, arena);
  const int32_t reach = conservativeReachOf(raster);
  const bool hasLineMode = context.rasterizedCorners(raster) == 2 && reach == 0;
  const PixelBox setupScissor = context.choosesViewport ? context.area : viewports[0].scissor;

  return arena.make<DrawState>(DrawState{
      .viewports = viewports.data(),
      .lastViewport = static_cast<uint32_t>(viewports.size() - 1),
      .outcodeMask = clipsDepth ? kOutcodeByte : uint32_t{kOutsideSides},
      .nearPlane = raster.depthNegativeOneToOne ? -1.0F : 0.0F,
      .drawsPositive = draws(positiveIsFront),
      .drawsNegative = draws(!positiveIsFront),
      .positiveIsFront = positiveIsFront ? 1U : 0U,
      .provokingLast = state.assembly.provokingVertexLast ? 1U : 0U,
      .setupScissor = setupScissor,
      .compactTriangles = context.allowsCompactTriangles && !context.choosesViewport && reach == 0 ? 1U : 0U,
      .bias = makeDepthBias(raster, context.depthFormat),
      .samples = positions,
      .sampleMargin = reach != 0 ? -overhangOf(reach) : sampleMargin(*positions, context.samples),
      .conservativeReach = reach,
      .stencil = {stencilValues(state.depthStencil.stencil(kFront)), stencilValues(state.depthStencil.stencil(kBack))},
      .minDepthBounds = state.depthStencil.depthBounds.min,
      .maxDepthBounds = state.depthStencil.depthBounds.max,
      .blendConstants = state.blend.constants,
      .attachmentImages = context.attachmentImages,
      .topology = state.assembly.topology,
      .patchControlPoints = state.assembly.patchControlPoints,
      .primitiveRestart = state.assembly.primitiveRestart,
      .rasterizes = !raster.discard && !setupScissor.empty(),
      .lowerLeftDomain = state.assembly.domainOrigin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT,
      .stream = static_cast<uint8_t>(raster.stream),
      .polygonMode = raster.polygonMode,
      .lineShape = hasLineMode ? lineShapeOf(raster.lineMode) : LineShape::Rectangle,
      .isMultisampled = context.samples > 1,
      .stippled = raster.lineStippleEnable,
      .stipplePattern = static_cast<uint16_t>(raster.lineStipple.pattern),
      .stippleFactor = std::max(raster.lineStipple.factor, 1U),
      .lineWidth = raster.lineWidth >= 1 ? std::min(raster.lineWidth, kMaxLineWidth) : 1,
  });
}

}  // namespace pumice::rast
