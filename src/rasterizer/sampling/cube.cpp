#include "rasterizer/sampling/cube.hpp"

#include "rasterizer/formats/packed_math.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;

constexpr uint32_t kSignBit = 1U << 31;

// A direction is named by the face that it points at: +X, -X, +Y, -Y, +Z, -Z.
constexpr std::array<uint32_t, kCubeFaces> kRightOfFace{5, 4, 0, 0, 0, 1};
constexpr std::array<uint32_t, kCubeFaces> kDownOfFace{3, 3, 4, 5, 3, 3};

enum Crossing : uint32_t { kFaceMask = 7, kEntersColumn = 8, kEntersLast = 16, kReversed = 32 };

/// For each face, a Crossing in each byte: over its left, right, top and bottom edge.
constexpr auto kCrossings = [] {
  std::array<uint32_t, 8> table{};
  for (uint32_t face = 0; face < kCubeFaces; ++face) {
    for (uint32_t edge = 0; edge < 4; ++edge) {
      // The left and top edges lead the opposite way, and opposite faces differ in bit 0: right of +Z is 0, left is 1.
      const uint32_t next = (edge < 2 ? kRightOfFace : kDownOfFace)[face] ^ (~edge & 1);
      const uint32_t along = (edge < 2 ? kDownOfFace : kRightOfFace)[face];
      const bool column = kRightOfFace[next] / 2 == face / 2;
      uint32_t crossing = next;
      if (column) crossing |= kEntersColumn;
      if ((column ? kRightOfFace : kDownOfFace)[next] == face) crossing |= kEntersLast;
      if ((column ? kDownOfFace : kRightOfFace)[next] != along) crossing |= kReversed;
      table[face] |= crossing << (8 * edge);
    }
  }
  return table;
}();

}  // namespace

CubeFace::CubeFace(const Vector& direction)
    : alongZ_(abs(direction[2]) >= max(abs(direction[0]), abs(direction[1]))),
      yOverX_(abs(direction[1]) >= abs(direction[0])),
      sign_(U32(select(alongZ_, direction[2], select(yOverX_, direction[1], direction[0]))) & kSignBit),
      projected_(inFaceBasis(direction)),
      inverseDistance_(1.0F / projected_[2]) {}

Vector CubeFace::inFaceBasis(const Vector& v) const {
  const auto mirrored = [&](F32 x) { return F32(U32(x) ^ sign_); };
  return {select(alongZ_, mirrored(v[0]), select(yOverX_, v[0], mirrored(-v[2]))),
          select(yOverX_ & !alongZ_, mirrored(v[2]), -v[1]),
          mirrored(select(alongZ_, v[2], select(yOverX_, v[1], v[0])))};
}

/// Twice the axis, plus the sign bit: -Y is 2 | 1.
U32 CubeFace::index() const { return select(alongZ_, U32(4), select(yOverX_, U32(2), U32(0))) | sign_ >> 31; }

Vector CubeFace::coordinates() const {
  const F32 scale = inverseDistance_ * 0.5F;
  return {fma(projected_[0], scale, 0.5F), fma(projected_[1], scale, 0.5F), 0};
}

Vector CubeFace::gradient(const Vector& change) const {
  const Vector d = inFaceBasis(change);
  const F32 shrinking = -(d[2] * inverseDistance_);
  const F32 scale = inverseDistance_ * 0.5F;
  return {fma(projected_[0], shrinking, d[0]) * scale, fma(projected_[1], shrinking, d[1]) * scale, 0};
}

TexelPosition acrossCubeEdge(ir::Builder& b, I32 x, I32 y, U32 face, U32 size) {
  const U32 last = size - 1;
  const Bool leavesSideways = U32(x) > last;
  const Bool leaves = leavesSideways | (U32(y) > last);
  const U32 edgeShift = select(leavesSideways, select(x < 0, U32(0), U32(8)), select(y < 0, U32(16), U32(24)));
  const U32 crossing = lookUp(b, kCrossings, face) >> edgeShift;
  const auto has = [&](Crossing flag) { return (crossing & flag) != 0; };

  const U32 position = U32(clamp(select(leavesSideways, y, x), 0, I32(last)));
  const U32 along = select(has(kReversed), last - position, position);
  const U32 entered = select(has(kEntersLast), last, 0);
  return {select(leaves, select(has(kEntersColumn), entered, along), U32(x)),
          select(leaves, select(has(kEntersColumn), along, entered), U32(y)),
          select(leaves, crossing & kFaceMask, face)};
}

}  // namespace pumice::rast
