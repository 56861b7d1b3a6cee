// PUMICE_DEBUG=profile, and names in the timeline and the perf map. Each test runs a new process, and reads what it has
// printed by its end. Counts are exact. Of times, a test asks only that a shader which does nearly all the work is
// first.
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>
#include <regex>

#include "gradient.hpp"
#include "kit/shader_objects.hpp"
#include "naming.hpp"
#include "util/settings.hpp"

namespace api {
namespace {

constexpr const char* kDoesLittle = R"(
  layout(local_size_x = 64) in;
  layout(binding = 0) buffer Data { float values[]; };
  void main() { values[gl_LocalInvocationIndex] = 1; })";

// Its work is on line 7.
constexpr const char* kDoesMuch = R"(
  layout(local_size_x = 64) in;
  layout(binding = 0) buffer Data { float values[]; };
  void main() {
    float x = values[gl_LocalInvocationIndex];
    for (int i = 0; i < 2000; ++i)
      x = sin(x) + cos(x * 3) + exp(-x * x) + atan(x);
    values[gl_LocalInvocationIndex] = x;
  })";

constexpr const char* kHalfWhite = "layout(location = 0) out vec4 color; void main() { color = vec4(0.5); }";

/// Takes any text, and keeps it.
class Keeper : public testing::MatcherInterface<const std::string&> {
 public:
  explicit Keeper(std::string& kept) : kept_(kept) {}

  bool MatchAndExplain(const std::string& text, testing::MatchResultListener* /*listener*/) const override {
    kept_ = text;
    return true;
  }
  void DescribeTo(std::ostream* stream) const override { *stream << "any text"; }

 private:
  std::string& kept_;
};

/// The standard error of a new process that runs `body` under these words of PUMICE_DEBUG. Once a test.
std::string outputOf(const char* debug, const std::function<void()>& body) {
  std::string output;
  EXPECT_EXIT(
      {
        alarm(300);
        setenv("PUMICE_DEBUG", debug, 1);
        body();
        std::exit(0);
      },
      testing::ExitedWithCode(0), testing::MakeMatcher(new Keeper(output)));
  return output;
}

/// Whether a line ends in the pattern, in which a space stands for any number of them.
testing::AssertionResult hasRow(const std::string& text, const std::string& pattern) {
  if (std::regex_search(text, std::regex(std::regex_replace(pattern, std::regex(" "), " +") + "\n")))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << pattern << " is not in:\n" << text;
}

/// The line that comes so many after the first one with `title`.
std::string lineAfter(const std::string& text, const char* title, int lines) {
  std::istringstream rest(text.substr(std::min(text.find(title), text.size())));
  std::string line;
  while (std::getline(rest, line) && lines-- > 0) {
  }
  return line;
}

class Computer : public NamingGpu {
 public:
  Pipeline pipeline(const char* glsl, const char* pipelineName, VkPipelineCache cache = VK_NULL_HANDLE) {
    const ComputeInfo info{.shader = shaderWithLines(VK_SHADER_STAGE_COMPUTE_BIT, glsl), .sets = {set}, .cache = cache};
    return name(makePipeline(*this, info), pipelineName);
  }
  void dispatch(Commands& commands, const Pipeline& bound, uint32_t groups = 1) const {
    commands.bind(bound, {set});
    vkCmdDispatch(commands, groups, 1, 1);
  }
  void dispatchOnce(const Pipeline& bound, const char* labelText) {
    run(*this, [&](Commands& commands) {
      beginLabel(commands, labelText);
      dispatch(commands, bound);
      endLabel(commands);
    });
  }

  Set set = makeSet(*this, {storage(makeBuffer(*this, 256))});
};

TEST(Profiler, FindsTheSlowLabelPipelineShaderAndLine) {
  const std::string profile = outputOf("profile", [] {
    Computer gpu;
    const Pipeline quick = gpu.pipeline(kDoesLittle, "Quick");
    const Pipeline slow = gpu.pipeline(kDoesMuch, "Slow");
    gpu.dispatchOnce(quick, "Prepare");
    gpu.dispatchOnce(slow, "Simulate");
    for (const std::clock_t start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 2;)
      gpu.dispatchOnce(slow, "Simulate");
  });
  EXPECT_TRUE(contains(lineAfter(profile, "By label and pass", 2), "Simulate")) << profile;
  EXPECT_TRUE(contains(lineAfter(profile, "By pipeline and shader", 2), "pipeline \"Slow\""));
  EXPECT_TRUE(contains(lineAfter(profile, "By pipeline and shader", 3), " (test.glsl)"));
  EXPECT_TRUE(contains(lineAfter(profile, "Hottest source lines", 1), "test.glsl:7 in main"));
  EXPECT_TRUE(hasRow(profile, " 1 pipeline \"Quick\""));
}

