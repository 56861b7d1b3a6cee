// The geometry of cube maps: from a direction to a face, and from one face across its edge to the next.
#pragma once

#include <array>

#include "rasterizer/sampling/texel_source.hpp"

namespace pumice::rast {

using Vector = std::array<ir::F32, 3>;

inline constexpr uint32_t kCubeFaces = 6;

class CubeFace {
 public:
  explicit CubeFace(const Vector& direction);

  ir::U32 index() const;
  /// From 0 to 1 across the face.
  Vector coordinates() const;
  /// How the coordinates change with a change of the direction.
  Vector gradient(const Vector& change) const;

 private:
  /// Along the face's two axes, and outwards.
  Vector inFaceBasis(const Vector& v) const;

  ir::Bool alongZ_;
  ir::Bool yOverX_;
  ir::U32 sign_;
  Vector projected_;
  ir::F32 inverseDistance_;
};

/// The texel for one that may lie just outside its face, with the new face as its slice. Past a corner it is one of
/// the three texels that meet there.
TexelPosition acrossCubeEdge(ir::Builder& b, ir::I32 x, ir::I32 y, ir::U32 face, ir::U32 size);

}  // namespace pumice::rast
