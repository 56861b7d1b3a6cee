// What the stages with workgroups have in common: the ids of their invocations, and their shared memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "compiler/ir/values.hpp"
#include "compiler/spirv/shader.hpp"

namespace pumice::rast {

/// Each is written where possible as a uniform plus a function of the lane alone, so that addresses which follow
/// from it need no gathers.
struct InvocationIds {
  std::array<ir::U32, 3> global;
  std::array<ir::U32, 3> workgroup;
  std::array<ir::U32, 3> local;
  ir::U32 localIndex;
  ir::U32 subgroup;
  ir::Bool exists = true;

  /// The value of a built-in input, other than the number of workgroups.
  ir::U32 input(uint32_t slot) const;
};

InvocationIds idsInWorkgroup(ir::Builder& b, const spirv::Interface& shader, const std::array<ir::U32, 3>& workgroup,
                             ir::U32 subgroup);

/// A thread runs one workgroup at a time, so its shared memory stays in its own cache.
std::byte* sharedMemoryOfThread();

}  // namespace pumice::rast