TEST(Profiler, CountsCallsInvocationsAndOverdraw) {
  const std::string profile = outputOf("profile", [] {
    NamingGpu gpu;
    const Image target = makeImage(gpu, {.width = 100, .height = 50});
    gpu.name(VK_OBJECT_TYPE_IMAGE, target.handle, "Screen");
    GraphicsInfo info{
        gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader),
        gpu.name(VK_OBJECT_TYPE_SHADER_MODULE, gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT, kHalfWhite), "white.frag")};
    const Pipeline opaque = makePipeline(gpu, info);
    info.blend = Blend::Alpha;
    const Pipeline glass = gpu.name(makePipeline(gpu, info), "Glass");
    for (int frame = 0; frame < 2; ++frame) {
      run(gpu, [&](Commands& commands) {
        commands.beginPass({.colors = {{&target}}});
        commands.bind(opaque);
        vkCmdDraw(commands, 3, 1, 0, 0);
        gpu.beginLabel(commands, "Windows");
        commands.bind(glass);
        for (int pane = 0; pane < 3; ++pane) vkCmdDraw(commands, 3, 1, 0, 0);
        gpu.endLabel(commands);
        commands.endPass();
      });
    }
  });
  EXPECT_TRUE(hasRow(profile, R"( 2 10000 1\.00 100x50 pass "Screen")"));
  EXPECT_TRUE(hasRow(profile, R"( 6 30000 3\.00 Windows: 100x50 pass "Screen")"));
  EXPECT_TRUE(hasRow(profile, R"( 6 pipeline "Glass")"));
  EXPECT_TRUE(hasRow(profile, R"( 2 pipeline "white.frag")"));
  EXPECT_TRUE(hasRow(profile, R"( 18 .*vertex shader \w{12})"));
  EXPECT_TRUE(hasRow(profile, R"( 30000 .*fragment shader \w{12})"));
}

TEST(Profiler, LabelsNestAcrossQueuesAndCommandBuffersAndStayText) {
  const std::string profile = outputOf("profile", [] {
    Computer gpu;
    const Pipeline pipeline = gpu.pipeline(kDoesLittle, "Clear\x1b[2J\nScreen");
    const VkDebugUtilsLabelEXT level = NamingGpu::label("Level");
    KIT_FUNCTION(gpu, vkQueueBeginDebugUtilsLabelEXT)(gpu.queue, &level);
    run(gpu, [&](Commands& commands) { gpu.beginLabel(commands, "Frame"); });
    gpu.dispatchOnce(pipeline, "Inner");
    KIT_FUNCTION(gpu, vkQueueEndDebugUtilsLabelEXT)(gpu.queue);
    run(gpu, [&](Commands& commands) {
      gpu.endLabel(commands);
      gpu.endLabel(commands);  // One too many.
      gpu.dispatch(commands, pipeline, 3);
      gpu.dispatch(commands, pipeline, 3);
      for (int forgotten = 0; forgotten < 100; ++forgotten) gpu.beginLabel(commands, "x");
      gpu.dispatch(commands, pipeline);
    });
  });
  EXPECT_TRUE(hasRow(profile, " 1 Level / Frame / Inner"));
  EXPECT_TRUE(hasRow(profile, R"( 2 \(no label, outside passes\))"));
  EXPECT_TRUE(hasRow(profile, " 1 x( / x){15}"));
  EXPECT_TRUE(hasRow(profile, R"( 4 pipeline "Clear\\x1[bB]\[2J\\x0[aA]Screen")"));
  EXPECT_TRUE(hasRow(profile, R"( 512 .*compute shader \w{12} \(test.glsl\))"));
}

TEST(Profiler, NamesShaderObjects) {
  const std::string profile = outputOf("profile", [] {
    VkPhysicalDeviceShaderObjectFeaturesEXT features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                     nullptr, VK_TRUE};
    NamingGpu gpu({.extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME}, .features = &features});
    const auto make = [&](VkShaderStageFlagBits stage, const char* glsl, const char* name) {
      return gpu.name(VK_OBJECT_TYPE_SHADER_EXT, makeShader(gpu, {stage, compileGlsl(stage, glsl)}), name);
    };
    const Image target = makeImage(gpu, {.width = 4, .height = 4});
    run(gpu, [&](Commands& commands) {
      commands.beginPass({.colors = {{&target}}});
      setState(gpu, commands, {}, {4, 4});
      bindShaders(gpu, commands, make(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader, "Triangle"),
                  make(VK_SHADER_STAGE_FRAGMENT_BIT, kHalfWhite, "Grey"));
      vkCmdDraw(commands, 3, 1, 0, 0);
      commands.endPass();
    });
  });
  EXPECT_TRUE(hasRow(profile, R"( 1 pipeline "Triangle \+ Grey")"));
}

