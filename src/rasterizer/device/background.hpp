// Work that nothing waits for, such as compiling a faster variant of a kernel while the general one runs. One thread
// does it, in the order asked, and starts when first needed.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "util/thread.hpp"

namespace pumice::rast {

class Device;
class Errands;

class Background {
 public:
  explicit Background(Device& /*device*/) {}
  /// All Errands must be gone.
  ~Background();

 private:
  friend class Errands;
  struct Errand {
    const Errands* owner;
    std::function<void()> work;
  };

  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Errand> waiting_;
  const Errands* running_ = nullptr;
  bool stopping_ = false;
  std::optional<Thread> thread_;
};

/// One object's background work. Declare it after all that the work uses, so that it is destroyed first.
class Errands {
 public:
  explicit Errands(Device& device) : device_(device) {}
  /// Drops those that have not begun, and waits for one that has.
  ~Errands();
  Errands(const Errands&) = delete;
  Errands& operator=(const Errands&) = delete;

  /// The work is optional: if it cannot start, or throws, nothing comes of it. Under PUMICE_DEBUG=hot-variants it is
  /// done before this returns.
  template <typename Work>
  void post(const Work& work) const noexcept {
    try {
      add(work);
    } catch (const std::bad_alloc&) {
      return;
    }
  }

 private:
  void add(std::function<void()> work) const;

  Device& device_;
  mutable std::atomic<Background*> background_ = nullptr;
};

}  // namespace pumice::rast
