// Kernels that say where they are, for the profiler and the timeout.
//
// The linear IR is cut into spans, and each span starts by storing its number in the thread's Activity. The numbers
// are unique in the process, so one word tells another thread the kernel, the loop and the source lines. To find that
// word with no help from a target, the kernel is given an Activity::KernelRun in place of its Work pointer.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/backend/kernel.hpp"

namespace pumice::backend {

struct KernelMap {
  static constexpr uint32_t kNoLoop = UINT32_MAX;

  /// Only those that might not end.
  struct Loop {
    ir::LocationId location;
    uint32_t outer;  ///< An earlier index in `loops`, or kNoLoop.
  };
  struct Instruction {
    ir::LocationId location;
    uint32_t cost;  ///< Relative to the others of its span.
  };
  struct Span {
    uint32_t loop = kNoLoop;
    std::vector<Instruction> instructions;  ///< Only if it was cut for a profile.
  };

  std::string name;
  Hash128 shader;                                  ///< Zero if it holds none.
  const volatile uint32_t* cancel;                 ///< Which tells its device.
  std::shared_ptr<const ir::SourceTable> sources;  ///< May be null.
  std::vector<Loop> loops;
  std::vector<Span> spans;  ///< The first has no store of its own: a run starts in it.
  uint32_t firstNumber = 0;

  const Span& spanOf(uint32_t number) const { return spans[number - firstNumber]; }
};

/// The kernel that has a span of this number. Null if it is gone, which under PUMICE_DEBUG=profile none ever is.
std::shared_ptr<const KernelMap> findKernelMap(uint32_t span);

/// Makes one kernel a watched one, in two steps around its encoding.
class KernelWatcher {
 public:
  /// Adds the stores to `linear`: at loops for a timeout, and at source lines for a profile.
  KernelWatcher(ir::Function& linear, const Settings& settings, const KernelOptions& options);
  std::unique_ptr<Kernel> wrap(std::unique_ptr<Kernel> kernel) const;

 private:
  std::shared_ptr<KernelMap> map_;
  bool keepsMap_;
};

}  // namespace pumice::backend
