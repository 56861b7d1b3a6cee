#include "util/settings.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>

#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace pumice {
namespace {

/// In the order of their enums.
constexpr auto kBackendNames = std::to_array<std::string_view>({"avx512", "avx2", "neon", "interpreter"});
constexpr auto kDebugNames = std::to_array<std::string_view>({
    "ir",
    "asm",
    "validate",
    "perf",
    "stats",
    "no-used-functions",
    "no-reachability",
    "no-promotion",
    "no-dead-variables",
    "no-grafting",
    "no-fast-paths",
    "hot-variants",
    "small-heap",
    "serial-tasks",
    "trace",
    "profile",
});
static_assert(kDebugNames.size() == static_cast<size_t>(Debug::Profile) + 1);

constexpr auto kCheckWords = std::to_array<std::string_view>(
    {"out-of-bounds", "race", "uninitialized", "barrier", "descriptor", "printf", "all", "abort"});

constexpr uint32_t kMaxThreads = 1024;

size_t indexOfWord(std::string_view setting, std::string_view word, std::span<const std::string_view> words) {
  const auto found =
      std::find_if(words.begin(), words.end(), [word](std::string_view name) { return isWord(word, name); });
  if (found != words.end()) return static_cast<size_t>(found - words.begin());
  std::string known;
  for (const std::string_view name : words) known += concat(known.empty() ? "" : ", ", name);
  fail(setting, ": '", printable(word), "' is not one of ", known);
}

Backend chooseBackend(std::string_view text) {
  if (text.empty()) {
    return *std::find_if(kBackends.begin(), kBackends.end(), cpuSupports);
  }
  const auto backend = static_cast<Backend>(indexOfWord("PUMICE_BACKEND", text, kBackendNames));
  if (!cpuSupports(backend)) fail("PUMICE_BACKEND: this CPU cannot run ", text);
  return backend;
}

uint32_t parseThreads(std::string_view text) {
  if (text.empty()) return 0;
  const std::optional<uint32_t> threads = fromChars<uint32_t>(text);
  if (!threads || *threads > kMaxThreads) {
    fail("PUMICE_THREADS: '", printable(text), "' is not a number from 0 (automatic) to ", kMaxThreads);
  }
  return *threads;
}

/// "abort" on its own checks everything.
void parseChecks(std::string_view text, Settings& settings) {
  constexpr uint32_t kPrintf = 1U << static_cast<uint32_t>(Check::Printf);
  constexpr uint32_t kAll = 2 * kPrintf - 1;
  if (const std::optional<bool> isOn = parseSwitch(text)) text = *isOn ? "all" : "";
  for (const std::string_view word : split(text, ",; \t")) {
    const size_t index = indexOfWord("PUMICE_CHECK", word, kCheckWords);
    if (kCheckWords[index] == "abort") {
      settings.abortsAtFinding = true;
    } else {
      settings.checkBits |= kCheckWords[index] == "all" ? kAll : 1U << index | kPrintf;
    }
  }
  if (settings.abortsAtFinding && settings.checkBits == 0) settings.checkBits = kAll;
}

uint64_t parseTimeout(std::string_view text) {
  constexpr auto kUnits = std::to_array<Unit>({
      {"", kNanosecondsPerSecond},
      {"ms", kNanosecondsPerSecond / 1000},
      {"s sec second seconds", kNanosecondsPerSecond},
      {"min minute minutes", 60 * kNanosecondsPerSecond},
  });
  if (text.empty() || parseSwitch(text) == false) return 0;
  const std::optional<uint64_t> nanoseconds = parseQuantity(text, kUnits);
  if (!nanoseconds) fail("PUMICE_TIMEOUT: '", printable(text), "' is not a number of seconds, such as 10 or 0.5");
  return *nanoseconds;
}

std::array<uint8_t, 4> parseVersion(std::string_view text) {
  std::array<uint8_t, 4> version{};
  if (text.empty()) return version;
  std::string_view rest = text;
  for (uint8_t& part : version) {
    const size_t dot = rest.find('.');
    const std::optional<uint8_t> number = fromChars<uint8_t>(rest.substr(0, dot));
    if (!number) break;
    part = *number;
    if (dot == std::string_view::npos) return version;
    rest.remove_prefix(dot + 1);
  }
  fail("PUMICE_CONFORMANCE_VERSION: '", printable(text), "' is not a version such as 1.3.0.0");
}

}  // namespace

std::string_view environmentVariable(const char* name) {
  // A set-user-ID program must not take its settings, and the paths among them, from its caller.
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::string_view trimmedVariable(const char* name) { return trim(environmentVariable(name)); }

std::string_view nameOf(Backend backend) { return kBackendNames[static_cast<size_t>(backend)]; }

std::string_view nameOf(Check kind) { return kCheckWords[static_cast<size_t>(kind)]; }

bool cpuSupports(Backend backend) {
  if (backend == Backend::Interpreter) return true;
#if defined(__x86_64__)
  if (backend == Backend::Neon) return false;
  // These also check that the operating system saves the registers. Every such CPU has F16C and LZCNT as well.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2");
  if (backend == Backend::Avx2) return avx2;
  return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#else
  return backend == Backend::Neon;
#endif
}

Settings Settings::fromEnvironment() {
  Settings settings;
  settings.backend = chooseBackend(trimmedVariable("PUMICE_BACKEND"));
  settings.threads = parseThreads(trimmedVariable("PUMICE_THREADS"));
  settings.conformanceVersion = parseVersion(trimmedVariable("PUMICE_CONFORMANCE_VERSION"));
  settings.timeout = parseTimeout(trimmedVariable("PUMICE_TIMEOUT"));
  for (const std::string_view word : split(trimmedVariable("PUMICE_DEBUG"), ",; \t")) {
    settings.set(static_cast<Debug>(indexOfWord("PUMICE_DEBUG", word, kDebugNames)));
  }
  parseChecks(trimmedVariable("PUMICE_CHECK"), settings);
  return settings;
}

}  // namespace pumice
