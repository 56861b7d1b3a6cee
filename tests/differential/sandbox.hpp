// A child process that answers requests, so that a crash or a hang of the driver is an answer like any other. The
// parent never loads a driver and starts no thread, which keeps it safe to fork.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace differential {

class Sandbox {
 public:
  using Handler = std::function<std::string(const std::string& request)>;

  struct Answer {
    std::string reply;
    std::string death;  ///< If there is no reply: "hang", or "crash" and its cause.
    std::string log;    ///< What the child wrote to standard error meanwhile.
  };

  /// `handler` runs in the child, and keeps its state between requests until the child dies.
  Sandbox(Handler handler, unsigned secondsForEach);
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  /// Starts a child if none is alive.
  void send(const std::string& request);
  Answer receive();
  bool isBusy() const { return isBusy_; }

  /// The index of a busy sandbox whose answer is ready. At least one must be busy.
  static size_t waitForAny(std::span<const std::unique_ptr<Sandbox>> sandboxes);

 private:
  void start();
  [[noreturn]] void serve(int socket) const;
  int reap();
  std::string takeLog() const;

  Handler handler_;
  unsigned seconds_;
  int log_;
  int socket_ = -1;
  pid_t child_ = 0;
  bool isBusy_ = false;
};

}  // namespace differential
