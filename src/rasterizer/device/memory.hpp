// Memory that kernels may read, which must be padded since they read whole vectors past its ends.
#pragma once

#include <cstddef>

#include "compiler/ir/function.hpp"
#include "util/aligned_memory.hpp"
#include "util/arena.hpp"

namespace pumice::rast {

/// Memory that kernels may read in vectors.
inline AlignedMemory allocateForKernels(size_t bytes, size_t alignment = 64) {
  return {bytes, alignment, ir::kOverread};
}

/// An arena of such memory.
class KernelArena : public Arena {
 public:
  KernelArena() : Arena(ir::kOverread) {}
};

}  // namespace pumice::rast
