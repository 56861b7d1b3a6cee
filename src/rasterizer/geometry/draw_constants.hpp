// What a draw's kernels read at run time: the state that is not compiled into them, ready for use.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "rasterizer/state/graphics_state.hpp"

namespace pumice::rast {

struct Bindings;

/// Screen positions are fixed-point numbers with this many steps a pixel.
inline constexpr int32_t kSubPixels = 1 << kSubPixelBits;
inline constexpr int32_t kSampleSteps = 1 << kSampleLocationBits;

/// The pixels from the least to the greatest coordinates, both included.
struct PixelBox {
  int32_t minX = 0;
  int32_t minY = 0;
  int32_t maxX = -1;
  int32_t maxY = -1;

  static PixelBox of(const VkRect2D& rect) {
    const auto last = [](int32_t first, uint32_t count) {
      return static_cast<int32_t>(std::min<int64_t>(int64_t{first} + count, kMaxFramebufferSize)) - 1;
    };
    return {rect.offset.x, rect.offset.y, last(rect.offset.x, rect.extent.width),
            last(rect.offset.y, rect.extent.height)};
  }
  VkRect2D rect() const {
    return {{minX, minY}, {static_cast<uint32_t>(maxX - minX + 1), static_cast<uint32_t>(maxY - minY + 1)}};
  }
  bool empty() const { return minX > maxX || minY > maxY; }
  PixelBox operator&(const PixelBox& other) const {
    return {std::max(minX, other.minX), std::max(minY, other.minY), std::min(maxX, other.maxX),
            std::min(maxY, other.maxY)};
  }
  PixelBox moved(int32_t x, int32_t y) const { return {minX + x, minY + y, maxX + x, maxY + y}; }
  bool operator==(const PixelBox&) const = default;
};

struct Viewport {
  /// From normalised device coordinates to fixed-point x and y, and to depth.
  std::array<float, 3> scale;
  std::array<float, 3> offset;
  /// Depth is clamped to these before it is tested.
  float minDepth;
  float maxDepth;
  /// Within the render area and the viewport, which saves clipping triangles to that.
  PixelBox scissor;
};

struct DepthBias {
  uint32_t enabled = 0;
  uint32_t floatDepth = 0;  ///< The unit of `constant` is the last place of the primitive's greatest depth.
  float constant = 0;       ///< Otherwise it is already times its unit.
  float slope = 0;          ///< For gradients per sub-pixel step.
  float low = 0;
  float high = 0;
};

struct StencilValues {
  uint32_t reference;
  uint32_t compareMask;
  uint32_t writeMask;
};

/// The same positions in each of the forms that kernels want.
struct SamplePositions {
  using Steps = std::array<int32_t, kMaxSamples>;

  constexpr SamplePositions(const Steps& stepsX, const Steps& stepsY) : x(stepsX), y(stepsY) {
    const auto fromCentre = [](int32_t steps) { return steps * (kSubPixels / kSampleSteps) - kSubPixels / 2; };
    for (size_t i = 0; i < kMaxSamples; ++i) {
      fromCentreX[i] = static_cast<float>(fromCentre(x[i]));
      fromCentreY[i] = static_cast<float>(fromCentre(y[i]));
      pairs[i] = {static_cast<int16_t>(fromCentre(x[i])), static_cast<int16_t>(fromCentre(y[i]))};
    }
  }

  /// In steps of 1 / kSampleSteps from the pixel's corner.
  Steps x;
  Steps y;
  /// In sub-pixel steps from its centre.
  std::array<float, kMaxSamples> fromCentreX{};
  std::array<float, kMaxSamples> fromCentreY{};
  std::array<std::array<int16_t, 2>, kMaxSamples> pairs{};
};

enum class LineShape : uint8_t { Rectangle, Bresenham, Smooth };

struct DrawState {
  const Viewport* viewports;
  uint32_t lastViewport;
  uint32_t outcodeMask;  ///< The Outcode bits that count.
  float nearPlane;       ///< What z / w is there.
  /// The faces that are drawn, and the front face, by the sign of a triangle's area on the screen.
  uint32_t drawsPositive;
  uint32_t drawsNegative;
  uint32_t positiveIsFront;
  uint32_t provokingLast;
  PixelBox setupScissor;      ///< Holds the scissors of all viewports.
  uint32_t compactTriangles;  ///< Whether setup may make them.
  DepthBias bias;

  const SamplePositions* samples;
  /// No sample lies nearer to a side of its pixel than this many sub-pixel steps.
  int32_t sampleMargin;
  int32_t conservativeReach;  ///< See conservative.hpp.

  std::array<StencilValues, 2> stencil;  ///< Front, then back.
  float minDepthBounds;
  float maxDepthBounds;
  std::array<float, 4> blendConstants;
  const std::byte* const* attachmentImages;  ///< Where each attachment's memory starts.

  VkPrimitiveTopology topology;
  uint32_t patchControlPoints;
  bool primitiveRestart;
  bool rasterizes;
  bool lowerLeftDomain;
  uint8_t stream;
  VkPolygonMode polygonMode;
  LineShape lineShape;
  bool isMultisampled;
  bool stippled;
  uint16_t stipplePattern;
  uint32_t stippleFactor;
  float lineWidth;
};

/// Where one vertex attribute's elements lie.
struct AttributeStream {
  const std::byte* data;  ///< Never null.
  uint64_t size;
  uint32_t stride;
  uint32_t divisor;
};

/// The constants of every kernel that holds a shader.
struct DrawConstants {
  const DrawState* state;
  const Bindings* bindings;
  const AttributeStream* attributes;  ///< Those that the vertex shader reads, in order of location.
  int32_t baseVertex;
  uint32_t baseInstance;
  uint32_t drawIndex;
};

}  // namespace pumice::rast
