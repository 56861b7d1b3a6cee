// Shader extensions that glslang, the assembler or the validation layer predate. In assembly, `!` gives a word as it
// is: an enumerant, or an instruction's length and opcode.
#include <bit>
#include <cmath>
#include <list>

#include "harness.hpp"

namespace api {
namespace {

// Device options with all that the driver offers of these extensions.
struct Extensions : DeviceOptions {
  struct Features {
    VkStructureType type;
    void* next;
    std::array<VkBool32, 2> members;
  };

  explicit Extensions(const Instance& instance) {
#define ADD(vendor, name, suffix) \
  add(VK_##vendor##_##name##_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name##_##suffix)
    ADD(EXT, SHADER_REPLICATED_COMPOSITES, FEATURES_EXT);
    ADD(KHR, COMPUTE_SHADER_DERIVATIVES, FEATURES_KHR);
    ADD(KHR, MAINTENANCE_8, FEATURES_KHR);
    ADD(KHR, SHADER_EXPECT_ASSUME, FEATURES);
    ADD(KHR, SHADER_FLOAT_CONTROLS_2, FEATURES);
    ADD(KHR, SHADER_MAXIMAL_RECONVERGENCE, FEATURES_KHR);
    ADD(KHR, SHADER_QUAD_CONTROL, FEATURES_KHR);
    ADD(KHR, SHADER_SUBGROUP_ROTATE, FEATURES);
#undef ADD
    VkPhysicalDeviceFeatures2 query{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, features};
    vkGetPhysicalDeviceFeatures2(instance.physical, &query);
  }

  void add(const char* name, VkStructureType type) {
    extensions.push_back(name);
    features = &chain.emplace_back(Features{type, features});
  }

  std::list<Features> chain;
};

class ShaderExtension : public testing::Test {
 protected:
  // Each of eight invocations has its word of the buffer as %word and %x, and replaces it by %result.
  std::vector<uint32_t> map(const std::vector<uint32_t>& words, const std::string& modes, const std::string& globals,
                            const std::string& body, std::vector<Binding> bindings = {}) {
    const Buffer buffer = makeBuffer(gpu, words);
    bindings.insert(bindings.begin(), storage(buffer));
    gpu.compute(assembleSpirv(R"(
      OpCapability Shader
      %glsl = OpExtInstImport "GLSL.std.450"
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main" %buffer %index
      OpExecutionMode %main LocalSize 8 1 1
      )" + modes + R"(
      OpDecorate %index BuiltIn LocalInvocationIndex
      OpDecorate %words ArrayStride 4
      OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpDecorate %buffer DescriptorSet 0
      OpDecorate %buffer Binding 0
      %void = OpTypeVoid
      %function = OpTypeFunction %void
      %bool = OpTypeBool
      %uint = OpTypeInt 32 0
      %float = OpTypeFloat 32
      %words = OpTypeRuntimeArray %uint
      %block = OpTypeStruct %words
      %toBlock = OpTypePointer StorageBuffer %block
      %toWord = OpTypePointer StorageBuffer %uint
      %toInput = OpTypePointer Input %uint
      %buffer = OpVariable %toBlock StorageBuffer
      %index = OpVariable %toInput Input
      %zero = OpConstant %uint 0
      %one = OpConstant %uint 1
      )" + globals + R"(
      %main = OpFunction %void None %function
      %entry = OpLabel
      %own = OpLoad %uint %index
      %place = OpAccessChain %toWord %buffer %zero %own
      %word = OpLoad %uint %place
      %x = OpBitcast %float %word
      )" + body + R"(
      OpStore %place %result
      OpReturn
      OpFunctionEnd)"),
                bindings);
    return buffer.read<uint32_t>();
  }

  // With `mode` as the default for floats. `body` leaves its answer in %y.
  float withFastMath(uint32_t mode, float x, const std::string& body, const std::string& decoration = "") {
    return std::bit_cast<float>(
        map(std::vector(8, std::bit_cast<uint32_t>(x)), "OpExecutionModeId %main !6028 %float %mode\n" + decoration,
            "%mode = OpConstant %uint " + std::to_string(mode) + "\n%minusOne = OpConstant %float -1",
            body + "\n%result = OpBitcast %uint %y")[0]);
  }

