#include "rasterizer/watch/watchdog.hpp"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <thread>

#include "compiler/backend/watched_kernel.hpp"
#include "rasterizer/device/device.hpp"
#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace pumice::rast {
namespace {

using backend::KernelMap;

// In nanoseconds. Between the two, it looks so many times within the limit.
constexpr uint64_t kShortestPause = 1'000'000;
constexpr uint64_t kLongestPause = 100'000'000;
constexpr uint64_t kLooks = 20;

/// The innermost loop that holds both. An outer loop has a lower index than those inside it.
uint32_t loopAround(const KernelMap& kernel, uint32_t first, uint32_t second) {
  while (first != second && first != KernelMap::kNoLoop && second != KernelMap::kNoLoop) {
    uint32_t& inner = first > second ? first : second;
    inner = kernel.loops[inner].outer;
  }
  return first == second ? first : KernelMap::kNoLoop;
}

/// A loop that never ends may spend its time in inner ones that do. So this is the one that many looks stay within.
uint32_t findStuckLoop(const KernelMap& kernel, const Activity::KernelRun* run, uint32_t span) {
  constexpr int kCloseLooks = 100;
  uint32_t loop = kernel.spanOf(span).loop;
  for (int look = 0; look < kCloseLooks; ++look) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    // The thread may have ended, so its run is reached only through the list.
    Activity::forEach([&](const Activity& activity) {
      for (const Activity::KernelRun& other : activity.runs) span = &other == run ? other.span.load() : span;
    });
    if (span - kernel.firstNumber >= kernel.spans.size()) break;
    const uint32_t now = kernel.spanOf(span).loop;
    if (const uint32_t around = loop != KernelMap::kNoLoop ? loopAround(kernel, loop, now) : now;
        around != KernelMap::kNoLoop)
      loop = around;
  }
  return loop;
}

std::string describeLoop(const KernelMap& kernel, ir::LocationId id) {
  if (id == ir::kNoLocation) return "a loop";
  const ir::SourceLocation& location = kernel.sources->locations[id];
  if (location.line != 0) return "the loop at " + kernel.sources->describe(id);
  return concat(location.column != 0 ? concat("the loop whose header is %", location.column, ' ') : "a loop ",
                kernel.sources->describe(id));
}

std::string seconds(uint64_t nanoseconds) {
  return nanoseconds % kNanosecondsPerSecond == 0 ? concat(nanoseconds / kNanosecondsPerSecond, " s")
                                                  : concat(nanoseconds / 1'000'000, " ms");
}

}  // namespace

Watchdog::Watchdog(Device& device) : device_(device) {
  Activity::startWatching();
  thread_.emplace("pumice-timeout", [this] {
    try {
      run();
    } catch (const std::exception& cause) {
      device_.fail(cause);
    }
  });
}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    isClosing_ = true;
  }
  closed_.notify_one();
}

std::atomic<uint64_t>& Watchdog::addQueue() {
  const std::lock_guard lock(mutex_);
  return queues_.emplace_back().command;
}

void Watchdog::run() {
  const uint64_t limit = device_.settings().timeout;
  const uint64_t pause = std::clamp(limit / kLooks, kShortestPause, kLongestPause);
  std::unique_lock lock(mutex_);
  uint64_t last = monotonicNanoseconds();
  while (!closed_.wait_for(lock, std::chrono::nanoseconds(pause), [this] { return isClosing_; })) {
    const uint64_t now = monotonicNanoseconds();
    // After a far longer pause the process must have been stopped, and its shaders with it.
    const uint64_t interval = std::min(now - std::exchange(last, now), 2 * pause);
    runs_ = look(interval);
    if (isOverdue(interval))
      fail("timeout: ", describeCulprit(), "\n  Its dispatch or pass has taken over ", seconds(limit),
           " (PUMICE_TIMEOUT), so the device is lost.");
  }
}

Watchdog::ShaderRuns Watchdog::look(uint64_t interval) const {
  ShaderRuns runs;
  Activity::forEach([&](const Activity& activity) {
    if (const char* task = activity.task; task != nullptr && std::string_view(task) == "compile kernel") return;
    for (uint32_t depth = activity.depth; depth-- > 0;) {
      const Activity::KernelRun& run = activity.runs[depth];
      ShaderRun seen{run.number, run.span, depth, 0, static_cast<const Origin*>(activity.subject.load())};
      const std::shared_ptr<const KernelMap> kernel = backend::findKernelMap(seen.span);
      if (!kernel || kernel->cancel != device_.cancelWord() || kernel->shader == Hash128()) continue;
      if (const auto before = runs_.find(&run); before != runs_.end() && before->second.number == seen.number)
        seen.nanoseconds = before->second.nanoseconds + interval;
      runs.emplace(&run, seen);
    }
  });
  return runs;
}

bool Watchdog::isOverdue(uint64_t interval) {
  bool isOverdue = false;
  for (Queue& queue : queues_) {
    const uint64_t command = queue.command;
    if (std::exchange(queue.seen, command) != command) {
      queue.nanoseconds = 0;
    } else if (command != 0 && !runs_.empty()) {
      queue.nanoseconds += interval;
      isOverdue |= queue.nanoseconds >= device_.settings().timeout;
    }
  }
  return isOverdue;
}

std::string Watchdog::describeCulprit() const {
  // A shader that another has called is stuck only if it has been running for much of the time that its caller has.
  uint64_t longest = 0;
  for (const auto& [place, run] : runs_) longest = std::max(longest, run.nanoseconds);
  const auto& [place, run] = *std::ranges::max_element(runs_, {}, [&](const auto& entry) {
    return std::tuple(2 * entry.second.nanoseconds >= longest, entry.second.depth, entry.second.nanoseconds);
  });

  const std::shared_ptr<const KernelMap> kernel = backend::findKernelMap(run.span);
  const ShaderName* shader = kernel ? ShaderName::find(kernel->shader) : nullptr;
  if (shader == nullptr) return "a shader was still running";
  std::string text = shader->describe() + " is still running";
  const char* preposition = "in ";
  for (uint32_t loop = findStuckLoop(*kernel, place, run.span); loop != KernelMap::kNoLoop;
       loop = kernel->loops[loop].outer)
    text += concat("\n  ", std::exchange(preposition, "within "), describeLoop(*kernel, kernel->loops[loop].location));
  if (const std::string origin = run.origin != nullptr ? run.origin->describe() : ""; !origin.empty())
    text += "\n  " + origin;
  return text;
}

}  // namespace pumice::rast
