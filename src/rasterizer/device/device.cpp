#include "rasterizer/device/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/device/core_sharing.hpp"
#include "rasterizer/device/workers.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"
#include "util/log.hpp"
#include "util/machine.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

/// Enough ranges that the last to finish leaves the other threads idle only briefly.
constexpr uint64_t kRangesPerThread = 32;

using Task = FunctionRef<void(uint32_t index, uint32_t worker)>;

/// One call of parallelFor. Workers take indices from a counter, which keeps them in order and balances uneven tasks.
class Job {
 public:
  Job(const Device& device, uint32_t count, Task task) : device_(device), count_(count), task_(task) {}

  void work(uint32_t worker, CoreSharingWatch* watch = nullptr) noexcept {
    const FloatMode mode;
    try {
      for (uint64_t index = take(); index < count_ && !device_.cancelled(); index = take()) {
        const TraceSpan span(name_, index);
        task_(static_cast<uint32_t>(index), worker);
        if (watch != nullptr) watch->check();
      }
    } catch (...) {
      next_.store(count_, std::memory_order_relaxed);
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  uint64_t take() { return next_.fetch_add(1, std::memory_order_relaxed); }

  const Device& device_;
  uint32_t count_;
  Task task_;
  const char* name_ = TraceSpan::current();
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  alignas(64) std::atomic<uint64_t> next_ = 0;
};

std::unique_ptr<TraceSession> startTrace(const Settings& settings) {
  if (!settings.debug(Debug::Trace)) return nullptr;
  const std::string_view path = environmentVariable("PUMICE_TRACE_FILE");
  return std::make_unique<TraceSession>(path.empty() ? concat("pumice-trace-", getpid(), ".json") : std::string(path));
}

}  // namespace

Device::Device(const Settings& settings)
    : settings_(settings),
      threads_(settings.threads != 0 ? settings.threads : usableCpuCount()),
      trace_(startTrace(settings)),
      workers_(std::make_unique<Workers>(threads_)) {}

Device::~Device() = default;

uint32_t Device::newPartIndex() {
  static std::atomic<uint32_t> next = 0;
  return next++;
}

void Device::fail(const std::exception& cause) noexcept {
  const bool ranOut = dynamic_cast<const std::bad_alloc*>(&cause) != nullptr;
  if (!cancelled()) log(ranOut ? "memory ran out while commands ran, so the device is lost" : cause.what());
  cancel();
}

void Device::countBuffer(uint64_t bytes, bool hasAddress, int change) {
  if (bytes > ir::kLargeRange) hugeBuffers_ += change;
  if (hasAddress && bytes > spirv::kMaxNearBytes) farBuffers_ += change;
}

void Device::parallelFor(uint32_t count, Task task) {
  Job job(*this, count, task);
  if (const uint32_t workers = std::min(count, threads_); workers > 1) {
    CoreSharingWatch watch;
    workers_->run(workers, [&](uint32_t worker) {
      if (worker == 0) {
        job.work(0, &watch);
        watch.finish();
      } else {
        watch.noteHelper();
        job.work(worker);
      }
    });
  } else {
    job.work(0);
  }
  job.rethrow();
}

void Device::parallelRanges(uint64_t count, uint64_t grain,
                            FunctionRef<void(uint64_t first, uint64_t limit, uint32_t worker)> task) {
  if (count == 0) return;
  const uint64_t most = threads_ == 1 ? 1 : threads_ * kRangesPerThread;
  const uint64_t size = divideRoundingUp(count, std::clamp<uint64_t>(count / std::max<uint64_t>(grain, 1), 1, most));
  parallelFor(static_cast<uint32_t>(divideRoundingUp(count, size)), [&](uint32_t index, uint32_t worker) {
    task(index * size, std::min(count, (index + uint64_t{1}) * size), worker);
  });
}

std::unique_ptr<backend::Kernel> Device::compile(ir::Function function, backend::KernelOptions options,
                                                 backend::KernelReport* report) const {
  const FloatMode mode;
  const TraceSpan span("compile kernel", function.size());
  options.cancel = &cancel_;
  return backend::compile(std::move(function), settings_, options, report);
}

}  // namespace pumice::rast