TEST(Profiler, IsPrintedOnceWithoutDestroyingTheDeviceAndTakesNoSignal) {
  const std::string profile = outputOf("profile", [] {
    const auto handlers = [] {
      std::vector<void (*)(int)> all;
      for (const int number : {SIGPROF, SIGALRM, SIGVTALRM, SIGUSR1, SIGUSR2, SIGURG, SIGIO, SIGRTMIN, SIGRTMAX}) {
        struct sigaction action {};
        sigaction(number, nullptr, &action);
        all.push_back(action.sa_handler);
      }
      return all;
    };
    const auto before = handlers();
    loadDrawAndUnload();
    drawGradient(immortalDevice());
    if (handlers() != before) std::exit(1);
  });
  EXPECT_EQ(profile.rfind("pumice: profile of profiler_test: "), 0U) << profile;
  EXPECT_TRUE(hasRow(profile, R"( 2 131 k 1\.00 256x256 pass)"));
}

TEST(Profiler, SaysNothingIfNothingRan) {
  EXPECT_EQ(outputOf("profile", [] { const NamingGpu gpu; }), "");
}

TEST(Profiler, PutsTheKeysThatItPrintsOnDiskEvenIfTheApplicationsCacheHadThem) {
  const std::string output = outputOf("profile", [] {
    const pumice::test::TemporaryFolder folder;
    setenv("PUMICE_CACHE", "on", 1);
    setenv("PUMICE_CACHE_DIR", (folder / "cache").c_str(), 1);
    Computer gpu;
    VkPipelineCache cache = gpu.create(vkCreatePipelineCache, vkDestroyPipelineCache,
                                       VkPipelineCacheCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
    gpu.pipeline(kDoesLittle, nullptr, cache);
    std::filesystem::remove_all(folder / "cache");
    gpu.dispatchOnce(gpu.pipeline(kDoesLittle, nullptr, cache), "Frame");
    for (const auto& file : std::filesystem::directory_iterator(folder / "cache")) std::cerr << file.path() << '\n';
  });
  std::smatch key;
  ASSERT_TRUE(std::regex_search(output, key, std::regex(R"(compute shader (\w{12}))"))) << output;
  EXPECT_TRUE(contains(output, "/cache/" + key.str(1)));
}

TEST(Names, ReachTheDiskCacheWithNoToolOn) {
  const std::string entries = outputOf("", [] {
    const pumice::test::TemporaryFolder folder;
    setenv("PUMICE_CACHE", "on", 1);
    setenv("PUMICE_CACHE_DIR", (folder / "cache").c_str(), 1);
    Computer().pipeline(kDoesLittle, "Particles");
    for (const auto& file : std::filesystem::directory_iterator(folder / "cache"))
      std::ranges::copy_if(pumice::test::readFile(file.path()), std::ostream_iterator<char>(std::cerr),
                           [](char c) { return c > ' '; });
  });
  EXPECT_TRUE(contains(entries, "profiler_testParticles"));
}

TEST(Names, AppearInTheTimeline) {
  const std::string timeline = outputOf("trace", [] {
    const pumice::test::TemporaryFolder folder;
    setenv("PUMICE_TRACE_FILE", (folder / "trace.json").c_str(), 1);
    {
      Computer gpu;
      gpu.dispatchOnce(gpu.pipeline(kDoesLittle, R"(Say "\")"), "Frame");
      drawGradient(gpu);
    }
    std::cerr << folder.read("trace.json");
  });
  const nlohmann::json events = nlohmann::json::parse(timeline)["traceEvents"];
  const auto argumentsOf = [&](const char* name) {
    const auto found =
        std::find_if(events.begin(), events.end(), [&](const auto& event) { return event["name"] == name; });
    return found != events.end() ? (*found)["args"] : nlohmann::json::object();
  };
  EXPECT_EQ(argumentsOf("dispatch")["pipeline"], R"(Say "\")");
  EXPECT_EQ(argumentsOf("dispatch")["label"], "Frame");
  EXPECT_TRUE(hasRow(argumentsOf("dispatch").value("shaders", "") + '\n', R"(compute shader \w{12} \(test.glsl\))"));
  EXPECT_EQ(argumentsOf("tiles")["pass"], "256x256 pass");
}

TEST(Names, AppearInThePerfMap) {
  if (pumice::Settings::fromEnvironment().backend == pumice::Backend::Interpreter)
    GTEST_SKIP() << "it generates no code";
  const std::string map = outputOf("perf", [] {
    Computer gpu;
    gpu.dispatchOnce(gpu.pipeline(kDoesLittle, "Two\nlines"), "Frame");
    const std::string path = pumice::concat("/tmp/perf-", getpid(), ".map");
    std::cerr << pumice::test::readFile(path);
    std::filesystem::remove(path);
  });
  EXPECT_TRUE(
      hasRow(map, R"(compute: compute shader \w{12} \(test.glsl\), pipeline "Two\\x0[aA]lines", label "Frame")"));
}

}  // namespace
}  // namespace api
