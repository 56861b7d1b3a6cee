#include "rasterizer/tiles/coverage_kernel.hpp"

#include <array>

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::I64;
using ir::U32;

/// A triangle is walked in regions of 4x4 blocks. One vector operation rejects the blocks that an edge misses.
constexpr int32_t kRegionSide = 4 * kBlockSide;
constexpr int32_t kFarFromEdge = 1 << 30;

/// Sixteen values, in one vector or two.
template <typename T>
using Sixteen = std::array<T, 2>;

/// An edge function in whole-pixel steps: a sample is inside where it is not negative. Positions have eight
/// fractional bits, but so do the samples' strides, so the low bits can be dropped without changing any sign.
struct Edge {
  I32 x;  ///< Of its start, from the triangle's origin.
  I32 y;
  I32 perX;
  I32 perY;
  I32 tieBreak;         ///< Zero for a top or left edge, else -1.
  I32 greatestInBlock;  ///< From the block's corner, as are the next.
  std::array<Sixteen<I32>, kMaxSamples> atSamples;
  Sixteen<I32> atBlocks;  ///< From the region's corner.
};

class CoverageBuilder {
 public:
  CoverageBuilder(ir::Builder& b, const CoverageKey& key)
      : b_(b),
        key_(key),
        parts_(kBlockPixels / b.lanes()),
        positions_(key.wholePixels ? 1 : key.samples),
        state_(Fields::constants(b)),
        work_(Fields::work(b)),
        heap_(work_.pointer(offsetof(CoverageWork, heap))),
        tileX_(work_.integer(offsetof(CoverageWork, tileX))),
        tileY_(work_.integer(offsetof(CoverageWork, tileY))),
        stampBytes_(b, work_.get(offsetof(CoverageWork, stampBytes))),
        samplesPassed_(b, 0) {}

  void build() {
    const ir::Variable<U32> next(b_, work_.get(offsetof(CoverageWork, entry)));
    loop(b_, [&](ir::Exit exit) {
      const Fields entry{b_, {heap_, next.get(), ir::kReadOnly}};
      exit.takeIf(entry.get(offsetof(BinEntry, draw)) != work_.get(offsetof(CoverageWork, draw)));
      walk(entry.get(offsetof(BinEntry, triangle)));
      next.set(next.get() + sizeof(BinEntry));
      exit.takeIf(next.get() == work_.get(offsetof(CoverageWork, entryLimit)));
      if (key_.queuesStamps) exit.takeIf(stampBytes_.get() > work_.get(offsetof(CoverageWork, stampLimit)));
    });
    work_.set(offsetof(CoverageWork, entry), next.get());
    work_.set(offsetof(CoverageWork, stampBytes), stampBytes_.get());
    work_.set(offsetof(CoverageWork, samplesPassed), samplesPassed_.get());
  }

 private:
  U32 lane(uint32_t part) const { return laneId(b_) + part * b_.lanes(); }
  I32 pixelInBlockX(uint32_t part) const { return I32(pixelX(lane(part))); }
  I32 pixelInBlockY(uint32_t part) const { return I32(pixelY(lane(part))); }
  I32 blockInRegionX(uint32_t part) const { return I32(lane(part) & 3) * kBlockSide; }
  I32 blockInRegionY(uint32_t part) const { return I32(lane(part) >> 2) * kBlockSide; }

  template <typename T>
  T pick(const Sixteen<T>& values, U32 index) const {
    return parts_ == 1 ? shuffle(values[0], index) : T::make(ir::Op::Shuffle2, {values[0], values[1], index});
  }

  TriangleFields triangle() const { return TriangleFields::in(b_, heap_, triangleOffset_); }

  /// Runs `body` for `first`, and then for each step up to `last`.
  void forSteps(I32 first, I32 last, FunctionRef<void(I32)> body) {
    const ir::Variable<I32> position(b_, first);
    loop(b_, [&](ir::Exit exit) {
      body(position.get());
      position.set(position.get() + kRegionSide);
      exit.takeIf(position.get() > last);
    });
  }

  void walk(U32 offset) {
    triangleOffset_ = offset;
    const auto bound = [&](size_t member) { return I32(ir::load<U32>(b_, triangle().address + member, 2)); };
    minX_ = max(bound(offsetof(Triangle, boxMin)), tileX_);
    minY_ = max(bound(offsetof(Triangle, boxMin) + 2), tileY_);
    maxX_ = min(bound(offsetof(Triangle, boxMax)), tileX_ + (kTileWidth - 1));
    maxY_ = min(bound(offsetof(Triangle, boxMax) + 2), tileY_ + (kTileHeight - 1));
    for (size_t i = 0; i < 3; ++i) setUpEdge(i);
    forSteps(minY_ & -kBlockSide, maxY_,
             [&](I32 y) { forSteps(minX_ & -kBlockSide, maxX_, [&](I32 x) { walkRegion(x, y); }); });
  }

