// Decides where a draw's depth and stencil tests run, whether it is shaded at all, and what may hide what.
#pragma once

#include <cstdint>

#include "rasterizer/state/graphics_state.hpp"
#include "rasterizer/tiles/coverage_kernel.hpp"
#include "rasterizer/tiles/fragment_kernel.hpp"
#include "rasterizer/tiles/tile_draw.hpp"

namespace pumice::rast {

/// What matters here of a fragment shader. The defaults are for a pipeline without one.
struct FragmentTraits {
  bool exists = false;
  AttachmentMask colors = 0;
  bool writesAlpha = false;      ///< Of the first colour.
  bool changesCoverage = false;  ///< By discarding, or by a sample mask.
  bool exportsDepth = false;
  bool exportsStencil = false;
  bool writesMemory = false;
  bool forcesEarlyTests = false;
  bool perSample = false;
  bool readsSampleMask = false;
  bool usesCentroid = false;
  bool interlocks = false;
  bool readsAttachments = false;
  bool readsFullyCovered = false;
  bool numbersVertices = false;  ///< By barycentric coordinates, or by reading an input at one of them.
  spirv::Neighbours observes;

  static FragmentTraits of(const spirv::Shader& shader);
};

struct FragmentStrategy {
  CoverageKey coverage;
  FragmentKey shading;          ///< But for its resources. Used only if `coverage.queuesStamps`.
  bool hasSmallTarget = false;  ///< Covering it takes less time than compiling a sampler does.
  FragmentPlan plan;            ///< But for its kernels.
};

struct FragmentCircumstances {
  const RenderTargets& targets;
  const DrawState& drawState;
  const SlotLayout& varyings;
  uint32_t samples;
  uint32_t corners;  ///< Of its primitives, before the polygon mode.
  bool fillsPolygons;
  bool counts;
  bool fastPaths;
};

FragmentStrategy chooseStrategy(const FragmentTraits& shader, const GraphicsState& state,
                                const FragmentCircumstances& circumstances);

}  // namespace pumice::rast
