// What all work on one logical device shares: its settings, its threads and its compiler.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "compiler/backend/kernel.hpp"
#include "util/function_ref.hpp"
#include "util/settings.hpp"
#include "util/trace.hpp"

namespace pumice::rast {

class Workers;

/// Every member may be called from several threads at once.
class Device {
 public:
  explicit Device(const Settings& settings);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const Settings& settings() const { return settings_; }
  /// False under PUMICE_DEBUG=no-fast-paths.
  bool fastPaths() const { return !settings_.debug(Debug::NoFastPaths); }
  uint32_t lanes() const { return backend::targetOf(settings_.backend).lanes; }
  uint32_t threads() const { return threads_; }

  /// Runs `task` for each index below `count`, starting them in rising order, and waits. The caller takes part, and
  /// one index runs inline. `worker` is below `threads()`, and no two tasks of one call that run at once share it.
  /// Each task is in the driver's FloatMode. The first exception stops the rest and is rethrown here.
  /// On the timeline, tasks take the name of the caller's TraceSpan.
  void parallelFor(uint32_t count, FunctionRef<void(uint32_t index, uint32_t worker)> task);

  /// As `parallelFor`, over ranges of at least `grain` items, the last aside. Make `grain` some ten microseconds of
  /// work: less than two grains run inline. The ranges depend on the number of threads.
  void parallelRanges(uint64_t count, uint64_t grain,
                      FunctionRef<void(uint64_t first, uint64_t limit, uint32_t worker)> task);

  /// Compiles a function that was built for `lanes()`. Its loops poll this device's cancel word.
  std::unique_ptr<backend::Kernel> compile(ir::Function function, backend::KernelOptions options = {},
                                           backend::KernelReport* report = nullptr) const;

  /// Makes running kernels return and tasks not start, for good. For a device that is lost or being destroyed.
  void cancel() { __atomic_store_n(&cancel_, 1, __ATOMIC_RELAXED); }
  bool cancelled() const { return __atomic_load_n(&cancel_, __ATOMIC_RELAXED) != 0; }

  /// Cancels, since work has failed and no later result could be trusted, and says why.
  void fail(const std::exception& cause) noexcept;

  /// Kernels use 32-bit offsets wherever the sizes of the live buffers prove that enough. So each buffer is counted:
  /// `change` is 1 when it is made, and -1 when it is destroyed.
  void countBuffer(uint64_t bytes, bool hasAddress, int change);
  /// Whether any is over ir::kLargeRange, and whether any with a device address is over spirv::kMaxNearBytes.
  bool hasHugeBuffers() const { return hugeBuffers_.load(std::memory_order_relaxed) != 0; }
  bool hasFarAddresses() const { return farBuffers_.load(std::memory_order_relaxed) != 0; }

  /// The device's one T, such as a cache of kernels, which is built as T(device) on first use.
  template <typename T>
  T& part() {
    static const uint32_t kIndex = newPartIndex();
    Part& slot = parts_.at(kIndex);
    std::call_once(slot.built, [&] { slot.object = std::make_shared<T>(*this); });
    return *static_cast<T*>(slot.object.get());
  }

 private:
  struct Part {
    std::once_flag built;
    std::shared_ptr<void> object;
  };

  static uint32_t newPartIndex();

  Settings settings_;
  uint32_t threads_;
  std::unique_ptr<TraceSession> trace_;
  std::unique_ptr<Workers> workers_;
  std::array<Part, 32> parts_;
  alignas(64) uint32_t cancel_ = 0;
  std::atomic<int> hugeBuffers_ = 0;
  std::atomic<int> farBuffers_ = 0;
};

}  // namespace pumice::rast
