// The timeline that PUMICE_DEBUG=trace writes, in Chrome's trace format. Perfetto and chrome://tracing show it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace pumice {

/// Records spans from all threads into a file for as long as it lives. Sessions that overlap or follow one another
/// in a process share the file of the first.
class TraceSession {
 public:
  /// Throws an Error if the file cannot be written.
  explicit TraceSession(const std::string& path);
  ~TraceSession();
  TraceSession(const TraceSession&) = delete;
  TraceSession& operator=(const TraceSession&) = delete;

  static bool isRecording() { return sessions.load(std::memory_order_relaxed) != 0; }

 private:
  static inline std::atomic<uint32_t> sessions = 0;
};

/// Marks its scope on its thread's timeline. It costs one test while nothing records.
class TraceSpan {
 public:
  /// `name` is a literal that needs no escaping in JSON. `number`, such as a count or an index, is shown with it.
  /// The spans that share a `job` are its tasks, and the calls that start them and wait for them.
  explicit TraceSpan(const char* name, uint64_t number = 0, uint64_t job = 0) : number_(number), job_(job) {
    if (TraceSession::isRecording()) begin(name);
  }
  ~TraceSpan() {
    if (name_ != nullptr) end();
  }
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;

  void setNumber(uint64_t number) { number_ = number; }
  /// Zero while nothing records.
  static uint64_t newJob() { return TraceSession::isRecording() ? ++jobs : 0; }

  /// The name of the innermost span of this thread, for the threads that help it.
  static const char* current();

 private:
  void begin(const char* name);
  void end();

  static inline std::atomic<uint64_t> jobs = 0;

  const char* name_ = nullptr;
  const char* outer_ = nullptr;
  uint64_t number_;
  uint64_t job_;
  uint64_t start_ = 0;
};

}  // namespace pumice
