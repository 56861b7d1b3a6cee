#include "rasterizer/tiles/barycentrics.hpp"

namespace pumice::rast {

using ir::F32;
using ir::U32;

F32 barycentricWeight(const Interpolator& interpolator, VertexOrder order, uint32_t slot, const Barycentrics& at) {
  const uint32_t vertex = (slot - spirv::slot::kBarycentric) % 3;
  if (vertex >= order.count) return 0;
  // Points and lines keep other things in the planes that they have no vertex for.
  std::array<F32, 3> weights{1};
  for (uint32_t place = 1; place < order.count; ++place) {
    weights[place] = interpolator.weight(place, at, slot < spirv::slot::kLinearBarycentric);
    weights[0] -= weights[place];
  }
  return weights[order.placeOf(vertex)];
}

U32 valueAtVertex(const Interpolator& interpolator, VertexOrder order, uint32_t slot, U32 vertex) {
  const auto at = [&](uint32_t known) { return interpolator.vertexWord(order.placeOf(known), slot); };
  return select(vertex == 0, at(0), select(vertex == 1, at(1), at(2)));
}

}  // namespace pumice::rast
