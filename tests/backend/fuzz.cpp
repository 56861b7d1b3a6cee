// Compares the back ends with the reference on many random programs, and prints each failure as the smallest IR that
// still shows it. Each check runs in a child process, so a crash or a hang is shrunk like any other failure.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/validate.hpp"
#include "random_program.hpp"
#include "reference.hpp"
#include "shrink.hpp"
#include "util/error.hpp"

namespace pumice::test {
namespace {

constexpr unsigned kSecondsPerCheck = 3;
constexpr int kIllDefined = 3;
constexpr uint64_t kSeedsPerBatch = 100;

/// Those to test.
std::vector<Backend> backends = supportedBackends();

struct Verdict {
  int status = 0;  ///< From waitpid.
  std::string message;
};

/// `findFault` gives an empty string if all is well.
Verdict inChild(unsigned seconds, FunctionRef<std::string()> findFault) {
  static auto* message = static_cast<std::array<char, 1024>*>(
      mmap(nullptr, sizeof(std::array<char, 1024>), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  message->fill(0);
  const pid_t child = fork();
  if (child < 0) fail("cannot fork: ", std::strerror(errno));
  if (child == 0) {
    alarm(seconds);
    try {
      _exit(findFault().copy(message->data(), message->size() - 1) != 0 ? 1 : 0);
    } catch (const IllDefined& error) {
      concat("the program is ill-defined: ", error.what()).copy(message->data(), message->size() - 1);
      _exit(kIllDefined);
    } catch (const Error&) {
      _exit(1);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  return {status, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : message->data()};
}

Verdict check(Testbed& testbed, const Program& program, Backend backend) {
  return inChild(kSecondsPerCheck, [&] { return testbed.mismatch(program, checkedSettings(backend)); });
}

Program programFor(uint64_t seed, uint32_t lanes, uint32_t statements) {
  Program program = randomProgram(seed, lanes, statements != 0 ? statements : statementsFor(seed));
  ir::validate(program.function);
  return program;
}

/// Much quicker than `fuzz` on each seed, but it does not say what failed.
bool allPass(uint64_t first, uint64_t count, uint32_t statements) {
  const Verdict verdict = inChild(kSecondsPerCheck * count, [&] {
    for (uint64_t seed = first; seed < first + count; ++seed) {
      Testbed testbed(seed);
      for (const uint32_t lanes : {8, 16}) {
        if (std::ranges::none_of(backends, [&](Backend backend) { return backend::targetOf(backend).lanes == lanes; }))
          continue;
        const Program program = programFor(seed, lanes, statements);
        const std::vector<uint32_t> expected = testbed.runReference(program, lanes);
        for (const Backend backend : backends) {
          if (backend::targetOf(backend).lanes == lanes && testbed.run(program, checkedSettings(backend)) != expected)
            return std::string("differs");
        }
      }
    }
    return std::string();
  });
  return verdict.status == 0;
}

/// Gives whether all back ends pass.
bool fuzz(uint64_t seed, uint32_t statements) {
  Testbed testbed(seed);
  for (const Backend backend : backends) {
    Program program = programFor(seed, backend::targetOf(backend).lanes, statements);
    const Verdict verdict = check(testbed, program, backend);
    if (verdict.status == 0) continue;
    program.function = shrink(program.function, [&](const ir::Function& candidate) {
      const Verdict again = check(testbed, {candidate, program.fibers, program.lockstep, program.takesTurns}, backend);
      return again.status == verdict.status && again.message.compare(0, 8, verdict.message, 0, 8) == 0;
    });
    fmt::print("; PUMICE_BACKEND={} --first {} --fibers {}{}{}\n{}{}\n\n", nameOf(backend), seed, program.fibers,
               program.lockstep ? " --lockstep" : "", program.takesTurns ? " --turns" : "", ir::print(program.function),
               check(testbed, program, backend).message);
    std::fflush(stdout);
    return false;
  }
  return true;
}

/// In this process, for a debugger.
bool replay(const std::string& path, uint64_t seed, Program program) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  program.function = ir::parse(text.str());
  ir::validate(program.function);
  const std::string mismatch = Testbed(seed).mismatch(program, checkedSettings(Settings::fromEnvironment().backend));
  fmt::print("{}\n", mismatch.empty() ? "passes" : mismatch);
  return mismatch.empty();
}

int run(int argc, char** argv) {
  CLI::App app("Compares Pumice's back ends with a plain evaluator on random programs.");
  uint64_t first = 0;
  uint64_t count = 1000;
  uint32_t statements = 0;
  Program replayed;
  uint32_t maxFailures = 3;
  std::string path;
  app.add_option("--first", first, "The first seed");
  app.add_option("--count", count, "How many seeds");
  app.add_option("--statements", statements, "The size of every program, instead of a mix");
  app.add_option("--max-failures", maxFailures, "Stop after this many");
  app.add_flag_callback(
      "--chosen", [] { backends = {Settings::fromEnvironment().backend}; }, "Test only PUMICE_BACKEND, or the default");
  app.add_option("--replay", path, "Run this IR on PUMICE_BACKEND, with the memory of the first seed")
      ->check(CLI::ExistingFile);
  app.add_option("--fibers", replayed.fibers, "For --replay");
  app.add_flag("--lockstep", replayed.lockstep, "For --replay");
  app.add_flag("--turns", replayed.takesTurns, "For --replay");
  CLI11_PARSE(app, argc, argv);
  if (!path.empty()) return replay(path, first, replayed) ? 0 : 1;

  uint32_t failures = 0;
  uint64_t done = 0;
  while (done < count && failures < maxFailures) {
    const uint64_t limit = std::min(count, done + kSeedsPerBatch);
    if (allPass(first + done, limit - done, statements)) done = limit;
    for (; done < limit && failures < maxFailures; ++done) failures += fuzz(first + done, statements) ? 0 : 1;
  }
  for (const Backend backend : backends) fmt::print("Back end: {}\n", backend::targetOf(backend).name);
  fmt::print("{} programs, {} failures\n", done, failures);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace pumice::test

int main(int argc, char** argv) {
  try {
    return pumice::test::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
