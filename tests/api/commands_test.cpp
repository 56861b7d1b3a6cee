// The commands and create-infos that Vulkan 1.4 and the extensions beside it added. The validation layer predates them.
#include "harness.hpp"

namespace api {
namespace {

constexpr VkFormat kFormat = VK_FORMAT_R32_SFLOAT;

class NewerCommands : public testing::Test {
 protected:
  VkShaderModule shader(VkShaderStageFlagBits stage, const std::string& glsl) {
    return makeModule(device, compileGlsl(stage, glsl));
  }

  Pipeline painter(const std::string& fragment, GraphicsInfo info) {
    info.vertex = shader(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader);
    info.fragment = shader(VK_SHADER_STAGE_FRAGMENT_BIT, fragment);
    return makePipeline(device, info);
  }

  /// A pipeline whose vertex shader is `glsl`, for points that write to `output`.
  void drawPoints(const std::string& glsl, GraphicsInfo info, const std::function<void(Commands&)>& record) {
    info.vertex = shader(VK_SHADER_STAGE_VERTEX_BIT, "layout(binding = 0) buffer Output { uint words[]; };" + glsl);
    info.sets.insert(info.sets.begin(), set);
    info.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    info.colors = {kFormat};
    const Pipeline pipeline = makePipeline(device, info);
    run(device, [&](Commands& commands) {
      commands.beginPass({.colors = {{targets.data()}}});
      commands.bind(pipeline, info.sets);
      record(commands);
      commands.endPass();
    });
  }

  std::vector<float> pixels() {
    return {readImage<float>(device, targets[0])[0], readImage<float>(device, targets[1])[0]};
  }

  VkPhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT unused{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_UNUSED_ATTACHMENTS_FEATURES_EXT, nullptr, VK_TRUE};
  VkPhysicalDeviceNestedCommandBufferFeaturesEXT nested{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NESTED_COMMAND_BUFFER_FEATURES_EXT, &unused, VK_TRUE, VK_TRUE, VK_TRUE};
  VkPhysicalDeviceMaintenance5Features maintenance5{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES, &nested,
                                                    VK_TRUE};
  VkPhysicalDeviceMaintenance6Features maintenance6{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_6_FEATURES,
                                                    &maintenance5, VK_TRUE};
  VkPhysicalDevicePipelineRobustnessFeatures robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES,
                                                        &maintenance6, VK_TRUE};
  VkPhysicalDeviceDynamicRenderingLocalReadFeatures localRead{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_LOCAL_READ_FEATURES, &robustness, VK_TRUE};
  Instance instance;
  Device device{instance,
                {.extensions = {VK_EXT_DYNAMIC_RENDERING_UNUSED_ATTACHMENTS_EXTENSION_NAME,
                                VK_EXT_NESTED_COMMAND_BUFFER_EXTENSION_NAME, VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME,
                                VK_KHR_DYNAMIC_RENDERING_LOCAL_READ_EXTENSION_NAME, VK_KHR_MAINTENANCE_5_EXTENSION_NAME,
                                VK_KHR_MAINTENANCE_6_EXTENSION_NAME},
                 .features = &localRead}};
  Buffer output = makeBuffer(device, 16);
  Set set = makeSet(device, {storage(output)});
  std::array<Image, 2> targets{makeImage(device, {kFormat}), makeImage(device, {kFormat})};
};

TEST_F(NewerCommands, IndicesPastTheBoundSizeReadAsZero) {
  const Buffer indices = makeBuffer(device, std::vector<uint32_t>{1, 2, 3});
  drawPoints("void main() { words[gl_VertexIndex] = 1; gl_PointSize = 1; }", {}, [&](Commands& commands) {
    KIT_FUNCTION(device, vkCmdBindIndexBuffer2KHR)(commands, indices.handle, 0, 8, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(commands, 3, 1, 0, 0, 0);
  });
  EXPECT_EQ(output.read<uint32_t>(), (std::vector<uint32_t>{1, 1, 1, 0}));
}

TEST_F(NewerCommands, APipelineIsRobustOnADeviceThatIsNot) {
  const Buffer input = makeBuffer(device, std::vector<uint32_t>{5, 6, 7, 8});
  VkPipelineRobustnessCreateInfo robust{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO, nullptr,
                                        VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2};
  drawPoints(R"(layout(set = 1, binding = 0) buffer Input { uint values[]; };
                void main() { words[gl_VertexIndex] = values[gl_VertexIndex] + 1; gl_PointSize = 1; })",
             {.sets = {makeSet(device, {storage(input, 0, 8)})},
              .edit = [&](GraphicsState& state) { state.rendering.pNext = &robust; }},
             [](Commands& commands) { vkCmdDraw(commands, 4, 1, 0, 0); });
  EXPECT_EQ(output.read<uint32_t>(), (std::vector<uint32_t>{6, 7, 1, 1}));
}

TEST_F(NewerCommands, OneCommandBindsASetForGraphicsAndCompute) {
  const std::string declaration = "layout(binding = 0) buffer Output { uint words[]; };";
  const Pipeline compute = makePipeline(
      device, ComputeInfo{shader(VK_SHADER_STAGE_COMPUTE_BIT, declaration + "void main() { words[0] = 1; }"), {set}});
  const Pipeline graphics =
      painter(declaration + "void main() { words[1] = 2; }", {.sets = {set}, .colors = {kFormat}});
  const VkBindDescriptorSetsInfo both{
      VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO, nullptr, VK_SHADER_STAGE_ALL, compute.layout, 0, 1, &set.handle};
  run(device, [&](Commands& commands) {
    KIT_FUNCTION(device, vkCmdBindDescriptorSets2KHR)(commands, &both);
    commands.bind(compute);
    vkCmdDispatch(commands, 1, 1, 1);
    commands.beginPass({.colors = {{targets.data()}}});
    commands.bind(graphics);
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
  });
  EXPECT_EQ(output.read<uint32_t>(), (std::vector<uint32_t>{1, 2, 0, 0}));
}

TEST_F(NewerCommands, SecondaryCommandBuffersNest) {
  std::array<VkCommandBuffer, 4> levels{};
  const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                               device.commandPool, VK_COMMAND_BUFFER_LEVEL_SECONDARY, levels.size()};
  check(vkAllocateCommandBuffers(device, &allocation, levels.data()), "allocating");
  const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0, &inherited};
  for (uint32_t level = 0; level < levels.size(); ++level) {
    check(vkBeginCommandBuffer(levels.at(level), &begin), "beginning");
    vkCmdFillBuffer(levels.at(level), output.handle, 0, VkDeviceSize{4} * (level + 1), level + 1);
    Commands(levels.at(level)).barrier();
    if (level != 0) vkCmdExecuteCommands(levels.at(level), 1, &levels.at(level - 1));
    check(vkEndCommandBuffer(levels.at(level)), "ending");
  }
  run(device, [&](Commands& commands) { vkCmdExecuteCommands(commands, 1, &levels.back()); });
  EXPECT_EQ(output.read<uint32_t>(), (std::vector<uint32_t>{1, 2, 3, 4}));
}

