// How findings are told: their text, their counts, their JSON, and the words of PUMICE_CHECK.
#include <nlohmann/json.hpp>

#include "checked.hpp"

namespace api {
namespace {

using pumice::test::ScopedVariable;
using pumice::test::TemporaryFolder;

constexpr const char* kFaulty = R"(layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 0) buffer Pixels { uint count; uint values[]; } pixels;
void put(uint index) {
  pixels.values[index] = 1; /* "quoted" \ */
}
void main() { put(gl_GlobalInvocationID.y * 8 + gl_GlobalInvocationID.x); })";

// Twice, with a name and a label. The last invocation is out of bounds.
void runFaulty(Checked& checked, DebugInfo debug = DebugInfo::OpLine) {
  Gpu& gpu = checked.gpu();
  const Set set = makeSet(gpu, {storage(makeBuffer(gpu, 64))});
  const Pipeline pipeline = makePipeline(
      gpu, ComputeInfo{makeModule(gpu, checked.compile(VK_SHADER_STAGE_COMPUTE_BIT, kFaulty, debug)), {set}});
  const auto find = [&](const char* name) { return vkGetInstanceProcAddr(gpu.instance.handle, name); };
  const VkDebugUtilsObjectNameInfoEXT name{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                                           VK_OBJECT_TYPE_PIPELINE, reinterpret_cast<uint64_t>(pipeline.handle),
                                           "Fill\x1b"};
  reinterpret_cast<PFN_vkSetDebugUtilsObjectNameEXT>(find("vkSetDebugUtilsObjectNameEXT"))(gpu, &name);
  run(gpu, [&](Commands& commands) {
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, "Frame"};
    reinterpret_cast<PFN_vkCmdBeginDebugUtilsLabelEXT>(find("vkCmdBeginDebugUtilsLabelEXT"))(commands, &label);
    commands.bind(pipeline, {set});
    for (int i = 0; i < 2; ++i) vkCmdDispatch(commands, 2, 1, 1);
    reinterpret_cast<PFN_vkCmdEndDebugUtilsLabelEXT>(find("vkCmdEndDebugUtilsLabelEXT"))(commands);
  });
}

std::string outputOfFaulty(const char* kinds, DebugInfo debug = DebugInfo::OpLine) {
  Checked checked(kinds);
  runFaulty(checked, debug);
  return checked.finish();
}

TEST(Report, BothKindsOfDebugInformationGiveTheLine) {
  for (const DebugInfo debug : {DebugInfo::OpLine, DebugInfo::NonSemantic}) {
    const std::string output = outputOfFaulty("out-of-bounds", debug);
    EXPECT_TRUE(output.starts_with(R"(pumice: check: out-of-bounds at test.glsl:4
    4 | pixels.values[index] = 1; /* "quoted" \ */
  invocation (3, 1, 0) of workgroup (1, 0, 0) writes pixels.values[15], but its size is 15, in a range of 64 bytes
  in put, from test.glsl:6)"))
        << output;
    EXPECT_TRUE(output.ends_with(R"(, pipeline "Fill\x1b", label "Frame"
pumice: check: 1 finding
  out-of-bounds, test.glsl:4, pixels.values: 2 times
)")) << output;
  }
}

TEST(Report, WithoutLinesItGivesTheFunctionAndTheInstruction) {
  const std::string output = outputOfFaulty("all", DebugInfo::None);
  EXPECT_TRUE(contains(output, "pumice: check: out-of-bounds at put, OpStore (word "));
  EXPECT_TRUE(contains(output, "in put, from main"));
}

TEST(Report, EachFindingIsAppendedAsALineOfJson) {
  const TemporaryFolder folder;
  const ScopedVariable file("PUMICE_CHECK_FILE", folder.write("findings", "{}\n").c_str());
  outputOfFaulty("all");
  expectMarked(R"(void main() {
    debugPrintfEXT("no finding");
    o[0] = id; // race
  })");
  std::istringstream text(folder.read("findings"));
  std::vector<nlohmann::json> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(nlohmann::json::parse(line));
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[1]["shader"].get<std::string>().size(), 32U);
  for (const char* field : {"shader", "message"}) lines[1].erase(field);
  EXPECT_EQ(lines[1], nlohmann::json::parse(R"({"kind": "out-of-bounds", "file": "test.glsl", "line": 4,
      "function": "put", "source": "pixels.values[index] = 1; /* \"quoted\" \\ */", "variable": "pixels.values",
      "index": 15, "size": 15, "invocation": [7, 1, 0], "stage": "compute", "pipeline": "Fill\\x1b", "label": "Frame"})"));
  EXPECT_EQ(lines[2]["other"]["invocation"], nlohmann::json({0, 0, 0}));
}

