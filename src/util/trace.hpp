// The timeline that PUMICE_DEBUG=trace writes, in Chrome's trace format. Perfetto and chrome://tracing show it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "util/activity.hpp"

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

/// Marks its scope on its thread's timeline, and in its Activity. It costs one test while no tool is on.
class TraceSpan {
 public:
  /// `name` is a literal that needs no escaping in JSON. `number`, such as a count or an index, is shown with it.
  /// The spans that share a `job` are its tasks, and the calls that start them and wait for them. Without a `subject`
  /// it has that of the span around it.
  explicit TraceSpan(const char* name, uint64_t number = 0, uint64_t job = 0, const Subject* subject = nullptr)
      : number_(number), job_(job) {
    if (Activity::isWatched()) begin(name, subject);
  }
  ~TraceSpan() {
    if (activity_ != nullptr) end();
  }
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;

  void setNumber(uint64_t number) { number_ = number; }
  /// Zero while nothing records.
  static uint64_t newJob() { return TraceSession::isRecording() ? ++jobs : 0; }

  /// The name and the subject of the innermost span of this thread, for the threads that help it.
  static const char* current() {
    const char* name = Activity::isWatched() ? Activity::ofThread().task.load() : nullptr;
    return name != nullptr ? name : "task";
  }
  static const Subject* currentSubject() {
    return Activity::isWatched() ? Activity::ofThread().subject.load() : nullptr;
  }

 private:
  void begin(const char* name, const Subject* subject);
  void end();

  static inline std::atomic<uint64_t> jobs = 0;

  Activity* activity_ = nullptr;
  const char* outerName_ = nullptr;
  const Subject* outerSubject_ = nullptr;
  const Subject* subject_ = nullptr;
  uint64_t number_;
  uint64_t job_;
  uint64_t start_ = 0;
};

/// Gives a part of a span another subject, unless that is null. There may be millions, so the timeline shows only
/// those that have a `name` and last some microseconds.
class SubjectScope {
 public:
  explicit SubjectScope(const Subject* subject, const char* name = nullptr) {
    if (subject != nullptr) [[unlikely]]
      begin(subject, name);
  }
  ~SubjectScope() {
    if (activity_ != nullptr) [[unlikely]]
      end();
  }
  SubjectScope(const SubjectScope&) = delete;
  SubjectScope& operator=(const SubjectScope&) = delete;

 private:
  struct Begun {
    const Subject* outerSubject;
    const char* name;  ///< Null if it is not timed.
    uint64_t start;
  };

  void begin(const Subject* subject, const char* name);
  void end();

  Activity* activity_ = nullptr;
  Begun begun_;  ///< Left unset, at no cost, until `begin`.
};

}  // namespace pumice
