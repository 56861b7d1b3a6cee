// One image operation with everything that its builders need.
#pragma once

#include <array>

#include "compiler/spirv/image_op.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/sampling/cube.hpp"
#include "rasterizer/sampling/texel_source.hpp"

namespace pumice::rast {

/// How much code an operation may spend on tests at run time, which find a quicker way to the same bits.
enum class Effort : uint8_t {
  Least,  ///< None: for shared routines, which are the general path, and for a kernel that must compile quickly.
  Hot,
  OneTriangle,  ///< The lanes are neighbours on one triangle, too, so they are likely to want the same levels.
};

struct Operation {
  ir::Builder& b;
  spirv::ImageOp op;
  ir::Address image;
  ir::Address sampler;
  ImageKey imageKey;
  SamplerKey samplerKey;
  std::array<ir::U32, spirv::kImageOperandCount> operands{};
  bool readOnly = false;
  bool prefetches = false;
  Effort effort = Effort::Least;

  const Format& format() const { return formatAt(imageKey.format); }
  bool asksForResidency() const { return op.texel == spirv::TexelKind::Residency; }
  bool movesRed() const { return op.words == spirv::TexelWords::Red; }
  bool movesHighWords() const { return op.words == spirv::TexelWords::High; }
  ImageFields fields() const { return {b, image, imageKey.wideOffsets != 0}; }
  TexelSource source(Format stored, uint8_t flags) const {
    // A shader that asks for 32 bits of a 64-bit channel gets the low ones.
    if (stored.channels[0].bits == 64 && !movesRed())
      stored = halfOf(stored, movesHighWords() ? Half::High : Half::Low);
    return {b,
            stored,
            fields().data(),
            flags,
            imageKey.hasDecodedCopy != 0 ? std::optional(fields().decodedCopy()) : std::nullopt,
            fields().pages(imageKey.sparse != 0, asksForResidency())};
  }
  ir::F32 real(uint32_t operand) const { return ir::F32(operands[operand]); }
  Vector vector(uint32_t first) const { return {real(first), real(first + 1), real(first + 2)}; }
  ir::F32 samplerField(size_t offset) const { return ir::load<ir::F32>(b, sampler + offset); }
};

/// Any operation, for the keys that it holds.
Texel buildOperation(const Operation& operation);

/// Sample and Gather.
Texel buildSample(const Operation& operation);
Texel buildLodQuery(const Operation& operation);
/// Fetch, Read, Write and Atomic.
Texel buildTexelAccess(const Operation& operation);
/// QuerySize, QueryLevels and QuerySamples.
Texel buildQuery(const Operation& operation);

}  // namespace pumice::rast
