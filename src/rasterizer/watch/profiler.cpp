#include "rasterizer/watch/profiler.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <random>
#include <string_view>
#include <thread>
#include <utility>

#include "rasterizer/watch/profile_report.hpp"
#include "util/clock.hpp"
#include "util/log.hpp"
#include "util/thread.hpp"

namespace pumice::rast {
namespace {

/// In microseconds. The pauses vary around it, or samples could keep step with a program's frames.
constexpr int kMeanPause = 1000;
/// In nanoseconds. After a longer pause the process must have been stopped, and its threads with it.
constexpr uint64_t kLongestPause = 50'000'000;

class Profiler {
 public:
  /// Never destroyed, as its thread may still run while the process exits.
  static Profiler& instance() {
    static auto* profiler = new Profiler;
    return *profiler;
  }

  void open() {
    const std::lock_guard lock(sessionsMutex_);
    if (sessions_ == 0) {
      stopping_ = false;
      thread_.emplace("pumice-profile", [this] { run(); });
    }
    ++sessions_;
  }

  void close() {
    const std::lock_guard lock(sessionsMutex_);
    if (--sessions_ != 0) return;
    stopping_ = true;
    thread_.reset();
  }

 private:
  Profiler() {
    Activity::startWatching();
    std::atexit([] { instance().print(); });
  }

  void run() {
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): any sequence serves
    std::uniform_int_distribution pause(kMeanPause / 2, kMeanPause * 3 / 2);
    for (uint64_t last = monotonicNanoseconds(); !stopping_;) {
      std::this_thread::sleep_for(std::chrono::microseconds(pause(random)));
      const uint64_t now = monotonicNanoseconds();
      try {
        sample(std::min(now - std::exchange(last, now), kLongestPause));
      } catch (const std::bad_alloc&) {
        continue;  // One sample is lost.
      }
    }
  }

  void sample(uint64_t interval) {
    const std::lock_guard lock(mutex_);
    const uint64_t samplesBefore = profile_.samples;
    Activity::forEach([&](const Activity& activity) {
      const char* task = activity.task;
      const uint32_t depth = activity.depth;
      const Profile::Doing doing{static_cast<const Origin*>(activity.subject.load()), task,
                                 depth != 0 ? activity.runs[depth - 1].span.load() : 0};
      // In "finish" a thread waits for the others of its job.
      if (task == nullptr || std::string_view(task) == "finish" || !hasRun(activity)) return;
      profile_.nanoseconds[doing] += interval;
      ++profile_.samples;
    });
    profile_.elapsed += interval;
    if (profile_.samples != samplesBefore) profile_.busy += interval;
  }

  /// A thread that has had no core since the last look waits for an event, the display or a busy machine.
  bool hasRun(const Activity& activity) {
    const uint64_t time = readClock(activity.cpuClock);
    return std::exchange(cpuTimes_[&activity], time) != time;
  }

  /// A forked child inherits the handler, but the work was its parent's.
  void print() noexcept {
    if (getpid() != process_) return;
    try {
      const std::lock_guard lock(mutex_);
      if (const std::string report = describeProfile(profile_); !report.empty()) log(report);
    } catch (const std::bad_alloc&) {
      log("there is no memory to print the profile");
    }
  }

  pid_t process_ = getpid();
  std::mutex sessionsMutex_;
  uint32_t sessions_ = 0;
  std::atomic<bool> stopping_ = false;
  std::optional<Thread> thread_;

  std::mutex mutex_;
  Profile profile_;
  std::map<const Activity*, uint64_t> cpuTimes_;
};

}  // namespace

ProfileSession::ProfileSession(Device& /*device*/) { Profiler::instance().open(); }

ProfileSession::~ProfileSession() { Profiler::instance().close(); }

}  // namespace pumice::rast
