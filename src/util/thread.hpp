// Threads that behave well in a process that is not ours.
#pragma once

#include <pthread.h>

#include <functional>
#include <memory>

namespace pumice {

/// One of the driver's own threads. It has a large stack whatever the process's default is, and takes none of the
/// application's signals.
class Thread {
 public:
  /// `name` is a literal of up to 15 characters, and `body` does not throw. Throws std::bad_alloc.
  Thread(const char* name, std::function<void()> body);
  /// Waits for `body` to return.
  ~Thread();
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

 private:
  struct Unmap {
    void operator()(void* stack) const;
  };

  const char* name_;
  std::function<void()> body_;
  std::unique_ptr<void, Unmap> stack_;
  pthread_t handle_{};
};

}  // namespace pumice
