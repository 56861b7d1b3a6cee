// Wraps a compute shader in its loops over steps and their vectors, and gives it its built-in inputs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rasterizer/compute/workgroup_plan.hpp"
#include "rasterizer/kernels/resources.hpp"

namespace pumice::rast {

struct ComputeConstants {
  const Bindings* bindings;
  std::array<uint32_t, 3> workgroupCount;
  /// For strips: the global ids of the dispatch, along the main axis.
  uint32_t firstInvocation;
  uint32_t invocationCount;
  /// The thread's copy of the key's counters.
  std::byte* counters;
  uint32_t counterBytes;
};

/// Steps that follow one another along the main axis. A kernel with fibers runs only the first.
struct StepRow {
  std::byte* sharedMemory;
  std::array<uint32_t, 3> first;  ///< Along the main axis, along the other of x and y, and along z.
  uint32_t limit;
};

inline constexpr uint32_t kNoCounters = UINT32_MAX;

struct ComputeKey {
  ResourceKey resources;
  Tiling tiling;
  uint32_t counters = kNoCounters;  ///< The descriptor that the thread has a copy of: see private_counters.hpp.
};

/// Where the plan has no fibers, the kernel has those of `interleaving`. Twins take the vectors of a step in pairs.
ir::Function buildComputeKernel(const spirv::Shader& shader, const WorkgroupPlan& plan,
                                const ShaderResources& resources, ComputeKey key, Interleaving interleaving);

}  // namespace pumice::rast