  void setUpEdge(size_t index) {
    const auto corner = [&](size_t member, size_t i) {
      return i % 3 == 0 ? I32(0) : triangle().integer(member + 4 * (i - 1));
    };
    Edge& edge = edges_[index];
    edge.x = corner(offsetof(Triangle, cornerX), index);
    edge.y = corner(offsetof(Triangle, cornerY), index);
    edge.perX = edge.y - corner(offsetof(Triangle, cornerY), index + 1);
    edge.perY = corner(offsetof(Triangle, cornerX), index + 1) - edge.x;
    edge.tieBreak = (edge.perX + I32(U32(-edge.perY) >> 31) - 1) >> 31;
    const I32 rise = max(edge.perX, I32(0)) + max(edge.perY, I32(0));
    edge.greatestInBlock = positions_ == 1 ? rise * (kBlockSide - 1) : rise * kBlockSide + 1;

    Sixteen<I32> atPixels;
    for (uint32_t part = 0; part < parts_; ++part) {
      atPixels[part] = edge.perX * pixelInBlockX(part) + edge.perY * pixelInBlockY(part);
    }
    for (uint32_t part = 0; part < parts_; ++part) {
      edge.atBlocks[part] = pick(atPixels, pixelIndex(lane(part) & 3, lane(part) >> 2)) * kBlockSide;
    }
    edge.atSamples[0] = atPixels;
    if (positions_ == 1) return;

    // Lane n has the step from a pixel's corner to sample n, with the bits that the corner's value has dropped.
    constexpr uint32_t kFineBits = kSubPixelBits - kSampleLocationBits;
    const Fields position = state_.follow(offsetof(DrawState, samples)).indexed((laneId(b_) & (kMaxSamples - 1)) * 4);
    const I32 dropped =
        edge.tieBreak - edge.perX * (triangle().originX() + edge.x) - edge.perY * (triangle().originY() + edge.y);
    const I32 steps =
        (((dropped & (kSubPixels - 1)) >> kFineBits) + edge.perX * position.integer(offsetof(SamplePositions, x)) +
         edge.perY * position.integer(offsetof(SamplePositions, y))) >>
        kSampleLocationBits;
    for (uint32_t sample = 0; sample < positions_; ++sample) {
      for (uint32_t part = 0; part < parts_; ++part)
        edge.atSamples[sample][part] = atPixels[part] + shuffle(steps, sample);
    }
  }

  /// At the centre of the pixel, or with several positions at its corner.
  I32 evaluate(const Edge& edge, I32 x, I32 y) const {
    const int32_t within = positions_ == 1 ? kSubPixels / 2 : 0;
    const I32 distanceX = x * kSubPixels + within - triangle().originX() - edge.x;
    const I32 distanceY = y * kSubPixels + within - triangle().originY() - edge.y;
    const I64 value = widen(edge.perX) * widen(distanceX) + widen(edge.perY) * widen(distanceY) + widen(edge.tieBreak);
    return I32(low32(ir::U64(clamp(value >> kSubPixelBits, I64(-kFarFromEdge), I64(kFarFromEdge)))));
  }

  void walkRegion(I32 x, I32 y) {
    std::array<Sixteen<I32>, 3> atCorners;
    U32 candidates;
    for (uint32_t part = 0; part < parts_; ++part) {
      I32 outside = ((maxX_ - x) - blockInRegionX(part)) | ((maxY_ - y) - blockInRegionY(part));
      for (size_t i = 0; i < 3; ++i) {
        atCorners[i][part] = edges_[i].atBlocks[part] + evaluate(edges_[i], x, y);
        outside |= atCorners[i][part] + edges_[i].greatestInBlock;
      }
      candidates |= ballot(b_, outside >= 0) << part * b_.lanes();
    }
    const ScreenOffset toRegion = triangle().toCentre(x, y);
    const U32 firstPixel = U32(y - tileY_) * kTileWidth + U32(x - tileX_) * kBlockSide;

    const ir::Variable<U32> left(b_, candidates);
    loop(b_, [&](ir::Exit exit) {
      exit.takeIf(left.get() == 0);
      const U32 index = countTrailingZeros(left.get());
      left.set(left.get() & (left.get() - 1));
      const Sixteen<F32> blockX{toFloat(blockInRegionX(0) * kSubPixels), toFloat(blockInRegionX(1) * kSubPixels)};
      const Sixteen<F32> blockY{toFloat(blockInRegionY(0) * kSubPixels), toFloat(blockInRegionY(1) * kSubPixels)};
      coverBlock({pick(atCorners[0], index), pick(atCorners[1], index), pick(atCorners[2], index)},
                 firstPixel + (index & 3) * kBlockPixels + (index & 12) * kTileWidth,
                 toRegion + ScreenOffset{pick(blockX, index), pick(blockY, index)});
    });
  }

