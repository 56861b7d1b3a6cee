#include "options.hpp"

#include <getopt.h>

#include <array>
#include <cstdio>

#include "util/error.hpp"
#include "util/text.hpp"

namespace pumice::run {
namespace {

constexpr const char* kUsage = R"(Usage: pumice-run [OPTIONS] PROGRAM [ARGS...]
Runs a program with Pumice as its only Vulkan driver.

  --gl              Run OpenGL on Pumice too, through Mesa's Zink
  --wgpu            Let wgpu see the device, by giving it a conformance version
  --check[=KINDS]   Check the shaders, for all kinds of fault or for a list; fail on a finding
  --profile         Print at exit where the time went
  --require         Fail if neither the program nor a child of it ran any work on Pumice
  --icd MANIFEST    Use this driver, such as another build, with the same settings
  -h, --help        Print this
  --version         Print the version

The exit status is the program's. If that is 0, it becomes 121 after a finding, and 122 if
--require is not met. It is 125 on wrong usage, 126 if the program cannot run, and 127 if it
is not found.
)";

constexpr auto kOptions = std::to_array<option>({
    {"gl", no_argument, nullptr, 'g'},
    {"wgpu", no_argument, nullptr, 'w'},
    {"check", optional_argument, nullptr, 'c'},
    {"profile", no_argument, nullptr, 'p'},
    {"require", no_argument, nullptr, 'r'},
    {"icd", required_argument, nullptr, 'i'},
    {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, 'v'},
    {},
});

template <typename... Parts>
[[noreturn]] void failUsage(const Parts&... parts) {
  fail(parts..., "\nTry 'pumice-run --help'.");
}

}  // namespace

std::optional<Options> parseOptions(int argc, char** argv) {
  Options options;
  while (optind < argc) {
    const std::string word = printable(argv[optind]);
    // The + ends our options at the program's name, and the : leaves the messages to us.
    const int letter = getopt_long(argc, argv, "+:h", kOptions.data(), nullptr);
    if (letter == -1) break;
    switch (letter) {
      case 'g': options.gl = true; break;
      case 'w': options.wgpu = true; break;
      case 'c':
        options.check = optarg != nullptr ? optarg : "all";
        if (split(*options.check, ",; \t").empty()) failUsage("'", word, "' names no kind of fault");
        break;
      case 'p': options.profile = true; break;
      case 'r': options.require = true; break;
      case 'i': options.manifest = optarg; break;
      case 'h': std::fputs(kUsage, stdout); return std::nullopt;
      case 'v': std::puts("pumice-run " PUMICE_VERSION); return std::nullopt;
      case ':': failUsage("'", word, "' needs a value");
      default: failUsage("'", word, "' is not an option");
    }
  }
  if (optind >= argc) failUsage("no program is named");
  options.command = argv + optind;
  return options;
}

}  // namespace pumice::run
