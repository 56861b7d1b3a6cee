// Shader objects: how they link, mix with pipelines and travel as binaries. The validation layer does not know them.
#include "harness.hpp"
#include "kit/shader_objects.hpp"

namespace api {
namespace {

constexpr VkFormat kFormat = VK_FORMAT_R32_SFLOAT;
constexpr const char* kWritesConstant = R"(
  layout(constant_id = 0) const int kValue = 0;
  layout(location = 0) out float o;
  void main() { o = kValue; })";

class ShaderObjects : public testing::Test {
 protected:
  VkShaderEXT make(VkShaderStageFlagBits stage, const std::string& glsl, uint32_t constant = 0) {
    return makeShader(device, {.stage = stage, .code = compileGlsl(stage, glsl), .constants = {constant}});
  }
  VkShaderEXT writing(uint32_t value) { return make(VK_SHADER_STAGE_FRAGMENT_BIT, kWritesConstant, value); }

  /// What the draws add up to in one pixel.
  float sum(const std::function<void(Commands&)>& record, VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT) {
    const Image target = makeImage(device, {.format = kFormat, .samples = samples});
    const Image resolved = samples != VK_SAMPLE_COUNT_1_BIT ? makeImage(device, {.format = kFormat}) : target;
    run(device, [&](Commands& commands) {
      commands.beginPass(
          {.colors = {{.image = &target, .resolve = samples != VK_SAMPLE_COUNT_1_BIT ? &resolved : nullptr}}});
      record(commands);
      commands.endPass();
    });
    return readImage<float>(device, resolved)[0];
  }

  void draw(Commands& commands, VkShaderEXT fragment, VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT) {
    setState(device, commands, {.samples = samples, .blend = Blend::Additive}, {1, 1});
    bindShaders(device, commands, vertex, fragment);
    vkCmdDraw(commands, 3, 1, 0, 0);
  }

  std::vector<std::byte> binaryOf(VkShaderEXT shader) {
    size_t bytes = 0;
    check(KIT_FUNCTION(device, vkGetShaderBinaryDataEXT)(device, shader, &bytes, nullptr), "asking for the size");
    std::vector<std::byte> binary(bytes);
    check(KIT_FUNCTION(device, vkGetShaderBinaryDataEXT)(device, shader, &bytes, binary.data()), "getting the binary");
    return binary;
  }

  /// Null if it is refused as incompatible.
  VkShaderEXT load(std::span<const std::byte> binary, VkShaderStageFlagBits stage = VK_SHADER_STAGE_FRAGMENT_BIT) {
    const VkShaderCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                     .stage = stage,
                                     .codeType = VK_SHADER_CODE_TYPE_BINARY_EXT,
                                     .codeSize = binary.size(),
                                     .pCode = binary.data(),
                                     .pushConstantRangeCount = 1,
                                     .pPushConstantRanges = &kPushConstants};
    VkShaderEXT shader = vertex;
    const VkResult result = KIT_FUNCTION(device, vkCreateShadersEXT)(device, 1, &info, nullptr, &shader);
    EXPECT_EQ(result, shader != VK_NULL_HANDLE ? VK_SUCCESS : VK_INCOMPATIBLE_SHADER_BINARY_EXT);
    return device.own(shader, KIT_FUNCTION(device, vkDestroyShaderEXT));
  }

  VkPhysicalDeviceShaderObjectFeaturesEXT features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                   nullptr, VK_TRUE};
  Instance instance;
  Device device{instance, {.extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME}, .features = &features}};
  VkShaderEXT vertex = make(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader);
};

TEST_F(ShaderObjects, AlternateWithEachOtherAndWithPipelines) {
  VkShaderEXT one = writing(1);
  VkShaderEXT ten = writing(10);
  const Pipeline hundred = makePipeline(
      device, {.vertex = makeModule(device, compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader)),
               .fragment = makeModule(device, compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT, kWritesConstant)),
               .constants = {100},
               .colors = {kFormat},
               .blend = Blend::Additive});
  const auto record = [&](Commands& commands) {
    draw(commands, one);
    draw(commands, ten);
    commands.bind(hundred);
    vkCmdDraw(commands, 3, 1, 0, 0);
    draw(commands, ten);
    draw(commands, VK_NULL_HANDLE);
  };
  EXPECT_EQ(sum(record), 121);
}

TEST_F(ShaderObjects, DoNotInheritSampleShadingFromAPipeline) {
  const std::string countsSamples =
      "layout(location = 0) out float o; void main() { o = bitCount(gl_SampleMaskIn[0]); }";
  const Pipeline perSample = makePipeline(
      device, {.vertex = makeModule(device, compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader)),
               .samples = VK_SAMPLE_COUNT_4_BIT,
               .colors = {kFormat},
               .edit = [](GraphicsState& state) {
                 state.multisample.sampleShadingEnable = VK_TRUE;
                 state.multisample.minSampleShading = 1;
               }});
  VkShaderEXT fragment = make(VK_SHADER_STAGE_FRAGMENT_BIT, countsSamples);
  const auto record = [&](Commands& commands) {
    commands.bind(perSample);
    draw(commands, fragment, VK_SAMPLE_COUNT_4_BIT);
  };
  EXPECT_EQ(sum(record, VK_SAMPLE_COUNT_4_BIT), 4);
}

TEST_F(ShaderObjects, ANewShaderAtTheAddressOfADestroyedOneIsLinkedAnew) {
  for (uint32_t value = 1; value <= 8; ++value) {
    const Device::Scope scope(device);
    VkShaderEXT fragment = writing(value);
    EXPECT_EQ(sum([&](Commands& commands) { draw(commands, fragment); }), value);
  }
}

TEST_F(ShaderObjects, ABinaryIsAlwaysTheSameAndDrawsAsItsSource) {
  const auto newBinary = [&] {
    const Device::Scope scope(device);
    return binaryOf(writing(7));
  };
  const std::vector<std::byte> binary = newBinary();
  EXPECT_EQ(newBinary(), binary);
  VkShaderEXT loaded = load(binary);
  EXPECT_EQ(binaryOf(loaded), binary);
  EXPECT_EQ(sum([&](Commands& commands) { draw(commands, loaded); }), 7);
}

TEST_F(ShaderObjects, ADamagedBinaryOrOneOfAnotherStageIsIncompatible) {
  std::vector<std::byte> binary = binaryOf(writing(7));
  EXPECT_EQ(load(binary, VK_SHADER_STAGE_COMPUTE_BIT), VK_NULL_HANDLE);
  EXPECT_EQ(load(std::span(binary).first(binary.size() / 2)), VK_NULL_HANDLE);
  binary[binary.size() / 2] ^= std::byte{1};
  EXPECT_EQ(load(binary), VK_NULL_HANDLE);
}

TEST_F(ShaderObjects, AComputeShaderSeesItsSets) {
  const Buffer output = makeBuffer(device, 4);
  const Set set = makeSet(device, {storage(output)});
  const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
  VkShaderEXT shader = makeShader(
      device,
      {stage, compileGlsl(stage, "layout(binding = 0) buffer B { uint n; }; void main() { atomicAdd(n, 2); }"), {set}});
  VkPipelineLayout layout = makeLayout(device, {set});
  run(device, [&](Commands& commands) {
    KIT_FUNCTION(device, vkCmdBindShadersEXT)(commands, 1, &stage, &shader);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set.handle, 0, nullptr);
    vkCmdDispatch(commands, 5, 1, 1);
  });
  EXPECT_EQ(output.read<uint32_t>()[0], 10U);
}

}  // namespace
}  // namespace api
