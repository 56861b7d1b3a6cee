#include "rasterizer/geometry/setup_kernel.hpp"

#include <array>
#include <bit>

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;

struct BiasValues {
  U32 floatDepth;
  F32 constant;
  F32 slope;
  F32 low;
  F32 high;

  F32 apply(F32 perX, F32 perY, F32 greatestDepth) const {
    const F32 step = select(floatDepth != 0, F32(U32(greatestDepth) & 0x7f800000) * 0x1p-23F, F32(1.0F));
    return clamp(fma(max(abs(perX), abs(perY)), slope, step * constant), low, high);
  }
};

/// a * d - b * c with the right sign, and zero only if it is (Kahan's algorithm).
F32 determinant(F32 a, F32 b, F32 c, F32 d) {
  const F32 rounded = b * c;
  return fma(a, d, -rounded) - fma(b, c, -rounded);
}

struct Corner {
  U32 varyings;
  I32 x;
  I32 y;
  U32 outcode;
  U32 distances;
  F32 depth;
  F32 inverseW;
};

class SetupBuilder {
 public:
  explicit SetupBuilder(ir::Builder& b) : b_(b), state_(Fields::constants(b)), work_(Fields::work(b)) {}

  void build() {
    const ir::Variable<U32> written(b_, 0);
    const U32 limit = work_.get(offsetof(SetupWork, limit));
    forRange(b_, work_.get(offsetof(SetupWork, first)), limit, b_.lanes(), [&](U32 first) {
      const U32 primitive = first + laneId(b_);
      loadCorners(primitive);
      const Bool kept = (primitive < limit) & survives();
      const U32 keptBits = ballot(b_, kept);
      const U32 place = written.get() + popCount(keptBits & ((U32(1) << laneId(b_)) - 1));
      when(kept, [&] { store(work_.follow(offsetof(SetupWork, triangles)).at(place * sizeof(Triangle)), primitive); });
      written.set(written.get() + popCount(keptBits));
    });
    work_.set(offsetof(SetupWork, written), written.get());
  }

 private:
  Bool flag(size_t offset) const { return state_.get(offset) != 0; }

  /// Turns each triangle so that its provoking vertex comes first.
  void loadCorners(U32 primitive) {
    const Fields listed = work_.follow(offsetof(SetupWork, corners)).indexed(primitive * 12);
    const Bool provokingLast = flag(offsetof(DrawState, provokingLast));
    for (size_t i = 0; i < 3; ++i) {
      const U32 index = select(provokingLast, listed.get((i + 2) % 3 * 4), listed.get(i * 4));
      const Fields vertex = work_.follow(offsetof(SetupWork, vertices)).indexed(index * sizeof(ScreenVertex));
      const I32 x = vertex.integer(offsetof(ScreenVertex, x));
      const I32 y = vertex.integer(offsetof(ScreenVertex, y));
      corners_[i] = {work_.get(offsetof(SetupWork, varyings)) + index * work_.get(offsetof(SetupWork, varyingStride)),
                     x >> kOutcodeBits,
                     y >> kOutcodeBits,
                     U32(x),
                     U32(y),
                     vertex.real(offsetof(ScreenVertex, depth)),
                     vertex.real(offsetof(ScreenVertex, inverseW))};
    }
  }

  Bool survives() {
    const auto& [a, b, c] = corners_;
    const U32 allOutside =
        (a.outcode & b.outcode & c.outcode & kOutsideVolume) | (a.distances & b.distances & c.distances & kOutcodeByte);
    mustClip_ = ((a.outcode | b.outcode | c.outcode) & kMustClip) != 0;

    edgeX_ = {b.x - a.x, c.x - a.x};
    edgeY_ = {b.y - a.y, c.y - a.y};
    area_ = determinant(toFloat(edgeX_[0]), toFloat(edgeX_[1]), toFloat(edgeY_[0]), toFloat(edgeY_[1]));
    const Bool faces = ((area_ > 0.0F) & flag(offsetof(DrawState, drawsPositive))) |
                       ((area_ < 0.0F) & flag(offsetof(DrawState, drawsNegative)));
    scissored_ = flag(offsetof(DrawState, conservativeReach));
    compact_ = true;
    const Bool inBox = boundAxis(0, a.x, b.x, c.x) & boundAxis(1, a.y, b.y, c.y);
    compact_ &= (!scissored_) & flag(offsetof(DrawState, compactTriangles));
    return (allOutside == 0) & (mustClip_ | (faces & inBox));
  }

  /// Finds the pixels along one axis that may have a sample in the triangle, and whether there are any.
  Bool boundAxis(size_t axis, I32 a, I32 b, I32 c) {
    const I32 margin = state_.integer(offsetof(DrawState, sampleMargin));
    const I32 least = min(min(a, b), c);
    const I32 greatest = max(max(a, b), c);
    compact_ &= greatest - least < kCompactExtent;
    const I32 low = (least + (margin - 1)) >> kSubPixelBits;
    const I32 high = (greatest - (margin + 1)) >> kSubPixelBits;
    const Fields scissor = state_.at(offsetof(DrawState, setupScissor) + 4 * axis);
    boxMin_[axis] = max(low, scissor.integer(offsetof(PixelBox, minX)));
    boxMax_[axis] = min(high, scissor.integer(offsetof(PixelBox, maxX)));
    scissored_ |= (boxMin_[axis] != low) | (boxMax_[axis] != high);
    return boxMin_[axis] <= boxMax_[axis];
  }

