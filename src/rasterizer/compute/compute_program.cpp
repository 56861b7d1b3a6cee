#include "rasterizer/compute/compute_program.hpp"

#include <algorithm>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/check/shader_checks.hpp"
#include "rasterizer/check/workgroup_watch.hpp"
#include "rasterizer/compute/private_counters.hpp"
#include "rasterizer/device/job.hpp"
#include "rasterizer/device/memory.hpp"
#include "rasterizer/kernels/workgroup.hpp"
#include "util/bits.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

void* tableOfThread(size_t bytes) {
  thread_local AlignedMemory table;
  if (table.size() < bytes) table = allocateForKernels(bytes);
  return table.data();
}

/// A dispatch as a box of steps, in the order of StepRow::first.
class Steps {
 public:
  Steps(const Dispatch& dispatch, const WorkgroupPlan& plan, Tiling tiling) : oneAtATime_(plan.usesFibers()) {
    const std::array<uint32_t, 3> axes = {mainAxis(tiling), 1 - mainAxis(tiling), 2};
    const auto [width, rows] = plan.stripSize(tiling);
    const std::array<uint32_t, 3> strip = {width, rows, 1};
    for (size_t order = 0; order < 3; ++order) {
      const uint32_t axis = axes[order];
      const uint64_t size = plan.size()[axis];
      const uint64_t step = tiling == Tiling::Workgroups ? size : strip[order];
      first_[order] = dispatch.base[axis] * size / step;
      count_[order] =
          divideRoundingUp((uint64_t{dispatch.base[axis]} + dispatch.count[axis]) * size, step) - first_[order];
    }
  }

  uint64_t count() const { return count_[0] * count_[1] * count_[2]; }

  /// Sets `row` to as many of the steps from `first` to `limit` as one run of the kernel takes, and counts them.
  uint64_t take(uint64_t first, uint64_t limit, StepRow& row) const {
    const uint64_t column = first % count_[0];
    const uint64_t line = first / count_[0];
    const uint64_t taken = oneAtATime_ ? 1 : std::min(limit - first, count_[0] - column);
    row.first = {static_cast<uint32_t>(first_[0] + column), static_cast<uint32_t>(first_[1] + line % count_[1]),
                 static_cast<uint32_t>(first_[2] + line / count_[1])};
    row.limit = static_cast<uint32_t>(row.first[0] + taken);
    return taken;
  }

 private:
  bool oneAtATime_;
  std::array<uint64_t, 3> first_{};
  std::array<uint64_t, 3> count_{};
};

}  // namespace

ComputeProgram::ComputeProgram(Device& device, std::shared_ptr<const spirv::Shader> shader,
                               const PipelineLayout& layout)
    : device_(device),
      shader_(std::move(shader)),
      resources_(device, *shader_, layout),
      plan_(*shader_, device.settings()),
      counterBuffer_(device.fastPaths() ? findCounterBuffer(*shader_) : std::nullopt),
      mayContend_(device.threads() > 1 && hasSharedAtomics(shader_->function)) {}

uint64_t ComputeProgram::invocationsOf(const Dispatch& dispatch) const {
  uint64_t invocations = 1;
  for (size_t axis = 0; axis < 3; ++axis) invocations *= uint64_t{dispatch.count[axis]} * plan_.size()[axis];
  return invocations;
}

void ComputeProgram::dispatch(const Bindings& bindings, const Dispatch& dispatch) const {
  if (std::find(dispatch.count.begin(), dispatch.count.end(), 0) != dispatch.count.end()) return;
  std::optional<PrivateCounters> counters =
      counterBuffer_
          ? PrivateCounters::of(device_, *shader_, resources_, *counterBuffer_, bindings, invocationsOf(dispatch))
          : std::nullopt;
  const ComputeKey key{resources_.keyFor(bindings), plan_.tilingFor(dispatch),
                       counters ? counterBuffer_.value_or(kNoCounters) : kNoCounters};
  const Steps steps(dispatch, plan_, key.tiling);
  const TraceSpan span("dispatch", steps.count());
  const FloatMode mode;
  const Variant& variant = variants_.get(key, [&] { return std::make_unique<Variant>(*this, key); });

  const uint32_t axis = mainAxis(key.tiling);
  const uint32_t size = plan_.size()[axis];
  const bool isWatched = resources_.checks() != nullptr && resources_.checks()->watchesWorkgroups();
  const std::unique_ptr<DispatchWatch> watch = isWatched ? std::make_unique<DispatchWatch>(device_) : nullptr;
  const auto runSteps = [&](uint64_t first, uint64_t limit, uint32_t slot) {
    std::optional<DispatchWatch::Scope> watching;
    if (watch) watching.emplace(*watch, slot);
    const std::span<std::byte> copy = counters ? counters->copyFor(slot) : std::span<std::byte>();
    const ComputeConstants constants{&bindings,
                                     dispatch.count,
                                     dispatch.base[axis] * size,
                                     dispatch.count[axis] * size,
                                     copy.data(),
                                     static_cast<uint32_t>(copy.size())};
    StepRow row{.sharedMemory = shader_->interface.sharedBytes != 0 ? sharedMemoryOfThread() : nullptr};
    variant.kernel.run([&](const backend::Kernel& kernel) {
      void* table = tableOfThread(kernel.tableBytes());
      kernel.prepare(&constants, table);
      while (first < limit && !device_.cancelled()) {
        first += steps.take(first, limit, row);
        kernel.run(table, &row);
      }
    });
  };
  if (mayContend_ && !counters) return variant.contention.run(device_, variant.pace, steps.count(), runSteps);
  parallelRanges(device_, variant.pace, steps.count(), runSteps);
  if (counters) counters->addUp();
}

ComputeProgram::Variant::Variant(const ComputeProgram& program, ComputeKey key)
    : kernel(
          program.device_,
          [&program, key](Interleaving interleaving) { return program.compile(key, interleaving, nullptr); },
          program.plan_.interleavings(*program.shader_, key.tiling),
          Interleaving::hasRayQueries(program.shader_->function)),
      pace(program.plan_.hasLoops() ? Pace::Kind::Variable : Pace::Kind::Steady,
           program.plan_.guessStepTime(key.tiling)) {}

backend::KernelReport ComputeProgram::describe() const {
  const FloatMode mode;
  backend::KernelReport report;
  compile({ResourceKey::Generic, plan_.tilingFor({.count = {plan_.lanes(), plan_.lanes(), 1}})}, {}, &report);
  return report;
}

std::unique_ptr<backend::Kernel> ComputeProgram::compile(ComputeKey key, Interleaving interleaving,
                                                         backend::KernelReport* report) const {
  backend::KernelOptions options = interleaving.options("compute");
  options.shader = shader_->key;
  if (plan_.usesFibers()) options.fibers = plan_.vectorsPerStep(key.tiling);
  return device_.compile(buildComputeKernel(*shader_, plan_, resources_, key, interleaving), options, report);
}

}  // namespace pumice::rast
