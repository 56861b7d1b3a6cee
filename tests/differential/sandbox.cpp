// Requests and replies are packets on a socket pair. The child times itself with an alarm, whose signal ends it.
#include "sandbox.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <system_error>
#include <vector>

namespace differential {
namespace {

template <class T>
T checked(T result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

// A packet ends with a zero byte, as an empty one would read like the end of the stream.
bool sendPacket(int socket, const std::string& text) {
  return ::send(socket, text.c_str(), text.size() + 1, MSG_NOSIGNAL) > 0;
}

std::optional<std::string> receivePacket(int socket) {
  const ssize_t size = recv(socket, nullptr, 0, MSG_PEEK | MSG_TRUNC);
  if (size <= 0) return std::nullopt;
  std::string text(size, '\0');
  checked(recv(socket, text.data(), size, 0), "recv");
  text.pop_back();
  return text;
}

std::string causeOf(int status) {
  if (!WIFSIGNALED(status)) return "crash: exit status " + std::to_string(WEXITSTATUS(status));
  return WTERMSIG(status) == SIGALRM ? "hang" : std::string("crash: ") + strsignal(WTERMSIG(status));
}

}  // namespace

Sandbox::Sandbox(Handler handler, unsigned secondsForEach)
    : handler_(std::move(handler)), seconds_(secondsForEach), log_(checked(memfd_create("log", 0), "memfd_create")) {
  checked(fcntl(log_, F_SETFL, O_APPEND), "fcntl");
}

Sandbox::~Sandbox() {
  if (child_ != 0) {
    kill(child_, SIGKILL);
    reap();
  }
  close(log_);
}

void Sandbox::start() {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), "socketpair");
  std::fflush(nullptr);
  child_ = checked(fork(), "fork");
  if (child_ == 0) serve(ends[1]);
  close(ends[1]);
  socket_ = ends[0];
}

void Sandbox::serve(int socket) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(log_, STDERR_FILENO);
  // An exception must not unwind into the copy of the parent's stack.
  [&]() noexcept {
    while (const std::optional<std::string> request = receivePacket(socket)) {
      alarm(seconds_);
      const std::string reply = handler_(*request);
      alarm(0);
      if (!sendPacket(socket, reply)) break;
    }
  }();
  _exit(0);
}

int Sandbox::reap() {
  int status = 0;
  waitpid(child_, &status, 0);
  close(socket_);
  child_ = 0;
  return status;
}

std::string Sandbox::takeLog() const {
  std::string text(checked(lseek(log_, 0, SEEK_END), "lseek"), '\0');
  checked(pread(log_, text.data(), text.size(), 0), "pread");
  checked(ftruncate(log_, 0), "ftruncate");
  return text;
}

void Sandbox::send(const std::string& request) {
  if (child_ == 0) start();
  // A child that died while idle is found out by `receive`.
  if (!sendPacket(socket_, request) && errno != EPIPE) checked(-1, "send");
  isBusy_ = true;
}

Sandbox::Answer Sandbox::receive() {
  isBusy_ = false;
  const std::optional<std::string> reply = receivePacket(socket_);
  return {reply.value_or(""), reply ? "" : causeOf(reap()), takeLog()};
}

size_t Sandbox::waitForAny(std::span<const std::unique_ptr<Sandbox>> sandboxes) {
  std::vector<pollfd> sockets;
  for (const auto& sandbox : sandboxes) sockets.push_back({sandbox->isBusy_ ? sandbox->socket_ : -1, POLLIN});
  checked(poll(sockets.data(), sockets.size(), -1), "poll");
  return std::ranges::find_if(sockets, &pollfd::revents) - sockets.begin();
}

}  // namespace differential
