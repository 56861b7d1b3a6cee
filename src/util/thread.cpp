#include "util/thread.hpp"

#include <sys/mman.h>

#include <csignal>
#include <new>
#include <utility>

namespace pumice {
namespace {

/// Enough to compile the deepest shader that the limits allow.
constexpr size_t kStackBytes = 8 << 20;
constexpr size_t kGuardBytes = 64 << 10;

/// Faults cannot be put off, and a profiler wants to see every thread. With SIGXFSZ blocked, a limit on file size
/// fails a write and not the process.
sigset_t asynchronousSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int kept : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF}) sigdelset(&signals, kept);
  return signals;
}

}  // namespace

// The stack is not the C library's, which a forked child would give to new threads while oneTBB's list of sleepers
// still runs through it.
Thread::Thread(const char* name, std::function<void()> body) : name_(name), body_(std::move(body)) {
  void* const stack =
      mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  stack_.reset(stack);
  mprotect(stack, kGuardBytes, PROT_NONE);

  const auto entry = [](void* argument) -> void* {
    const Thread& self = *static_cast<Thread*>(argument);
    pthread_setname_np(pthread_self(), self.name_);
    self.body_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, static_cast<std::byte*>(stack) + kGuardBytes, kStackBytes - kGuardBytes);
  const sigset_t blocked = asynchronousSignals();
  sigset_t previous;
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  const int error = pthread_create(&handle_, &attributes, entry, this);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::bad_alloc();
}

Thread::~Thread() { pthread_join(handle_, nullptr); }

void Thread::Unmap::operator()(void* stack) const { munmap(stack, kStackBytes); }

}  // namespace pumice