  /// Negative in the pixels that the scissor cuts off.
  Sixteen<I32> outsideBox(U32 firstPixel) {
    const Sixteen<ir::Variable<I32>> outside{{{b_, 0}, {b_, 0}}};
    rarely((triangle().flags() & kScissored) != 0, [&] {
      for (uint32_t part = 0; part < parts_; ++part) {
        const I32 x = tileX_ + I32(pixelX(firstPixel)) + pixelInBlockX(part);
        const I32 y = tileY_ + I32(pixelY(firstPixel)) + pixelInBlockY(part);
        outside[part].set((x - minX_) | (maxX_ - x) | (y - minY_) | (maxY_ - y));
      }
    });
    return {outside[0].get(), outside[1].get()};
  }

  void coverBlock(const std::array<I32, 3>& atCorner, U32 firstPixel, const ScreenOffset& toBlock) {
    const Sixteen<I32> scissored = outsideBox(firstPixel);
    std::array<U32, kMaxSamples> masks;
    for (uint32_t part = 0; part < parts_; ++part) {
      const TilePixels pixels{b_, work_.pointer(offsetof(CoverageWork, planes)), firstPixel + lane(part), false};
      const F32 depth = triangle().depthAt(
          toBlock + ScreenOffset{toFloat(pixelInBlockX(part) * kSubPixels), toFloat(pixelInBlockY(part) * kSubPixels)});
      for (uint32_t sample = 0; sample < key_.samples; ++sample) {
        if ((key_.sampleMask >> sample & 1) == 0) continue;
        I32 outside = scissored[part];
        for (size_t i = 0; i < 3; ++i) outside |= atCorner[i] + edges_[i].atSamples[sample % positions_][part];
        const F32 sampleDepth =
            key_.samples == 1 ? depth : depth + triangle().depthChange(sampleOffset(state_, sample));
        const Bool passes = testDepthAndStencil(key_.tests, key_.samples, state_, triangle(), pixels,
                                                {sample, outside >= 0, sampleDepth});
        masks[sample] |= ballot(b_, passes) << part * b_.lanes();
      }
    }
    if (key_.tests.countsSamples) {
      for (const U32& mask : masks) samplesPassed_.set(samplesPassed_.get() + popCount(mask));
    }
    if (key_.queuesStamps) queue(firstPixel, masks);
  }

  /// An empty stamp is written too, and then overwritten: a branch here could not be predicted.
  void queue(U32 firstPixel, const std::array<U32, kMaxSamples>& masks) {
    const StampLayout layout = StampLayout::of(key_.samples);
    const Fields stamp = work_.follow(offsetof(CoverageWork, stamps)).at(stampBytes_.get());
    stamp.set(0, triangleOffset_);
    U32 any = masks[0];
    if (key_.samples == 1) {
      stamp.set(StampLayout::kPixelOffset, firstPixel | masks[0] << 16);
    } else {
      stamp.set(StampLayout::kPixelOffset, firstPixel);
      for (uint32_t i = 0; layout.maskOffset + 2 * i < layout.bytes; i += 2) {
        const U32 pair = masks[i] | masks[i + 1] << 16;
        stamp.set(layout.maskOffset + 2 * i, pair);
        any = i == 0 ? pair : any | pair;
      }
    }
    stampBytes_.set(stampBytes_.get() + min(any, U32(1)) * layout.bytes);
  }

  ir::Builder& b_;
  const CoverageKey& key_;
  uint32_t parts_;
  uint32_t positions_;  ///< At which a pixel's coverage is sampled.
  Fields state_;
  Fields work_;
  ir::Pointer heap_;
  I32 tileX_;
  I32 tileY_;
  ir::Variable<U32> stampBytes_;
  ir::Variable<U32> samplesPassed_;

  U32 triangleOffset_;
  I32 minX_;
  I32 minY_;
  I32 maxX_;
  I32 maxY_;
  std::array<Edge, 3> edges_;
};

}  // namespace

ir::Function buildCoverageKernel(const CoverageKey& key, uint32_t lanes) {
  ir::Builder b(lanes);
  CoverageBuilder(b, key).build();
  return b.finish();
}

}  // namespace pumice::rast
