#include "rasterizer/sampling/footprint.hpp"

#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/sampling/cube.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;

constexpr float kSubTexels = 1 << kSubTexelBits;
/// Beyond any image, and safe to convert to an integer.
constexpr float kFarAway = 1 << 30;

bool isPeriodic(VkSamplerAddressMode mode) {
  return mode == VK_SAMPLER_ADDRESS_MODE_REPEAT || mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
}

/// Brings the coordinate into the first period, so that its texels lie at most one outside of it.
F32 reduce(F32 coordinate, VkSamplerAddressMode mode) {
  if (mode == VK_SAMPLER_ADDRESS_MODE_REPEAT) return coordinate - floor(coordinate);
  if (mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT) return fma(floor(coordinate * 0.5F), -2, coordinate);
  return coordinate;
}

bool clampsAtOnce(const AxisInput& input) {
  return input.mode == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE && input.offset.constant() == 0;
}

I32 nearestTexel(const AxisInput& input, F32 coordinate, F32 scale) {
  const F32 position = coordinate * scale;
  if (isPeriodic(input.mode)) return truncateToInt(position);
  return truncateToInt(min(clampsAtOnce(input) ? position : floor(max(position, -kFarAway)), kFarAway));
}

I32 addOffset(const AxisInput& input, I32 texel) {
  if (input.offset.constant() == 0) return texel;
  const I32 moved = texel + input.offset;
  if (!isPeriodic(input.mode)) return moved;
  const I32 period = I32(input.mode == VK_SAMPLER_ADDRESS_MODE_REPEAT ? input.size : input.size + input.size);
  return moved - truncateToInt(floor((toFloat(moved) + 0.5F) / toFloat(period))) * period;
}

/// ~n is -1 - n, so -1 gives 0 and -2 gives 1, and other texels stay as they are.
I32 mirrorAtZero(I32 texel) { return max(texel, ~texel); }

/// Always within the image, whatever the texel. The periodic modes expect one that `reduce` has brought near.
U32 wrap(I32 texel, U32 size, VkSamplerAddressMode mode) {
  const U32 last = size - 1;
  switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return min(U32(texel), last);
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT:
      return min(U32(mirrorAtZero(min(texel, I32(last + size) - texel))), last);
    case VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE: return min(U32(mirrorAtZero(texel)), last);
    default: return U32(clamp(texel, 0, I32(last)));
  }
}

/// Clamps the position rather than each of its texels. A border takes over within one texel of where it is clamped.
Axis clampedLinearAxis(const AxisInput& input, F32 scale) {
  const F32 position =
      fma(input.coordinate, scale * kSubTexels, fma(toFloat(input.offset), kSubTexels, -kSubTexels / 2));
  Axis axis;
  axis.adjacent = true;
  const F32 clamped = clamp(position, 0, fma(toFloat(I32(input.size)), kSubTexels, -kSubTexels));
  if (input.mode == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER) {
    axis.coverage = max(fma(roundEven(abs(position - clamped)), -1 / kSubTexels, 1), 0);
  }
  axis.weight = U32(roundToInt(clamped));
  axis.texels[0] = axis.weight >> kSubTexelBits;
  axis.texels[1] = axis.texels[0] + 1;
  return axis;
}

/// The two texels of a row from one load. That is exact where they are the same or adjacent after wrapping, as in every
/// mode but at two places, which `fetchQuad` loads anew: where a repeating image wraps, and across a cube's edge.
std::array<PackedTexel, 2> loadRow(const TexelSource& source, const Level& level, const Footprint& at, uint32_t row) {
  const Axis& x = at.x;
  const bool mayRunBackwards =
      x.mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT || x.mode == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE;
  const U32 left = mayRunBackwards ? min(x.texels[0], x.texels[1]) : x.texels[0];
  const uint32_t rowsDown = at.y.adjacent ? row : 0;
  const std::array<PackedTexel, 2> pair =
      source.loadPair(level, {left, at.y.texels[row - rowsDown], at.slice}, rowsDown);
  if (x.adjacent || x.mode == VK_SAMPLER_ADDRESS_MODE_REPEAT || at.seamlessFace) return pair;
  return {mayRunBackwards ? select(x.texels[0] == left, pair[0], pair[1]) : pair[0],
          select(x.texels[1] == left, pair[0], pair[1])};
}

void loadWrappedColumn(const TexelSource& source, const Level& level, const Footprint& at, Quad& quad) {
  ir::Builder& b = source.builder();
  const uint32_t words = wordsOf(source.format());
  const TexelVariable top(b, quad[1].words, words);
  const TexelVariable bottom(b, quad[3].words, words);
  const Bool wraps = at.x.texels[0] == level.width - 1;
  rarely(anyMay(isActive(b) & wraps), [&] {
    top.set(select(wraps, source.load(level, {0, at.y.texels[0], at.slice}), quad[1]).words);
    bottom.set(select(wraps, source.load(level, {0, at.y.texels[1], at.slice}), quad[3]).words);
  });
  quad[1].words = top.get();
  quad[3].words = bottom.get();
}