  const std::vector<uint32_t> counting{0, 1, 2, 3, 4, 5, 6, 7};
  const Instance instance;
  Extensions extensions{instance};
  Gpu gpu{instance, extensions};
};

TEST_F(ShaderExtension, ClustersRotate) {
  EXPECT_EQ(map(counting, "", "%subgroup = OpConstant %uint 3\n%four = OpConstant %uint 4",
                "%expected = OpExpectKHR %uint %word %zero\n"
                "%result = OpGroupNonUniformRotateKHR %uint %subgroup %expected %one %four"),
            (std::vector<uint32_t>{1, 2, 3, 0, 5, 6, 7, 4}));
}

TEST_F(ShaderExtension, QuadsVoteUnderMaximalReconvergence) {
  const auto vote = [&](const std::string& instruction, const std::vector<uint32_t>& words) {
    return map(words, "OpExecutionMode %main !6023", "",
               "%isSet = OpINotEqual %bool %word %zero\n" + instruction +
                   " %bool %vote %isSet\n%result = OpSelect %uint %vote %one %zero");
  };
  const std::vector<uint32_t> secondQuad{0, 0, 0, 0, 1, 1, 1, 1};
  EXPECT_EQ(vote("!0x000413f6", counting), secondQuad);                  // OpGroupNonUniformQuadAllKHR
  EXPECT_EQ(vote("!0x000413f7", {0, 0, 0, 0, 0, 0, 9, 0}), secondQuad);  // OpGroupNonUniformQuadAnyKHR
}

TEST_F(ShaderExtension, CompositesAreReplicated) {
  // OpConstantCompositeReplicateEXT, then OpCompositeConstructReplicateEXT.
  EXPECT_EQ(
      map(counting, "", "%triple = OpTypeVector %uint 3\n%ten = OpConstant %uint 10\n!0x0004116d %triple %tens %ten",
          "!0x0004116f %triple %copies %word\n%sums = OpIAdd %triple %tens %copies\n"
          "%result = OpCompositeExtract %uint %sums 2"),
      (std::vector<uint32_t>{10, 11, 12, 13, 14, 15, 16, 17}));
}

TEST_F(ShaderExtension, FastMathModesDecideWhatFuses) {
  constexpr uint32_t kAllowContract = 0x10000;
  const std::string squareLessOne = "%square = OpFMul %float %x %x\n%y = OpFAdd %float %square %minusOne";
  constexpr float kX = 1 + 0x1p-12F;
  EXPECT_EQ(withFastMath(kAllowContract, kX, squareLessOne), 0x1p-11F + 0x1p-24F);
  EXPECT_EQ(withFastMath(0, kX, squareLessOne), 0x1p-11F);
  EXPECT_EQ(withFastMath(kAllowContract, kX, squareLessOne, "OpDecorate %y FPFastMathMode None"), 0x1p-11F);
}

TEST_F(ShaderExtension, SpecialValuesAreKeptUnlessTheModeLetsThemGo) {
  EXPECT_TRUE(std::isnan(withFastMath(0, -1, "%y = OpExtInst %float %glsl Log %x")));
  EXPECT_TRUE(
      std::signbit(withFastMath(0, -0.0F, "%other = OpFNegate %float %x\n%y = OpExtInst %float %glsl FMin %x %other")));
  EXPECT_NEAR(withFastMath(0, INFINITY, "%y = OpExtInst %float %glsl Atan2 %x %x"), std::atan(1), 1e-6);
}

TEST_F(ShaderExtension, TexelOffsetsMayDifferByInvocation) {
  const Image image = makeImage(gpu, {.format = VK_FORMAT_R32_UINT, .width = 4});
  writeImage(gpu, image, std::vector<uint32_t>{10, 11, 12, 13});
  EXPECT_EQ(map(counting, "OpDecorate %picture DescriptorSet 0\nOpDecorate %picture Binding 1", R"(
      %uvec2 = OpTypeVector %uint 2
      %uvec4 = OpTypeVector %uint 4
      %vec2 = OpTypeVector %float 2
      %image = OpTypeImage %uint 2D 0 0 0 1 Unknown
      %sampled = OpTypeSampledImage %image
      %toSampled = OpTypePointer UniformConstant %sampled
      %picture = OpVariable %toSampled UniformConstant
      %level = OpConstant %float 0
      %second = OpConstant %float 0.375
      %at = OpConstantComposite %vec2 %second %second)",
                R"(
      %offset = OpCompositeConstruct %uvec2 %word %zero
      %loaded = OpLoad %sampled %picture
      %texel = OpImageSampleExplicitLod %uvec4 %loaded %at Lod|Offset %level %offset
      %result = OpCompositeExtract %uint %texel 0)",
                {sampled(image, makeSampler(gpu, {.filter = VK_FILTER_NEAREST}))}),
            (std::vector<uint32_t>{11, 12, 13, 10, 11, 12, 13, 10}));
}

TEST_F(ShaderExtension, ComputeShadersHaveDerivatives) {
  constexpr uint32_t kWidth = 6;
  constexpr uint32_t kInvocations = kWidth * 4 * 2;
  for (const bool inSquares : {true, false}) {
    const Buffer buffer = makeBuffer(gpu, size_t{kInvocations} * 8);
    gpu.compute(std::string("#extension GL_NV_compute_shader_derivatives : require\nlayout(derivative_group_") +
                    (inSquares ? "quads" : "linear") + R"(NV, local_size_x = 6, local_size_y = 4, local_size_z = 2) in;
        layout(binding = 0) buffer Output { vec2 slopes[]; };
        void main() {
          uvec3 id = gl_GlobalInvocationID;
          float square = pow(float((id.z * 4 + id.y) * 6 + id.x), 2);
          slopes[gl_LocalInvocationIndex] = vec2(dFdxFine(square), dFdyFine(square));
        })",
                {storage(buffer)});
    const uint32_t down = inSquares ? kWidth : 2;
    for (uint32_t index = 0; index < kInvocations; ++index) {
      const uint32_t top = index / down % 2 == 0 ? index : index - down;
      EXPECT_EQ(buffer.as<float>()[size_t{2} * index], 2 * (index & ~1U) + 1) << index;
      EXPECT_EQ(buffer.as<float>()[size_t{2} * index + 1], (2 * top + down) * down) << index;
    }
  }
}

}  // namespace
}  // namespace api
