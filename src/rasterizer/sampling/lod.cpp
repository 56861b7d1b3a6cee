#include "rasterizer/sampling/lod.hpp"

#include <cstddef>

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;
using spirv::ImageDim;
using spirv::LodMode;

constexpr float kLevelSteps = 1 << kMipmapBits;

struct Detail {
  F32 lod;  ///< With its bias, but not clamped.
  U32 taps = 1;
  Vector tapSpan;
};

/// Half the logarithm, within 0.0006, and exact at powers of two.
F32 log2OfRoot(F32 square) {
  const F32 exponent = toFloat((I32(square) >> 23) - 127);
  const F32 m = F32((U32(square) & 0x007fffff) | U32(F32(1))) - 1;
  return fma(fma(fma(m, 0.078193F, -0.288625F), m, 0.710432F), m, exponent * 0.5F);
}

/// The change to the next pixel across (1) or down (2), the same in the whole quad.
Vector quadDifference(ir::Builder& b, const Vector& coordinates, uint32_t neighbour) {
  const U32 first = laneId(b) & ~3U;
  Vector difference;
  for (uint32_t i = 0; i < 3; ++i) {
    if (!coordinates[i].constant())
      difference[i] = shuffle(coordinates[i], first | neighbour) - shuffle(coordinates[i], first);
  }
  return difference;
}

std::array<Vector, 2> gradientsOf(const Operation& operation) {
  const Vector coordinates = operation.vector(spirv::kCoordinate);
  std::array<Vector, 2> gradients{operation.vector(spirv::kGradientX), operation.vector(spirv::kGradientY)};
  if (operation.op.lod != LodMode::Gradient) {
    gradients = {quadDifference(operation.b, coordinates, 1), quadDifference(operation.b, coordinates, 2)};
  }
  if (operation.op.dim != ImageDim::kCube) return gradients;
  const CubeFace face(coordinates);
  return {face.gradient(gradients[0]), face.gradient(gradients[1])};
}

F32 squaredLengthInTexels(const Operation& operation, const Vector& gradient) {
  const Level base = operation.fields().level(0);
  const F32 x = gradient[0] * toFloat(I32(base.width));
  if (operation.op.dim == ImageDim::k1D) return x * x;
  const F32 y = gradient[1] * toFloat(I32(base.height));
  const F32 flat = fma(y, y, x * x);
  if (operation.op.dim != ImageDim::k3D) return flat;
  const F32 z = gradient[2] * toFloat(I32(base.depth));
  return fma(z, z, flat);
}

bool isAnisotropic(const Operation& operation) {
  return operation.samplerKey.anisotropic != 0 && operation.op.dim == ImageDim::k2D &&
         operation.op.lod != LodMode::Explicit && !operation.format().isInteger();
}

Detail detailOfGradients(const Operation& operation) {
  const std::array<Vector, 2> gradients = gradientsOf(operation);
  const F32 across = squaredLengthInTexels(operation, gradients[0]);
  const F32 down = squaredLengthInTexels(operation, gradients[1]);
  const F32 major = max(across, down);
  if (!isAnisotropic(operation)) return {log2OfRoot(major)};

  const F32 limit = operation.samplerField(offsetof(SamplerDescriptor, maxAnisotropy));
  const F32 minor = max(min(across, down), major * (1.0F / (limit * limit)));
  // Taps that lie less than a texel apart add nothing, and neither does a second one for a footprint that is all but
  // round.
  constexpr float kTolerance = 0.125F;
  const F32 ratio = sqrt(major / max(minor, 1));
  const U32 taps = U32(truncateToInt(clamp(ratio + (1 - kTolerance), 1, kMaxAnisotropy)));
  const Bool wide = across > down;
  return {log2OfRoot(minor),
          taps,
          {select(wide, gradients[0][0], gradients[1][0]), select(wide, gradients[0][1], gradients[1][1]), 0}};
}

Detail detailOf(const Operation& operation) {
  const F32 operand = operation.real(spirv::kLod);
  Detail detail = operation.op.lod == LodMode::Explicit ? Detail{operand} : detailOfGradients(operation);
  const F32 bias = operation.samplerField(offsetof(SamplerDescriptor, lodBias));
  detail.lod += clamp(operation.op.lod == LodMode::Bias ? bias + operand : bias, -kMaxLodBias, kMaxLodBias);
  return detail;
}

/// The level with its fraction. The bounds are mostly uniform, so they are merged first.
F32 clampedLevel(const Operation& operation, F32 lod) {
  const F32 last = toFloat(I32(operation.fields().levels()) - 1);
  const auto bound = [&](size_t field) { return clamp(operation.samplerField(field), 0, last); };
  return clamp(lod, bound(offsetof(SamplerDescriptor, minLod)), bound(offsetof(SamplerDescriptor, maxLod)));
}

F32 withMinLod(const Operation& operation, F32 lod) {
  return operation.op.hasMinLod ? max(lod, operation.real(spirv::kMinLod)) : lod;
}

U32 nearestLevel(F32 level) { return U32(truncateToInt(ceil(level - 0.5F))); }

}  // namespace

LevelChoice chooseLevels(const Operation& operation) {
  const SamplerKey key = operation.samplerKey;
  const bool filterable = !operation.format().isInteger();
  const bool picksLevel = operation.imageKey.mipmapped != 0 && key.baseLevelOnly == 0;
  const bool picksFilter = filterable && key.minLinear != key.magLinear;
  LevelChoice choice;
  choice.linear = filterable && key.magLinear != 0;
  if (!picksLevel && !picksFilter && !isAnisotropic(operation)) return choice;

  const Detail detail = detailOf(operation);
  const F32 lod = withMinLod(operation, detail.lod);
  choice.taps = detail.taps;
  choice.tapSpan = detail.tapSpan;
  if (picksFilter) choice.linear = key.minLinear != 0 ? lod > 0 : !(lod > 0);
  if (!picksLevel) return choice;

  const F32 level = clampedLevel(operation, lod);
  if (filterable && key.mipLinear != 0) {
    choice.nextLevelWeight = U32(roundToInt(level * kLevelSteps));
    choice.level = choice.nextLevelWeight >> kMipmapBits;
  } else {
    choice.level = nearestLevel(level);
  }
  return choice;
}

Texel buildLodQuery(const Operation& operation) {
  const F32 lod = detailOf(operation).lod;
  const F32 level = clampedLevel(operation, lod);
  const F32 accessed = operation.samplerKey.mipLinear != 0 ? level : toFloat(I32(nearestLevel(level)));
  const Bool isNull = operation.fields().levels() == 0;
  return {select(isNull, U32(0), U32(accessed)), select(isNull, U32(0), U32(lod))};
}

}  // namespace pumice::rast