TEST(Report, TheCacheKeepsCheckedShadersApart) {
  const TemporaryFolder folder;
  const ScopedVariable isOn("PUMICE_CACHE", "on");
  const ScopedVariable place("PUMICE_CACHE_DIR", folder.path().c_str());
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(outputOfFaulty(""), "");
    EXPECT_TRUE(contains(outputOfFaulty("all"), "4 | pixels.values[index] = 1;"));
    EXPECT_EQ(outputOfFaulty("race,barrier"), "");
  }
  EXPECT_FALSE(std::filesystem::is_empty(folder.path()));
}

TEST(Report, AShaderBinaryServesOnlyTheChecksThatItWasMadeWith) {
  std::vector<uint64_t> binary;
  size_t bytes = 0;
  const auto create = [&](const char* kinds) {
    VkPhysicalDeviceShaderObjectFeaturesEXT objects{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                    nullptr, VK_TRUE};
    Checked checked(kinds, {{VK_EXT_SHADER_OBJECT_EXTENSION_NAME}, &objects});
    Gpu& gpu = checked.gpu();
    const Spirv code = checked.compile(VK_SHADER_STAGE_COMPUTE_BIT, "void main() {}");
    const bool isFirst = binary.empty();
    const VkShaderCreateInfoEXT info{
        .sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .codeType = isFirst ? VK_SHADER_CODE_TYPE_SPIRV_EXT : VK_SHADER_CODE_TYPE_BINARY_EXT,
        .codeSize = isFirst ? code.size() * 4 : bytes,
        .pCode = isFirst ? static_cast<const void*>(code.data()) : binary.data(),
        .pName = "main"};
    VkShaderEXT shader = VK_NULL_HANDLE;
    const VkResult result = KIT_FUNCTION(gpu, vkCreateShadersEXT)(gpu, 1, &info, nullptr, &shader);
    gpu.own(shader, KIT_FUNCTION(gpu, vkDestroyShaderEXT));
    if (isFirst) {
      binary.resize(bytes = 1 << 16);
      KIT_FUNCTION(gpu, vkGetShaderBinaryDataEXT)(gpu, shader, &bytes, binary.data());
    }
    return result;
  };
  EXPECT_EQ(create(""), VK_SUCCESS);
  EXPECT_EQ(create("all"), VK_INCOMPATIBLE_SHADER_BINARY_EXT);
  EXPECT_EQ(create(""), VK_SUCCESS);
}

TEST(Report, AbortEndsTheProcessAtTheFirstFinding) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto runAndDie = [] {
    Checked checked("out-of-bounds,abort");
    testing::internal::GetCapturedStderr();
    runFaulty(checked);
  };
  EXPECT_EXIT(runAndDie(), testing::KilledBySignal(SIGABRT), "out-of-bounds at test.glsl:4");
}

TEST(Report, AnUnknownWordIsAnError) {
  const ScopedVariable kinds("PUMICE_CHECK", "races");
  testing::internal::CaptureStderr();
  EXPECT_THROW(Instance(), std::runtime_error);
  EXPECT_TRUE(
      contains(testing::internal::GetCapturedStderr(), "PUMICE_CHECK: 'races' is not one of out-of-bounds, race"));
}

TEST(Report, PrintfPrintsOnlyWhileChecking) {
  const char* glsl = R"(layout(local_size_x = 2) in; void main() {
    if (id == 1) debugPrintfEXT("%u %d %5.2f %v3f %#x %lu %lx 100%% %s %d\n", id, -3, 1.5, vec3(1, 2, 3), 255, 1ul << 40, 1ul << 40);
  })";
  EXPECT_EQ(expectMarked(glsl, 1, false, "barrier"),
            "pumice: printf: 1 -3  1.50 1.000000, 2.000000, 3.000000 0xff 1099511627776 10000000000 100% %s %d\n");
  EXPECT_EQ(expectMarked(glsl, 1, false, ""), "");
}

}  // namespace
}  // namespace api
