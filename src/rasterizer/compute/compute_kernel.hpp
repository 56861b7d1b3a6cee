// Wraps a compute shader in its loops over workgroups and subgroups, and gives it its built-in inputs.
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
};

/// Workgroups that are neighbours in x. A kernel with fibers runs only the first.
struct WorkgroupRow {
  std::byte* sharedMemory;
  std::array<uint32_t, 3> first;
  uint32_t limitX;
};

ir::Function buildComputeKernel(const spirv::Shader& shader, const WorkgroupPlan& plan,
                                const ShaderResources& resources, ResourceKey key, uint32_t lanes);

}  // namespace pumice::rast
