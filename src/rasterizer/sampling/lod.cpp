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

/// Levels of detail are counted in steps of this many to a level.
constexpr float kLevelSteps = 1 << kMipmapBits;

struct Lod {
  F32 lod;  ///< In steps, with its bias, but not clamped.
  U32 taps = 1;
  Vector tapSpan;
};

/// Half the logarithm plus `bias`, in steps. The cubic is within 0.0006 of a level, and is split to shorten its
/// latency.
F32 log2OfRoot(F32 square, F32 bias) {
  constexpr float kCubic = 0.078193F * kLevelSteps;
  constexpr float kQuadratic = -0.523204F * kLevelSteps;
  constexpr float kLinear = 1.522261F * kLevelSteps;
  constexpr float kConstant = -(kCubic + kQuadratic + kLinear) - 127 * kLevelSteps / 2;
  // A float is m * 2^e with m from 1 to 2. Its exponent field gives e + 127, and its mantissa under the exponent of
  // one gives m: 12.0 is 0x41400000, so e = 130 - 127 and m = 0x3fc00000 = 1.5. The cubic gives the logarithm of m.
  const F32 whole = fma(toFloat(I32(square) >> 23), kLevelSteps / 2, bias + kConstant);
  const F32 m((U32(square) & 0x007fffff) | U32(F32(1)));
  return fma(m * m, fma(m, kCubic, kQuadratic), fma(m, kLinear, whole));
}

/// The change to the next pixel across (1) or down (2), the same in the whole quad. On a cube each pixel has a level of
/// its own anyway, so there it takes its own row or column, as dFdx and dFdy do.
Vector quadDifference(const Operation& operation, const Vector& coordinates, uint32_t neighbour) {
  const U32 first = laneId(operation.b) & ~(operation.op.dim == ImageDim::kCube ? neighbour : 3U);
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
    gradients = {quadDifference(operation, coordinates, 1), quadDifference(operation, coordinates, 2)};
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

/// The squared length, in texels, of the longer gradient.
F32 squaredScale(const Operation& operation) {
  if (operation.op.lod == LodMode::Gradient || operation.op.dim != ImageDim::k2D || isAnisotropic(operation)) {
    const std::array<Vector, 2> gradients = gradientsOf(operation);
    return max(squaredLengthInTexels(operation, gradients[0]), squaredLengthInTexels(operation, gradients[1]));
  }
  // A quad has one answer, so its four lanes share the work. They hold du/dx, du/dy, dv/dx and dv/dy.
  const U32 lane = laneId(operation.b);
  const U32 first = (lane & ~3U) + (lane >> 1 & 1) * operation.b.lanes();
  const Vector at = operation.vector(spirv::kCoordinate);
  const auto coordinate = [&](U32 index) { return F32::make(ir::Op::Shuffle2, {at[0], at[1], index}); };
  const Level base = operation.fields().level(0);
  const F32 size = select((lane & 2) == 0, toFloat(I32(base.width)), toFloat(I32(base.height)));
  const F32 change = (coordinate(first + 1 + (lane & 1)) - coordinate(first)) * size;
  const F32 square = change * change;
  const F32 length = square + shuffle(square, lane ^ 2);
  return max(length, shuffle(length, lane ^ 1));
}

Lod lodOfGradients(const Operation& operation, F32 bias) {
  const F32 major = squaredScale(operation);
  if (!isAnisotropic(operation)) return {log2OfRoot(major, bias)};

  const std::array<Vector, 2> gradients = gradientsOf(operation);
  const F32 across = squaredLengthInTexels(operation, gradients[0]);
  const F32 down = squaredLengthInTexels(operation, gradients[1]);
  const F32 limit = operation.samplerField(offsetof(SamplerDescriptor, maxAnisotropy));
  const F32 minor = max(min(across, down), major * (1.0F / (limit * limit)));
  // Taps that lie less than a texel apart add nothing, and neither does a second one for a footprint that is all but
  // round.
  constexpr float kTolerance = 0.125F;
  const F32 ratio = sqrt(major / max(minor, 1));
  const U32 taps = U32(truncateToInt(clamp(ratio + (1 - kTolerance), 1, kMaxAnisotropy)));
  const Bool isAcross = across > down;
  return {log2OfRoot(minor, bias),
          taps,
          {select(isAcross, gradients[0][0], gradients[1][0]), select(isAcross, gradients[0][1], gradients[1][1]), 0}};
}

Lod lodOf(const Operation& operation) {
  const F32 operand = operation.real(spirv::kLod);
  F32 bias = operation.samplerField(offsetof(SamplerDescriptor, lodBias));
  if (operation.op.lod == LodMode::Bias) bias += operand;
  bias = clamp(bias, -kMaxLodBias, kMaxLodBias) * kLevelSteps;
  return operation.op.lod == LodMode::Explicit ? Lod{fma(operand, kLevelSteps, bias)} : lodOfGradients(operation, bias);
}

/// The level with its fraction. The bounds are mostly uniform, so they are merged first.
U32 clampedLevel(const Operation& operation, F32 lod) {
  const F32 last = toFloat(I32(operation.fields().levels()) - 1);
  // A query has no key for its image.
  const bool mayHaveMinLod = operation.imageKey.hasMinLod != 0 || operation.op.action == spirv::ImageAction::QueryLod;
  const F32 first = mayHaveMinLod ? operation.fields().minLod() : F32(0);
  const auto bound = [&](size_t field) { return clamp(operation.samplerField(field), first, last) * kLevelSteps; };
  return U32(
      roundToInt(clamp(lod, bound(offsetof(SamplerDescriptor, minLod)), bound(offsetof(SamplerDescriptor, maxLod)))));
}

F32 withMinLod(const Operation& operation, F32 lod) {
  return operation.op.hasMinLod ? max(lod, operation.real(spirv::kMinLod) * kLevelSteps) : lod;
}

/// Vulkan lets halves round either way. They round up, as Direct3D has it: 384 steps are 1.5 levels, and give level 2.
U32 nearestLevel(U32 steps) { return (steps + kLevelSteps / 2) >> kMipmapBits; }

/// Whether a level with all of the weight gives the same bits as a blend of levels. A sum drops the sign of a zero.
bool blendsExactly(const Operation& operation) {
  const Format& format = operation.format();
  return !format.isFloat() && !format.isInteger() &&
         operation.samplerKey.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
}

}  // namespace

