// The differential tester: runs seeded random cases through the Vulkan API, and shrinks those that fail.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <map>

#include "shrink.hpp"
#include "trial.hpp"
#include "util/settings.hpp"

namespace differential {
namespace {

struct Arguments : Options {
  std::string program;
  std::string family;
  uint64_t seed = 1;
  uint64_t cases = 1000;
  std::optional<std::string> choices;
  uint32_t jobs = 1;
  uint32_t timeout = 60;
  uint32_t maxFailures = 3;
  uint32_t attempts = 3000;
  bool print = false;
  bool requireReach = false;
  std::string repeated;  ///< The options that a repeating command needs, as they were given.
};

/// A path of the driver that short work does not reach, and the words of PUMICE_DEBUG=stats that show that it was.
struct Landmark {
  std::string_view family;
  std::string_view name;
  std::string_view words;
  bool needsEightLanes = false;  ///< AVX2 or NEON must be among the back ends that are tested.
};

constexpr Landmark kLandmarks[] = {
    {"compute", "compute kernels in lockstep", "compute in lockstep:", true},
    {"compute", "compute kernels that take turns", "compute in lockstep in turns:", true},
    {"graphics", "fragment kernels that take turns", "fragment_vectors in lockstep in turns:", true},
    {"graphics", "fragment kernels for whole blocks", "fragment_vectors"},
    {"graphics", "fragment kernels in lockstep", "fragment_quads in lockstep:", true},
    {"graphics", "a full geometry heap", "the geometry heap is full"},
};

struct Sweep {
  std::map<std::string, uint64_t> casesByBackend;
  std::map<std::string, uint64_t> failuresByBackend;
  std::map<std::string_view, uint64_t> casesByLandmark;
  std::vector<std::pair<Trial, Verdict>> failures;
};

std::vector<std::string> backendsOfThisCpu() {
  std::vector<std::string> names;
  for (const pumice::Backend backend : pumice::kBackends) {
    if (pumice::cpuSupports(backend)) names.emplace_back(pumice::nameOf(backend));
  }
  return names;
}

/// Stops at once if a driver does not start. An older one that only lacks the words for stress is tested without them.
void checkDrivers(Arguments& arguments) {
  const auto problemWith = [&](const Setup& setup) {
    Sandbox sandbox(
        [&](const std::string& /*request*/) -> std::string {
          try {
            Devices(nullptr).get(setup);
            return "";
          } catch (const std::exception& error) {
            return error.what();
          }
        },
        arguments.timeout);
    sandbox.send("");
    const Sandbox::Answer answer = sandbox.receive();
    const std::string problem = answer.reply + answer.death;
    return problem.empty() ? problem : answer.log + problem;
  };
  const auto require = [&](const char* what, const std::string& manifest) {
    const std::string problem = problemWith({.manifest = manifest});
    if (!problem.empty()) throw std::runtime_error(fmt::format("{} does not start: {}", what, problem));
  };
  require("the driver (see --icd)", arguments.icd);
  if (!arguments.peer.empty()) require("the peer", arguments.peer);
  if (!problemWith({.manifest = arguments.icd, .debug = arguments.stress}).empty()) {
    fmt::print("The driver refuses PUMICE_DEBUG={}, so the cases run without.\n", arguments.stress);
    arguments.stress.clear();
  }
}

Sweep sweep(const Arguments& arguments, const Family& family) {
  std::vector<std::unique_ptr<Sandbox>> sandboxes(arguments.jobs);
  for (auto& sandbox : sandboxes) sandbox = std::make_unique<Sandbox>(makeJudge(arguments), arguments.timeout);
  std::vector<Trial> running(arguments.jobs);
  Sweep result;
  uint64_t started = 0;
  const auto startNext = [&](size_t job) {
    if (started == arguments.cases || result.failures.size() >= arguments.maxFailures) return;
    running[job] = {&family, arguments.seed + started++, arguments.choices};
    if (arguments.print) fmt::print("// Seed {}\n{}\n", running[job].seed, running[job].generate()->text());
    sandboxes[job]->send(running[job].request());
  };

  for (size_t job = 0; job < arguments.jobs; ++job) startNext(job);
  while (std::ranges::any_of(sandboxes, &Sandbox::isBusy)) {
    const size_t job = Sandbox::waitForAny(sandboxes);
    const Sandbox::Answer answer = sandboxes[job]->receive();
    const std::string backend = running[job].fastSetup(arguments).backend;
    ++result.casesByBackend[backend];
    for (const Landmark& landmark : kLandmarks) {
      result.casesByLandmark[landmark.name] += answer.log.find(landmark.words) != std::string::npos;
    }
    if (const Verdict verdict = Verdict::of(answer); !verdict.failure.empty()) {
      fmt::print("{} seed {}: {}\n", family.name, running[job].seed, verdict.failure);
      ++result.failuresByBackend[backend];
      result.failures.emplace_back(running[job], verdict);
    }
    startNext(job);
  }
  return result;
}

void shrinkAndShow(const Arguments& arguments, Trial trial, Verdict verdict) {
  Sandbox sandbox(makeJudge(arguments), arguments.timeout);
  const auto fails = [&](const Choices& choices) {
    sandbox.send(Trial{trial.family, trial.seed, choices.text()}.request());
    const Verdict now = Verdict::of(sandbox.receive());
    if (now.failure != verdict.failure) return false;
    verdict = now;
    return true;
  };
  Choices original;
  trial.generate(&original);
  const bool repeats = arguments.attempts == 0 || fails(original);
  if (repeats && arguments.attempts != 0) {
    trial.choices = shrink(original, trial.family->generate, fails, arguments.attempts).text();
  }
  fmt::print("\n==== {} seed {}: {}{}\n{}\n{}", trial.family->name, trial.seed, verdict.failure,
             repeats ? "" : ", but not when run again by itself", trial.generate()->text(), verdict.details);
  fmt::print("To repeat it:\n  {} {} --seed {} --cases 1{}{}\n\n", arguments.program, trial.family->name, trial.seed,
             arguments.repeated, trial.choices ? fmt::format(" --choices '{}'", *trial.choices) : "");
}

/// Lines that end in "same" or "DIFFERENT" are what scripts/count_tests.py counts.
bool summarise(const Arguments& arguments, Sweep& result, double seconds) {
  uint64_t cases = 0;
  for (const auto& [backend, count] : result.casesByBackend) {
    cases += count;
    fmt::print("{} {} cases on {}: {}\n", count, arguments.family, backend,
               result.failuresByBackend[backend] == 0 ? "same" : "DIFFERENT");
  }
  bool reachedAll = true;
  for (const Landmark& landmark : kLandmarks) {
    const auto hasEightLanes = [](const std::string& backend) { return backend == "avx2" || backend == "neon"; };
    const bool hasBackend = !landmark.needsEightLanes || std::ranges::any_of(arguments.backends, hasEightLanes);
    if (landmark.family != arguments.family || !hasBackend) continue;
    const uint64_t count = result.casesByLandmark[landmark.name];
    fmt::print("{} cases reached {}\n", count, landmark.name);
    reachedAll &= count != 0;
  }
  fmt::print("{} of {} cases failed, at {:.0f} cases a second\n", result.failures.size(), cases, cases / seconds);
  if (arguments.requireReach && !reachedAll) fmt::print("A path that --require-reach asks for was not reached\n");
  return result.failures.empty() && (reachedAll || !arguments.requireReach);
}

void declareOptions(CLI::App& app, Arguments& arguments) {
  std::vector<std::string> families;
  for (const Family& family : kFamilies) families.emplace_back(family.name);
  const auto checkChoices = [](const std::string& text) -> std::string {
    try {
      Choices::parse(text);
      return "";
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
  };
  const CLI::Range positive(1U, UINT32_MAX, "POSITIVE");
  app.option_defaults()->always_capture_default();
  app.add_option("family", arguments.family, "The kind of case")->required()->check(CLI::IsMember(families));
  app.add_option("--seed", arguments.seed, "The first seed")->check(CLI::Range(0U, UINT32_MAX));
  app.add_option("--cases", arguments.cases, "How many seeds to run")->check(positive);
  app.add_option("--choices", arguments.choices, "A shrunk case, as a failure gives it")->check(checkChoices);
  app.add_option("-j,--jobs", arguments.jobs, "Cases that run at once")->check(CLI::Range(1, 256));
  app.add_option("--icd", arguments.icd, "The driver's manifest, if not the loader's choice")->check(CLI::ExistingFile);
  app.add_option("--peer", arguments.peer, "The manifest of a driver to compare with")->check(CLI::ExistingFile);
  app.add_flag("--validate", arguments.validate, "Check the cases with the validation layer");
  app.add_flag("--check", arguments.check, "Run under PUMICE_CHECK=all, which must find nothing");
  app.add_option("--backends", arguments.backends, "The back ends to go through")
      ->delimiter(',')
      ->check(CLI::IsMember(arguments.backends));
  app.add_option("--threads", arguments.threads, "The thread counts to go through")
      ->delimiter(',')
      ->check(CLI::Range(1, 1024));
  app.add_option("--timeout", arguments.timeout, "Seconds after which a case counts as a hang")->check(positive);
  app.add_option("--max-failures", arguments.maxFailures, "Stop after so many failures")->check(positive);
  app.add_option("--attempts", arguments.attempts, "Smaller cases to try for each failure")
      ->check(CLI::Range(0U, UINT32_MAX));
  app.add_flag("--print", arguments.print, "Print each case");
  app.add_flag("--require-reach", arguments.requireReach, "Fail unless each of the counted paths was reached");
}

int run(Arguments& arguments) {
  const Family& family = *std::ranges::find(kFamilies, arguments.family, &Family::name);
  const char* fromEnvironment = std::getenv("VK_ICD_FILENAMES");
  const std::string icd = arguments.icd.empty() && fromEnvironment != nullptr ? fromEnvironment : arguments.icd;
  // Choosing a peer changes the environment, so the driver must then have a name to go back to.
  if (icd.empty() && !arguments.peer.empty()) throw std::runtime_error("--peer needs --icd or VK_ICD_FILENAMES");
  arguments.icd = icd;
  arguments.repeated =
      fmt::format(" --backends {} --threads {}{}{}{}", fmt::join(arguments.backends, ","),
                  fmt::join(arguments.threads, ","), icd.empty() ? "" : fmt::format(" --icd '{}'", icd),
                  arguments.peer.empty() ? "" : fmt::format(" --peer '{}'", arguments.peer),
                  arguments.validate ? " --validate" : "");
  if (arguments.check) arguments.repeated += " --check";
  checkDrivers(arguments);

  const auto start = std::chrono::steady_clock::now();
  Sweep result = sweep(arguments, family);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  for (const auto& [trial, verdict] : result.failures) shrinkAndShow(arguments, trial, verdict);
  return summarise(arguments, result, seconds.count()) ? 0 : 1;
}

}  // namespace
}  // namespace differential

int main(int argc, char** argv) {
  differential::Arguments arguments;
  arguments.program = argv[0];
  arguments.backends = differential::backendsOfThisCpu();
  CLI::App app("Runs random Vulkan programs, checks their results and shrinks those that fail.");
  differential::declareOptions(app, arguments);
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return differential::run(arguments);
  } catch (const std::exception& error) {
    fmt::print(stderr, "differential: {}\n", error.what());
    return 2;
  }
}
