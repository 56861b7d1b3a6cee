// Times one scene on the driver that the Vulkan loader finds. One scene a process keeps peak memory and start-up
// honest. compare.py runs this program for many scenes and drivers.
#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "picture.hpp"
#include "scene.hpp"
#include "scenes/holdout/holdout.hpp"

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;
constexpr int kUnsupportedStatus = 77;

struct Options {
  std::string scene;
  std::pair<uint32_t, uint32_t> size{1920, 1080};
  double seconds = 1;
  double pause = 0;
  size_t leastSteps = 3;
  std::string output;
  std::string expected;
  bool json = false;
  bool validate = false;
  bool list = false;
};

// A table is built only when the search reaches it, so the long last one adds nothing to the time of start-up.
constexpr std::array kTables{
    meshScenes,          multipassScenes,       screenScenes,   effectScenes,      appliedKernels,
    numericKernels,      integerKernels,        imageKernels,   transferScenes,    latencyScenes,
    overheadScenes,      compilerScenes,        demoScenes,     holdoutWorlds,     holdoutFlatScenes,
    holdoutFloatKernels, holdoutIntegerKernels, rayQueryScenes, rayPipelineScenes, wideScenes};

Scene findScene(const std::string& name) {
  for (const auto table : kTables) {
    for (const Scene& scene : table()) {
      if (scene.name == name || scene.name.ends_with("/" + name)) return scene;
    }
  }
  throw std::runtime_error("there is no scene '" + name + "'; --list names them");
}

double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// getrusage() would also count the process that started this one.
double peakMebibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

// Sorted.
std::vector<double> timeSteps(const Workload& workload, const Options& options) {
  std::vector<double> times;
  const Clock::time_point start = Clock::now();
  while (times.size() < workload.maxSteps &&
         (times.size() < options.leastSteps || millisecondsSince(start) < options.seconds * 1000)) {
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(options.pause));
    const Clock::time_point before = Clock::now();
    workload.step(uint32_t(times.size()) + 1);
    times.push_back(millisecondsSince(before));
  }
  std::sort(times.begin(), times.end());
  return times;
}

[[noreturn]] void stopOnValidationMessage(const char* message) {
  fmt::print(stderr, "{}\n", message);
  std::_Exit(1);
}

nlohmann::json measure(const Options& options, Clock::time_point processStart) {
  const Scene scene = findScene(options.scene);
  const Instance instance(options.validate ? stopOnValidationMessage : nullptr);
  Context context(instance, options.size.first, options.size.second, scene.needs);
  const Workload workload = scene.setUp(context);
  workload.step(0);
  nlohmann::json result{{"scene", scene.name},
                        {"device", instance.properties.deviceName},
                        {"ms", millisecondsSince(processStart)},
                        {"steps", 0}};
  if (options.seconds > 0 && workload.maxSteps > 0) {
    const std::clock_t cpuStart = std::clock();
    const std::vector<double> times = timeSteps(workload, options);
    result["cpu_ms"] = 1000.0 * double(std::clock() - cpuStart) / CLOCKS_PER_SEC / double(times.size());
    result["ms"] = times[times.size() / 2];
    result["steps"] = times.size();
    workload.step(0);  // What is checked comes after what was timed.
  }
  result["peak_mib"] = peakMebibytes();
  if (workload.readBack) workload.readBack();
  result["hash"] =
      workload.hashed ? fmt::format("{:016x}", XXH3_64bits(workload.output.mapped, workload.output.size)) : "";
  if (workload.verify) workload.verify();
  result["picture"] = workload.picture.width != 0;
  if (workload.picture.width == 0) return result;
  if (!options.output.empty()) savePicture(workload, options.output);
  if (!options.expected.empty()) result["mean_error"] = expectPicture(workload, options.expected);
  return result;
}

void describe(const nlohmann::json& result, const Options& options) {
  const size_t steps = result["steps"];
  fmt::print("{} on {}: {:.3f} ms {}, peak memory {:.0f} MiB\n", result["scene"].get<std::string>(),
             result["device"].get<std::string>(), result["ms"].get<double>(),
             steps ? fmt::format("a frame (median of {})", steps) : "from the start to the first result",
             result["peak_mib"].get<double>());
  if (!result["picture"]) {
    if (!options.output.empty() || !options.expected.empty()) fmt::print("This scene draws no picture\n");
    return;
  }
  if (!options.expected.empty()) fmt::print("Mean error {:.2f} of 255\n", result["mean_error"].get<double>());
  if (!options.output.empty()) fmt::print("Wrote {}\n", options.output);
}

int runProgram(int argc, char** argv) {
  const Clock::time_point processStart = Clock::now();
  Options options;
  CLI::App app("Times a scene on the Vulkan driver that VK_ICD_FILENAMES names.");
  auto* choice = app.add_option_group("What to do")->require_option(1);
  choice->add_option("scene", options.scene, "A scene's name, with or without its group");
  choice->add_flag("--list", options.list, "Name the scenes");
  app.add_option("--size", options.size, "Of the picture (default: 1920x1080)")
      ->delimiter('x')
      ->type_name("WxH")
      ->check(CLI::Range(16, 16384));
  app.add_option("--seconds", options.seconds, "How long to repeat it (default: 1); 0 runs it once")
      ->check(CLI::Range(0.0, 3600.0));
  app.add_option("--least-steps", options.leastSteps, "However long they take (default: 3)")
      ->check(CLI::Range(1, 1000000));
  app.add_option("--pause", options.pause, "Milliseconds to sleep before each step (default: 0)")
      ->check(CLI::Range(0.0, 60000.0));
  app.add_option("-o,--output", options.output, "Write the picture to this .png or .jpg");
  app.add_option("--expect", options.expected, "Fail unless the picture is like this one")->check(CLI::ExistingFile);
  app.add_flag("--validate", options.validate, "Run under the validation layer");
  app.add_flag("--json", options.json, "Print the result as JSON");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (options.list) {
    for (const auto table : kTables) {
      for (const Scene& scene : table()) fmt::print("{}\n", scene.name);
    }
  } else if (options.json) {
    fmt::print("{}\n", measure(options, processStart).dump());
  } else {
    describe(measure(options, processStart), options);
  }
  return 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::runProgram(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pumice-bench: %s\n", error.what());
    return dynamic_cast<const bench::Unsupported*>(&error) ? bench::kUnsupportedStatus : 1;
  }
}
