// What all work on one logical device shares: its settings, its threads and its compiler.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "compiler/backend/kernel.hpp"
#include "compiler/backend/target.hpp"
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
  const backend::TargetInfo& target() const { return target_; }
  uint32_t lanes() const { return target_.lanes; }
  uint32_t threads() const { return threads_; }
  /// How many threads can be at work at once, with the queues' own. Scratch memory is kept for each such slot.
  uint32_t slots() const;
  /// Work reaches them as a Job.
  Workers& workers() const { return *workers_; }

  /// Compiles a function that was built for `lanes()`. Its loops poll this device's cancel word.
  std::unique_ptr<backend::Kernel> compile(ir::Function function, backend::KernelOptions options = {},
                                           backend::KernelReport* report = nullptr) const;

  /// Makes running kernels return and tasks not start, for good. For a device that is lost or being destroyed.
  void cancel() { __atomic_store_n(&cancel_, 1, __ATOMIC_RELAXED); }
  bool cancelled() const { return __atomic_load_n(&cancel_, __ATOMIC_RELAXED) != 0; }
  const uint32_t* cancelWord() const { return &cancel_; }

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
  const backend::TargetInfo& target_;
  uint32_t threads_;
  std::unique_ptr<TraceSession> trace_;
  std::unique_ptr<Workers> workers_;
  std::array<Part, 32> parts_;
  alignas(64) uint32_t cancel_ = 0;
  std::atomic<int> hugeBuffers_ = 0;
  std::atomic<int> farBuffers_ = 0;
};

}  // namespace pumice::rast
