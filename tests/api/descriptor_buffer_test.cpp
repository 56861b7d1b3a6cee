// Descriptor buffers, above all with what the application need not write. The tests run without the validation layer,
// whose release in Debian 12 predates parts of the extension.
#include "harness.hpp"
#include "kit/descriptor_buffers.hpp"

namespace api {
namespace {

constexpr VkShaderStageFlags kCompute = VK_SHADER_STAGE_COMPUTE_BIT;
constexpr VkDescriptorSetLayoutBinding kOutput{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, kCompute};
constexpr const char* kPreamble = R"(
  #extension GL_EXT_nonuniform_qualifier : require
  layout(local_size_x = 4) in;
  layout(binding = 0) buffer Output { uint words[]; };
  #define ID gl_LocalInvocationIndex
)";

class DescriptorBuffers : public testing::Test {
 protected:
  /// Dispatches once with each of the first `copies` of the set.
  std::vector<uint32_t> compute(const std::string& glsl, const BufferedSets& sets, uint32_t copies = 1) {
    const Pipeline pipeline = makePipeline(
        device, ComputeInfo{.shader = makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, kPreamble + glsl)),
                            .sets = {sets.set},
                            .flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT});
    for (uint32_t copy = 0; copy < copies; ++copy) sets.write({.copy = copy}, output, 0, output.size);
    run(device, [&](Commands& commands) {
      commands.bind(pipeline);
      sets.bindBuffer(commands);
      for (uint32_t copy = 0; copy < copies; ++copy) {
        sets.bind(commands, pipeline, 0, copy);
        vkCmdDispatch(commands, 1, 1, 1);
        commands.barrier();
      }
    });
    return output.read<uint32_t>();
  }

  VkPhysicalDeviceDescriptorBufferFeaturesEXT features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
                                                       nullptr, VK_TRUE};
  Instance instance;
  Device device{instance, {.extensions = {VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME}, .features = &features}};
  Buffer output = makeBuffer(device, 16);
};

TEST_F(DescriptorBuffers, EachOffsetChoosesItsOwnBuffersAndImages) {
  const BufferedSets sets(device,
                          {kOutput,
                           {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, kCompute},
                           {2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, kCompute}},
                          2);
  const Buffer factors = makeBuffer(device, std::vector<uint32_t>{1, 0, 0, 0, 100, 0, 0, 0});
  const std::array images{makeImage(device, {VK_FORMAT_R32_UINT, 4}), makeImage(device, {VK_FORMAT_R8_UINT, 4})};
  writeImage(device, images[0], std::vector<uint32_t>{1, 2, 3, 4});
  writeImage(device, images[1], std::vector<uint8_t>{5, 6, 7, 8});
  for (uint32_t copy = 0; copy < 2; ++copy) {
    sets.write({1, 0, copy}, factors, VkDeviceSize{16} * copy, 16);
    sets.write({2, 0, copy}, images.at(copy), makeSampler(device, {VK_FILTER_NEAREST}));
  }
  const std::string shader = R"(
    layout(binding = 1) uniform Factor { uint factor; };
    layout(binding = 2) uniform usampler2D image;
    void main() { words[ID] += factor * textureLod(image, vec2((ID + 0.5) / 4, 0), 0).r; })";
  EXPECT_EQ(compute(shader, sets, 2), (std::vector<uint32_t>{501, 602, 703, 804}));
}

TEST_F(DescriptorBuffers, WhatNoInvocationUsesMayHoldAnything) {
  const std::string shader = R"(
    layout(binding = 1) uniform Unused { uint unused; };
    layout(binding = 2) uniform usampler2D image;
    void main() {
      if (words[ID] == 99) words[ID] = unused + textureLod(image, vec2(0), 0).r;
      words[ID] += 1;
    })";
  uint32_t runs = 0;
  for (const int filling : {0x00, 0x11, 0xff}) {
    const BufferedSets sets(device, {kOutput,
                                     {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, kCompute},
                                     {2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, kCompute}});
    std::memset(sets.buffer.mapped, filling, sets.buffer.size);
    EXPECT_EQ(compute(shader, sets), std::vector<uint32_t>(4, ++runs));
  }
}

TEST_F(DescriptorBuffers, AVariableArrayEndsWithItsBuffer) {
  const BufferedSets sets(device, {kOutput, {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1000000, kCompute}}, 1, 3);
  const Buffer values = makeBuffer(device, std::vector<uint32_t>{5, 0, 0, 0, 6, 0, 0, 0, 7, 0, 0, 0});
  for (uint32_t element = 0; element < 3; ++element) sets.write({1, element}, values, VkDeviceSize{16} * element, 16);
  std::ranges::copy(std::array{2, 999999, 0, 1}, output.as<uint32_t>().begin());
  const std::string shader = R"(
    layout(binding = 1) readonly buffer Value { uint value; } array[];
    void main() {
      uint index = words[ID];
      if (index < 3) words[ID] = array[nonuniformEXT(index)].value;
    })";
  EXPECT_EQ(compute(shader, sets), (std::vector<uint32_t>{7, 999999, 5, 6}));
}

}  // namespace
}  // namespace api
