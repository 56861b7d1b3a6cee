#include "util/trace.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace pumice {
namespace {

/// A thread's events are written when this many have gathered, and when a session ends.
constexpr size_t kBatch = 1 << 16;
/// Threads gather their events apart, or the timeline would mostly show them waiting for each other to record it.
constexpr size_t kLists = 64;
/// In nanoseconds. A SubjectScope that is briefer is left out.
constexpr uint64_t kLeastScope = 10'000;
/// After each batch the file ends with this, so it is always whole JSON.
constexpr std::string_view kEnding = "\n]}\n";

struct Event {
  const char* name;
  uint64_t number;
  uint64_t job;
  uint64_t start;
  uint64_t duration;
  const Subject* subject;
  pid_t thread;
};

class Recorder {
 public:
  /// Never destroyed, as workers may still run while the process exits.
  static Recorder& instance() {
    static auto* recorder = new Recorder;
    return *recorder;
  }

  void open(const std::string& path) {
    const std::lock_guard lock(mutex_);
    if (file_ != nullptr) return;
    file_ = std::fopen(path.c_str(), "we");
    if (file_ == nullptr)
      fail("cannot write the trace ", printable(path), ": ", std::generic_category().message(errno));
    origin_ = monotonicNanoseconds();
    std::fprintf(file_, R"({"traceEvents":[{"name":"process_name","ph":"M","pid":%d,"args":{"name":"Pumice"}})",
                 getpid());
    writeEvents({});
    std::atexit([] { instance().flush(); });
  }

  /// An event for which there is no memory is left out.
  void add(const Event& event) noexcept {
    List& list = lists_[event.thread % kLists];
    const std::lock_guard lock(list.mutex);
    try {
      list.events.reserve(kBatch);
    } catch (const std::bad_alloc&) {
      return;
    }
    list.events.push_back(event);
    if (list.events.size() == kBatch) empty(list);
  }

  void flush() {
    for (List& list : lists_) {
      const std::lock_guard lock(list.mutex);
      empty(list);
    }
  }

 private:
  struct alignas(64) List {
    std::mutex mutex;
    std::vector<Event> events;
  };

  void empty(List& list) {
    const std::lock_guard lock(mutex_);
    if (!list.events.empty()) writeEvents(list.events);
    list.events.clear();
  }

  void writeEvents(const std::vector<Event>& events) {
    const pid_t process = getpid();
    for (const Event& event : events) {
      // Integers only, since the application's locale may have a decimal comma.
      const uint64_t start = event.start - origin_;
      std::fprintf(file_,
                   ",\n{\"name\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRIu64 ".%03" PRIu64
                   ",\"dur\":%" PRIu64 ".%03" PRIu64 ",\"args\":{\"n\":%" PRIu64 ",\"job\":%" PRIu64 "%s}}",
                   event.name, process, event.thread, start / 1000, start % 1000, event.duration / 1000,
                   event.duration % 1000, event.number, event.job,
                   event.subject != nullptr ? event.subject->json.c_str() : "");
    }
    std::fwrite(kEnding.data(), 1, kEnding.size(), file_);
    std::fseek(file_, -static_cast<long>(kEnding.size()), SEEK_CUR);
  }

  std::mutex mutex_;
  std::FILE* file_ = nullptr;
  uint64_t origin_ = 0;
  std::array<List, kLists> lists_;
};

pid_t threadId() {
  thread_local const auto kThread = static_cast<pid_t>(syscall(SYS_gettid));  // glibc 2.28 has no gettid().
  return kThread;
}

}  // namespace

TraceSession::TraceSession(const std::string& path) {
  Recorder::instance().open(path);
  Activity::startWatching();
  ++sessions;
}

TraceSession::~TraceSession() {
  --sessions;
  Recorder::instance().flush();
}

void TraceSpan::begin(const char* name, const Subject* subject) {
  activity_ = &Activity::ofThread();
  outerName_ = activity_->task.load(std::memory_order_relaxed);
  outerSubject_ = activity_->subject.load(std::memory_order_relaxed);
  subject_ = subject != nullptr ? subject : outerSubject_;
  activity_->subject.store(subject_, std::memory_order_release);
  activity_->task.store(name, std::memory_order_relaxed);
  if (TraceSession::isRecording()) start_ = monotonicNanoseconds();
}

void TraceSpan::end() {
  const char* name = activity_->task.load(std::memory_order_relaxed);
  activity_->flushCounts();
  activity_->task.store(outerName_, std::memory_order_relaxed);
  activity_->subject.store(outerSubject_, std::memory_order_release);
  if (start_ != 0)
    Recorder::instance().add({name, number_, job_, start_, monotonicNanoseconds() - start_, subject_, threadId()});
}

void SubjectScope::begin(const Subject* subject, const char* name) {
  activity_ = &Activity::ofThread();
  const bool isTimed = name != nullptr && TraceSession::isRecording();
  begun_ = {activity_->subject.load(std::memory_order_relaxed), isTimed ? name : nullptr,
            isTimed ? monotonicNanoseconds() : 0};
  activity_->subject.store(subject, std::memory_order_release);
}

void SubjectScope::end() {
  const Subject* subject = activity_->subject.load(std::memory_order_relaxed);
  activity_->subject.store(begun_.outerSubject, std::memory_order_release);
  if (begun_.name == nullptr) return;
  if (const uint64_t duration = monotonicNanoseconds() - begun_.start; duration >= kLeastScope)
    Recorder::instance().add({begun_.name, 0, 0, begun_.start, duration, subject, threadId()});
}

}  // namespace pumice