  F32 biased(F32 depth, F32 perX, F32 perY) const {
    const Fields bias = state_.at(offsetof(DrawState, bias));
    const BiasValues values{bias.get(offsetof(DepthBias, floatDepth)), bias.real(offsetof(DepthBias, constant)),
                            bias.real(offsetof(DepthBias, slope)), bias.real(offsetof(DepthBias, low)),
                            bias.real(offsetof(DepthBias, high))};
    const F32 greatest = max(max(abs(corners_[0].depth), abs(corners_[1].depth)), abs(corners_[2].depth));
    return select(bias.get(offsetof(DepthBias, enabled)) != 0, depth + values.apply(perX, perY, greatest), depth);
  }

  U32 flags() const {
    const Bool front = !((area_ > 0.0F) ^ flag(offsetof(DrawState, positiveIsFront)));
    return select(front, U32(kFrontFacing), U32(0)) | select(scissored_, U32(kScissored), U32(0)) |
           select(mustClip_, U32(kNeedsClipping), U32(0)) | select(compact_, U32(kCompact), U32(0));
  }

  /// The words of the TriangleCorners, or of the CompactEdges.
  std::array<I32, 4> outline() const {
    const Bool positive = area_ > 0.0F;
    const std::array x{select(positive, edgeX_[0], edgeX_[1]), select(positive, edgeX_[1], edgeX_[0])};
    const std::array y{select(positive, edgeY_[0], edgeY_[1]), select(positive, edgeY_[1], edgeY_[0])};
    const I32 first = pairOf(-y[0], x[0]);
    const I32 area = I32::make(ir::Op::Dot16, {first, pairOf(x[1], y[1])});
    return {select(compact_, first, x[0]), select(compact_, pairOf(y[1], -x[1]), x[1]),
            select(compact_, area + tieBreak(y[0] - y[1], x[1] - x[0]), y[0]),
            select(compact_, pairOf(~tieBreak(-y[0], x[0]), ~tieBreak(y[1], -x[1])), y[1])};
  }

  void store(const Fields& record, U32 primitive) const {
    const Corner& a = corners_[0];
    const F32 inverseArea = 1.0F / area_;
    // The gradients of the second and third barycentric coordinates.
    const std::array perX{toFloat(edgeY_[1]) * inverseArea, toFloat(-edgeY_[0]) * inverseArea};
    const std::array perY{toFloat(-edgeX_[1]) * inverseArea, toFloat(edgeX_[0]) * inverseArea};
    const auto gradient = [&](const std::array<F32, 2>& per, F32 Corner::*value) {
      return fma(per[0], corners_[1].*value - a.*value, per[1] * (corners_[2].*value - a.*value));
    };
    const F32 depthPerX = gradient(perX, &Corner::depth);
    const F32 depthPerY = gradient(perY, &Corner::depth);
    const std::array<I32, 4> shape = outline();

    // In the order of the members of Triangle, and all computed before the first is stored.
    const std::array<ir::Operand, sizeof(Triangle) / 4> words{
        U32(a.x) << kFlagBits | flags(),
        a.y,
        biased(a.depth, depthPerX, depthPerY),
        primitive,
        shape[0],
        shape[1],
        shape[2],
        shape[3],
        boxMin_[0] | boxMin_[1] << 16,
        boxMax_[0] | boxMax_[1] << 16,
        depthPerX,
        depthPerY,
        gradient(perX, &Corner::inverseW),
        gradient(perY, &Corner::inverseW),
        a.inverseW,
        a.varyings,
        perX[0] * corners_[1].inverseW,
        perY[0] * corners_[1].inverseW,
        F32(0.0F),
        corners_[1].varyings,
        perX[1] * corners_[2].inverseW,
        perY[1] * corners_[2].inverseW,
        F32(0.0F),
        corners_[2].varyings,
    };
    for (size_t i = 0; i < words.size(); ++i) record.set(4 * i, words[i]);
  }

  ir::Builder& b_;
  Fields state_;
  Fields work_;
  std::array<Corner, 3> corners_;
  std::array<I32, 2> edgeX_;
  std::array<I32, 2> edgeY_;
  std::array<I32, 2> boxMin_;
  std::array<I32, 2> boxMax_;
  F32 area_;
  Bool mustClip_;
  Bool scissored_;
  Bool compact_;
};

}  // namespace

ir::Function buildSetupKernel(uint32_t lanes) {
  ir::Builder b(lanes);
  SetupBuilder(b).build();
  return b.finish();
}

float depthBiasOf(const DepthBias& bias, float perX, float perY, float greatestDepth) {
  if (bias.enabled == 0) return 0;
  const BiasValues values{bias.floatDepth, bias.constant, bias.slope, bias.low, bias.high};
  return std::bit_cast<float>(static_cast<uint32_t>(values.apply(perX, perY, greatestDepth).payload));
}

}  // namespace pumice::rast
