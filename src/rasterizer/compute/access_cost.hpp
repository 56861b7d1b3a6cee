// Estimates what a compute shader costs when a vector's lanes are neighbours along one axis of the dispatch. It only
// guides a choice between equally right kernels, so it is quick rather than exact.
#pragma once

#include <cstdint>

namespace pumice::spirv {
struct Shader;
}

namespace pumice::rast {

/// In instructions, for one vector.
struct AccessCost {
  double arithmetic = 0;
  double memory = 0;
  double scatteredMemory = 0;  ///< What `memory` would be if no access had a pattern.
  bool hasLoops = false;
  bool hasDivergentLoops = false;
};

AccessCost estimateAccessCost(const spirv::Shader& shader, uint32_t axis);

}  // namespace pumice::rast
