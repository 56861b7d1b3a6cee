// pumice-run: runs a program on Pumice. It sets variables and becomes the program, unless there is a verdict to give
// afterwards.
#include <cstdio>
#include <exception>

#include "environment.hpp"
#include "inbox.hpp"
#include "process.hpp"
#include "util/text.hpp"

namespace pumice::run {
namespace {

constexpr int kFindings = 121;
constexpr int kNoWork = 122;
constexpr int kOwnFailure = 125;

struct Outcome {
  int status = 0;   ///< The program's, as waitpid() gives it.
  int verdict = 0;  ///< The exit code if the program itself ended well.
};

Outcome runAndJudge(const Options& options) {
  std::optional<Inbox> findings;
  std::optional<Inbox> users;
  if (options.check) findings.emplace("PUMICE_CHECK_FILE");
  if (options.require) users.emplace("PUMICE_USED_FILE");
  Outcome outcome;
  outcome.status = supervise(options.command, [&] {
    if (findings) findings->collect();
    if (users) users->collect();
  });
  if (users && users->lineCount() == 0) {
    std::fprintf(stderr, "pumice-run: '%s' ran no work on Pumice%s\n", printable(options.command[0]).c_str(),
                 options.gl || options.wgpu ? "" : "; OpenGL needs --gl, and wgpu needs --wgpu");
    outcome.verdict = kNoWork;
  }
  if (findings && findings->lineCount() != 0) {
    const size_t count = findings->lineCount();
    std::fprintf(stderr, "pumice-run: the checker made %zu finding%s\n", count, count == 1 ? "" : "s");
    outcome.verdict = kFindings;
  }
  return outcome;
}

int run(int argc, char** argv) {
  const std::optional<Options> options = parseOptions(argc, argv);
  if (!options) return std::fflush(stdout) == 0 ? 0 : kOwnFailure;
  prepareEnvironment(*options);
  if (!options->check && !options->require) become(options->command);
  const Outcome outcome = runAndJudge(*options);
  const int code = endLike(outcome.status);
  return code != 0 ? code : outcome.verdict;
}

}  // namespace
}  // namespace pumice::run

int main(int argc, char** argv) {
  try {
    return pumice::run::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pumice-run: %s\n", error.what());
    return pumice::run::kOwnFailure;
  }
}
