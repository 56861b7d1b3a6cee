#include "process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "util/error.hpp"
#include "util/text.hpp"

namespace pumice::run {
namespace {

constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;
constexpr timespec kPollInterval = {.tv_sec = 0, .tv_nsec = 200'000'000};

/// Whether a signal that reached this process has yet to reach the program.
bool isForProgram(const siginfo_t& signal, pid_t program) {
  if (signal.si_signo == SIGCHLD) return false;
  // A terminal signals the whole process group, except that it tells only the leader of a session when it hangs up.
  if (signal.si_code == SI_KERNEL) {
    if (signal.si_signo == SIGHUP) return getsid(0) == getpid();
    return signal.si_signo != SIGINT && signal.si_signo != SIGQUIT && signal.si_signo != SIGWINCH;
  }
  // The program may signal its own group, and a write of ours may raise SIGPIPE.
  return signal.si_pid != program && signal.si_pid != getpid();
}

}  // namespace

void become(char** command) {
  execvp(command[0], command);
  const int cause = errno;
  std::fprintf(stderr, "pumice-run: cannot run '%s': %s\n", printable(command[0]).c_str(), std::strerror(cause));
  _exit(cause == ENOENT ? kNotFound : kCannotRun);
}

int supervise(char** command, FunctionRef<void()> poll) {
  // Signals are blocked, and taken in turn below. Those of job control must stop this process along with the program.
  sigset_t taken;
  sigset_t inheritedMask;
  sigfillset(&taken);
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&taken, signal);
  sigprocmask(SIG_BLOCK, &taken, &inheritedMask);
  // If it stayed ignored, the program's status would be lost.
  const sighandler_t inheritedHandler = std::signal(SIGCHLD, SIG_DFL);

  const pid_t parent = getpid();
  const pid_t program = fork();
  if (program < 0) fail("cannot start a process: ", std::strerror(errno));
  if (program == 0) {
    // SIGKILL cannot be taken, so the kernel passes it on.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) std::raise(SIGKILL);
    std::signal(SIGCHLD, inheritedHandler);
    sigprocmask(SIG_SETMASK, &inheritedMask, nullptr);
    become(command);
  }

  int status = 0;
  while (true) {
    siginfo_t signal{};
    if (sigtimedwait(&taken, &signal, &kPollInterval) > 0 && isForProgram(signal, program)) {
      kill(program, signal.si_signo);
    }
    // As the first process of a container, this one also inherits every orphan.
    pid_t ended = 0;
    do ended = waitpid(-1, &status, WNOHANG);
    while (ended > 0 && ended != program);
    poll();
    if (ended == program) return status;
  }
}

int endLike(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  const int signal = WTERMSIG(status);
  prctl(PR_SET_DUMPABLE, 0);  // A core dump of ours could replace the program's.
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  // The first process of a container survives that.
  return 128 + signal;
}

}  // namespace pumice::run
