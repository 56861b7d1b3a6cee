#pragma once

#include <cstdint>

#include "util/settings.hpp"

namespace pumice::spirv {
struct Shader;
}

namespace pumice::rast {

/// How a compute shader's workgroups map to vectors and threads.
struct WorkgroupPlan {
  uint32_t invocations = 1;
  uint32_t subgroups = 1;
  /// How many workgroups, neighbours in x, share a vector.
  uint32_t packed = 1;
  /// Subgroups meet at barriers, so each is a fiber, and the kernel runs one workgroup at a time.
  bool usesFibers = false;
  /// How many workgroups, or packs of them, are worth handing to another thread.
  uint32_t grain = 1;

  /// Throws an Error if the shader exceeds a limit.
  static WorkgroupPlan of(const spirv::Shader& shader, const Settings& settings);
};

}  // namespace pumice::rast