TEST_F(NewerCommands, AnAttachmentWithoutAFormatInThePipelineIsLeftAlone) {
  const Pipeline pipeline = painter("layout(location = 0) out float o[2]; void main() { o[0] = 1; o[1] = 2; }",
                                    {.colors = {VK_FORMAT_UNDEFINED, kFormat}});
  run(device, [&](Commands& commands) {
    commands.beginPass({.colors = {{targets.data()}, {&targets[1]}}});
    commands.bind(pipeline);
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
  });
  EXPECT_EQ(pixels(), (std::vector<float>{0, 2}));
}

TEST_F(NewerCommands, ALocalReadSeesAnEarlierDrawAndLocationsLastForOnePass) {
  const std::array<uint32_t, 2> toSecond{VK_ATTACHMENT_UNUSED, 0};
  const VkRenderingAttachmentLocationInfo locations{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_LOCATION_INFO, nullptr, 2,
                                                    toSecond.data()};
  const Set input =
      makeSet(device, {{.type = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .images = storage(targets[0]).images}});
  const Pipeline writes = painter("layout(location = 0) out float o; void main() { o = 3; }",
                                  {.colors = {kFormat, kFormat}, .blend = Blend::Additive});
  const Pipeline reads = painter(R"(
    layout(binding = 0, input_attachment_index = 0) uniform subpassInput first;
    layout(location = 0) out float o;
    void main() { o = subpassLoad(first).r * 10; })",
                                 {.sets = {input}, .colors = {kFormat, kFormat}, .edit = [&](GraphicsState& state) {
                                    state.rendering.pNext = &locations;
                                  }});
  const VkMemoryBarrier written{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                VK_ACCESS_INPUT_ATTACHMENT_READ_BIT};
  run(device, [&](Commands& commands) {
    commands.beginPass({.colors = {{targets.data()}, {&targets[1]}}});
    commands.bind(writes);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                         VK_DEPENDENCY_BY_REGION_BIT, 1, &written, 0, nullptr, 0, nullptr);
    KIT_FUNCTION(device, vkCmdSetRenderingAttachmentLocationsKHR)(commands, &locations);
    commands.bind(reads, {input});
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
    commands.barrier();
    commands.beginPass(
        {.colors = {{targets.data(), VK_ATTACHMENT_LOAD_OP_LOAD}, {&targets[1], VK_ATTACHMENT_LOAD_OP_LOAD}}});
    commands.bind(writes);
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
  });
  EXPECT_EQ(pixels(), (std::vector<float>{6, 30}));
}

}  // namespace
}  // namespace api
