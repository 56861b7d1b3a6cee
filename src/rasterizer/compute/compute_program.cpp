#include "rasterizer/compute/compute_program.hpp"

#include <algorithm>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/compute/compute_kernel.hpp"
#include "rasterizer/device/memory.hpp"
#include "util/bits.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

/// A thread runs one workgroup at a time, so its shared memory stays in its own cache.
std::byte* sharedMemoryOfThread() {
  thread_local const AlignedMemory kWindow(spirv::kMaxSharedBytes, 4096, ir::kSharedWindow + ir::kOverread);
  return kWindow.data();
}

/// A dispatch as a list of steps in row-major order. A step is one workgroup, or one pack of them.
class Steps {
 public:
  Steps(const Dispatch& dispatch, const WorkgroupPlan& plan)
      : dispatch_(dispatch), plan_(plan), perRow_(divideRoundingUp(uint64_t{dispatch.count[0]}, plan.packed)) {}

  uint64_t count() const { return perRow_ * dispatch_.count[1] * dispatch_.count[2]; }

  /// Sets `row` to as many of the steps from `first` to `limit` as one run of the kernel takes, and counts them.
  uint64_t take(uint64_t first, uint64_t limit, WorkgroupRow& row) const {
    const uint64_t column = first % perRow_;
    const uint64_t line = first / perRow_;
    const uint64_t taken = plan_.usesFibers ? 1 : std::min(limit - first, perRow_ - column);
    const auto& [base, count] = dispatch_;
    row.first = {static_cast<uint32_t>(base[0] + column * plan_.packed),
                 static_cast<uint32_t>(base[1] + line % count[1]), static_cast<uint32_t>(base[2] + line / count[1])};
    row.limitX = static_cast<uint32_t>(base[0] + std::min<uint64_t>((column + taken) * plan_.packed, count[0]));
    return taken;
  }

 private:
  const Dispatch& dispatch_;
  const WorkgroupPlan& plan_;
  uint64_t perRow_;
};

}  // namespace

ComputeProgram::ComputeProgram(Device& device, std::shared_ptr<const spirv::Shader> shader,
                               const PipelineLayout& layout)
    : device_(device),
      shader_(std::move(shader)),
      resources_(device, *shader_, layout),
      plan_(WorkgroupPlan::of(*shader_, device.settings())) {}

void ComputeProgram::dispatch(const Bindings& bindings, const Dispatch& dispatch) const {
  const Steps steps(dispatch, plan_);
  if (steps.count() == 0) return;
  const TraceSpan span("dispatch", steps.count());
  const FloatMode mode;
  const ResourceKey key = resources_.keyFor(bindings);
  const backend::Kernel& kernel = kernels_.get(key, [&] { return compile(key, nullptr); });

  const ComputeConstants constants{&bindings, dispatch.count};
  const AlignedMemory table = allocateForKernels(kernel.tableBytes());
  kernel.prepare(&constants, table.data());
  device_.parallelRanges(steps.count(), plan_.grain, [&](uint64_t first, uint64_t limit, uint32_t /*worker*/) {
    WorkgroupRow row{.sharedMemory = shader_->interface.sharedBytes != 0 ? sharedMemoryOfThread() : nullptr};
    while (first < limit && !device_.cancelled()) {
      first += steps.take(first, limit, row);
      kernel.run(table.data(), &row);
    }
  });
}

backend::KernelReport ComputeProgram::describe() const {
  const FloatMode mode;
  backend::KernelReport report;
  compile(ResourceKey::Generic, &report);
  return report;
}

std::unique_ptr<backend::Kernel> ComputeProgram::compile(ResourceKey key, backend::KernelReport* report) const {
  return device_.compile(buildComputeKernel(*shader_, plan_, resources_, key, device_.lanes()),
                         {.name = "compute", .fibers = plan_.usesFibers ? plan_.subgroups : 1}, report);
}

}  // namespace pumice::rast