/// Loads the quad anew if it leaves its face in any lane. One texel a round keeps the code small.
void loadAcrossCubeEdges(const TexelSource& source, const Level& level, const Footprint& at, U32 face, Quad& quad) {
  ir::Builder& b = source.builder();
  const uint32_t words = wordsOf(source.format());
  const std::array<TexelVariable, 4> texels{
      {{b, quad[0].words, words}, {b, quad[1].words, words}, {b, quad[2].words, words}, {b, quad[3].words, words}}};
  const Bool leaves = max(U32(at.x.unwrapped), U32(at.y.unwrapped)) >= level.width - 1;
  rarely(anyMay(isActive(b) & leaves), [&] {
    repeat(b, 0, 1, [&](U32 corner) {
      TexelPosition position =
          acrossCubeEdge(b, at.x.unwrapped + I32(corner & 1), at.y.unwrapped + I32(corner >> 1), face, level.width);
      position.slice += at.slice - face;
      for (uint32_t i = 0; i < 3; ++i) texels[i].set(texels[i + 1].get());
      texels[3].set(source.load(level, position).words);
      return corner < 3;
    });
  });
  for (uint32_t i = 0; i < 4; ++i) quad[i].words = texels[i].get();
}

}  // namespace

Axis addressAxis(const AxisInput& input, Bool linear) {
  const F32 coordinate = reduce(input.coordinate, input.mode);
  const F32 scale = input.unnormalized ? F32(1) : toFloat(I32(input.size));
  const bool clamps =
      input.mode == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE || input.mode == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
  if (input.mayPassEdge && clamps && linear.constant() == 1) {
    return clampedLinearAxis(input, scale);
  }
  Axis axis;
  axis.mode = input.mode;
  if (linear.constant() == 0) {
    axis.unwrapped = nearestTexel(input, coordinate, scale);
  } else {
    const F32 position = fma(coordinate * kSubTexels, scale, -kSubTexels / 2);
    const I32 fixed = roundToInt(isPeriodic(input.mode) ? position : min(position, kFarAway));
    axis.unwrapped = fixed >> kSubTexelBits;
    axis.weight = U32(fixed);
    if (!linear.constant()) {
      const I32 nearest = nearestTexel(input, coordinate, scale);
      // The nearest texel of a cube never lies on another face.
      axis.unwrapped =
          select(linear, axis.unwrapped, clampsAtOnce(input) ? min(nearest, I32(input.size) - 1) : nearest);
      axis.weight = select(linear, axis.weight, 0);
    }
  }
  axis.unwrapped = addOffset(input, axis.unwrapped);

  axis.texels[0] = wrap(axis.unwrapped, input.size, input.mode);
  axis.texels[1] = input.mode == VK_SAMPLER_ADDRESS_MODE_REPEAT
                       ? select(axis.texels[0] == input.size - 1, U32(0), axis.texels[0] + 1)
                       : wrap(axis.unwrapped + 1, input.size, input.mode);
  if (input.mode == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER) {
    axis.isBorder = {U32(axis.unwrapped) >= input.size, U32(axis.unwrapped + 1) >= input.size};
  }
  return axis;
}

PackedTexel fetchNearest(const TexelSource& source, const Level& level, const Footprint& at,
                         const PackedTexel& border) {
  const PackedTexel texel = source.load(level, {at.x.texels[0], at.y.texels[0], at.slice});
  return select(at.x.isBorder[0] | at.y.isBorder[0] | at.sliceIsBorder, border, texel);
}

Quad fetchQuad(const TexelSource& source, const Level& level, const Footprint& at, const PackedTexel& border) {
  Quad quad;
  if (source.loadsPairs()) {
    const std::array<PackedTexel, 2> top = loadRow(source, level, at, 0);
    const std::array<PackedTexel, 2> bottom = loadRow(source, level, at, 1);
    quad = {top[0], top[1], bottom[0], bottom[1]};
    if (at.x.mode == VK_SAMPLER_ADDRESS_MODE_REPEAT) loadWrappedColumn(source, level, at, quad);
  } else {
    std::array<TexelPosition, 4> positions;
    for (uint32_t i = 0; i < 4; ++i) positions[i] = {at.x.texels[i % 2], at.y.texels[i / 2], at.slice};
    source.load(level, positions, quad);
  }
  if (at.seamlessFace) loadAcrossCubeEdges(source, level, at, *at.seamlessFace, quad);
  for (uint32_t i = 0; i < 4; ++i) {
    quad[i] = select(at.x.isBorder[i % 2] | at.y.isBorder[i / 2] | at.sliceIsBorder, border, quad[i]);
  }
  return quad;
}

}  // namespace pumice::rast
