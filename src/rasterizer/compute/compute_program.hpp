// A dispatch from start to end: choose a kernel for it, cut it into steps, and share those between threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "rasterizer/compute/compute_kernel.hpp"
#include "rasterizer/compute/contention.hpp"
#include "rasterizer/compute/tuned_kernel.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/device/kernel_cache.hpp"
#include "rasterizer/device/pace.hpp"
#include "rasterizer/kernels/descriptors.hpp"
#include "rasterizer/kernels/resources.hpp"

namespace pumice::rast {

/// A compute shader, and the kernels that it has become for the dispatches, images and samplers that it has met.
class ComputeProgram {
 public:
  /// Throws an Error if the shader does not fit the layout.
  ComputeProgram(Device& device, std::shared_ptr<const spirv::Shader> shader, const PipelineLayout& layout);

  uint64_t invocationsOf(const Dispatch& dispatch) const;
  /// Runs the workgroups and waits for them. May be called from several threads at once.
  void dispatch(const Bindings& bindings, const Dispatch& dispatch) const;

  /// Compiles a kernel only to describe it. Its images are reached through calls, as their formats are not known.
  backend::KernelReport describe() const;

 private:
  struct Variant {
    Variant(const ComputeProgram& program, ComputeKey key);

    TunedKernel kernel;
    mutable Pace pace;  ///< For one step.
    mutable ContentionGuard contention;
  };

  std::unique_ptr<backend::Kernel> compile(ComputeKey key, Interleaving interleaving,
                                           backend::KernelReport* report) const;

  Device& device_;
  std::shared_ptr<const spirv::Shader> shader_;
  ShaderResources resources_;
  WorkgroupPlan plan_;
  std::optional<uint32_t> counterBuffer_;
  bool mayContend_;
  KernelCache<ComputeKey, Variant> variants_;
};

}  // namespace pumice::rast