LevelChoice chooseLevels(const Operation& operation) {
  const SamplerKey key = operation.samplerKey;
  const bool filterable =
      !operation.format().isInteger() || key.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
  const bool hasMinLod = operation.imageKey.hasMinLod != 0;
  const bool picksLevel = operation.imageKey.mipmapped != 0 && (key.baseLevelOnly == 0 || hasMinLod);
  const bool picksFilter = filterable && key.minLinear != key.magLinear;
  LevelChoice choice;
  choice.linear = filterable && key.magLinear != 0;
  // The level of detail is not worked out where it can decide nothing, or is sure to be zero or less.
  const bool asksForBase = operation.op.lod == LodMode::Explicit && operation.operands[spirv::kLod].constant() == 0;
  if ((asksForBase && key.raisesLod == 0 && !hasMinLod) || (!picksLevel && !picksFilter && !isAnisotropic(operation)))
    return choice;

  const Lod wanted = lodOf(operation);
  const F32 lod = withMinLod(operation, wanted.lod);
  choice.taps = wanted.taps;
  choice.tapSpan = wanted.tapSpan;
  if (picksFilter) choice.linear = key.minLinear != 0 ? lod > 0.5F : !(lod > 0.5F);
  if (!picksLevel) return choice;

  const U32 steps = clampedLevel(operation, lod);
  const bool blends = filterable && key.mipLinear != 0;
  choice.level = blends ? steps >> kMipmapBits : nearestLevel(steps);
  if (blends) choice.nextLevelWeight = steps;
  if (operation.effort == Effort::OneTriangle && operation.op.lod <= LodMode::Bias && blendsExactly(operation) &&
      !isAnisotropic(operation)) {
    choice.steps = blends ? steps : choice.level << kMipmapBits;
  }
  return choice;
}

Texel buildLodQuery(const Operation& operation) {
  const F32 lod = lodOf(operation).lod;
  const U32 steps = clampedLevel(operation, lod);
  const F32 accessed = toFloat(I32(operation.samplerKey.mipLinear != 0 ? steps : nearestLevel(steps) << kMipmapBits));
  const Bool isNull = operation.fields().levels() == 0;
  return {select(isNull, U32(0), U32(accessed * (1 / kLevelSteps))),
          select(isNull, U32(0), U32(lod * (1 / kLevelSteps)))};
}

}  // namespace pumice::rast
