// Choosing a trial's settings from its seed, and judging it in the sandbox.
#include "trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace differential {
namespace {

constexpr std::string_view kProgressMark = "running with ";

std::string& validationMessage() {
  static std::string first;
  return first;
}

/// Rules that the layer of Debian 12 applies where Vulkan does not.
constexpr std::string_view kMistakenRules[] = {
    // To the sample count of a pipeline that discards all primitives.
    "colorAttachmentCount-06188", "pDepthAttachment-06189", "pStencilAttachment-06190",
    // To the render pass of a call that only links libraries.
    "renderPass-06061"};

void noteValidation(const char* message) {
  const std::string_view text = message;
  const auto isNamed = [&](std::string_view rule) { return text.find(rule) != std::string_view::npos; };
  // Warnings are for what is valid but unusual, such as an output that nothing reads.
  if (!text.starts_with("Validation Error") || std::ranges::any_of(kMistakenRules, isNamed)) return;
  if (validationMessage().empty()) validationMessage() = text;
}

Trial parseRequest(const std::string& request) {
  std::istringstream words(request);
  size_t family = 0;
  Trial trial;
  words >> family >> trial.seed;
  trial.family = &kFamilies[family];
  if (std::string choices; words >> choices) trial.choices = choices.substr(1);
  return trial;
}

std::string describe(const Setup& setup) {
  if (setup.backend.empty()) return setup.manifest;
  return fmt::format("PUMICE_BACKEND={} PUMICE_THREADS={} PUMICE_DEBUG={}", setup.backend, setup.threads, setup.debug);
}

Verdict judge(const Trial& trial, const Options& options, Devices& devices) {
  const std::unique_ptr<Case> subject = trial.generate();
  const auto enter = [&](Setup setup) -> kit::Device& {
    // After a crash, the last of these lines tells where it was.
    fmt::print(stderr, "{}{}\n", kProgressMark, describe(setup));
    setup.robust = subject->isRobust();
    setup.checks = options.check || subject->isFaulty();
    return devices.get(setup);
  };
  const Setup general = trial.generalSetup(options);
  const auto differenceWith = [&](const Setup& setup, Tolerance tolerance) {
    kit::Device& device = enter(setup);
    const Results got = subject->run(device);
    return compare(got, subject->expected(enter(general), subgroupSizeOf(device)), tolerance);
  };

  Verdict verdict;
  const auto check = [&](const Setup& setup, Tolerance tolerance, const char* failure) {
    const std::string difference = differenceWith(setup, tolerance);
    verdict.details += fmt::format("{}: {}\n", describe(setup), difference.empty() ? "as expected" : difference);
    if (!difference.empty() && verdict.failure.empty()) verdict.failure = failure;
  };
  check(general, Tolerance::None, "wrong without fast paths");
  check(trial.fastSetup(options), Tolerance::None, "wrong with fast paths");
  if (!options.peer.empty() && subject->isPortable())
    check({.manifest = options.peer}, Tolerance::Rounding, "the peer disagrees");
  return verdict;
}

/// What is wrong with the checker's findings in a log. A planted fault may have others in its wake.
std::string judgeFindings(std::string_view log) {
  size_t mark = log.find(kPlantedMark);
  if (mark == std::string_view::npos) return log.find("pumice: check: ") != std::string_view::npos ? "a finding" : "";
  while (mark != std::string_view::npos) {
    log.remove_prefix(mark + kPlantedMark.size());
    mark = log.find(kPlantedMark);
    const std::string_view run = log.substr(0, mark);
    const std::string_view planted = run.substr(0, run.find('\n') + 1);
    const std::string_view kind = planted.substr(0, planted.find(' '));
    if (run.find(fmt::format("pumice: check: {}", planted)) == std::string_view::npos)
      return fmt::format("the checker missed a fault: {}", kind);
  }
  return "";
}

}  // namespace

std::unique_ptr<Case> Trial::generate(Choices* taken) const {
  const Choices script = Choices::parse(choices.value_or(""));
  Dice dice = choices ? Dice(script) : Dice(seed);
  std::unique_ptr<Case> result = family->generate(dice);
  if (taken != nullptr) *taken = dice.taken();
  return result;
}

// Consecutive seeds go through every mix of stress, back end and thread count.
Setup Trial::fastSetup(const Options& options) const {
  const size_t backends = options.backends.size();
  return {options.icd, options.backends[seed / 2 % backends],
          options.threads[seed / 2 / backends % options.threads.size()], seed % 2 != 0 ? options.stress : ""};
}

// These are chosen apart from the others, so that back ends and thread counts are also compared with each other.
Setup Trial::generalSetup(const Options& options) const {
  return {options.icd, options.backends[noise(seed, 0) % options.backends.size()],
          options.threads[noise(seed, 1) % options.threads.size()], "no-fast-paths"};
}

std::string Trial::request() const {
  return fmt::format("{} {} {}", family - kFamilies, seed, choices ? "=" + *choices : "");
}

Verdict Verdict::of(const Sandbox::Answer& answer) {
  const size_t end = answer.reply.find('\n');
  Verdict verdict = answer.death.empty() ? Verdict{answer.reply.substr(0, end), answer.reply.substr(end + 1)}
                                         : Verdict{answer.death, ""};
  // A failure that is no mere difference is explained by the last that was written.
  const size_t last = answer.log.rfind(kProgressMark);
  if (!answer.death.empty() || verdict.failure == "error") {
    verdict.details += answer.log.substr(last != std::string::npos ? last : 0);
  }
  if (verdict.failure.empty()) verdict = {judgeFindings(answer.log), answer.log};
  return verdict;
}

Sandbox::Handler makeJudge(const Options& options) {
  const auto devices = std::make_shared<Devices>(options.validate ? noteValidation : nullptr);
  return [options, devices](const std::string& request) {
    Verdict verdict;
    validationMessage().clear();
    try {
      verdict = judge(parseRequest(request), options, *devices);
    } catch (const std::exception& error) {
      verdict = {"error", fmt::format("{}\n", error.what())};
    }
    if (!validationMessage().empty()) verdict = {"invalid", validationMessage() + "\n"};
    return fmt::format("{}\n{}", verdict.failure, verdict.details);
  };
}

}  // namespace differential
