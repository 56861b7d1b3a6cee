// Device-generated commands. The validation layer does not know them.
#include "kit/generated_commands.hpp"

#include "harness.hpp"

namespace api {
namespace {

constexpr const char* kAddsToSlot = R"(
  layout(constant_id = 0) const uint kFactor = 1;
  layout(push_constant) uniform Pushed { uint value; uint sequence; };
  layout(binding = 0) buffer Output { uint words[]; };
  void main() { atomicAdd(words[sequence], value * kFactor); })";

class GeneratedCommands : public testing::Test {
 protected:
  struct Dispatch {
    uint32_t pipeline;
    uint32_t value;
    VkDispatchIndirectCommand groups;
  };

  Pipeline makeAdder(uint32_t factor) {
    const VkPipelineCreateFlags2CreateInfo flags{VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, nullptr,
                                                 VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT};
    const std::vector constants{factor};
    const Specialization specialization(constants);
    Pipeline pipeline{.layout = layout, .bindPoint = VK_PIPELINE_BIND_POINT_COMPUTE};
    const VkComputePipelineCreateInfo info{
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        &flags,
        0,
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT,
         makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, kAddsToSlot)), "main", specialization.info()},
        layout};
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle), "making a pipeline");
    device.own(pipeline.handle, vkDestroyPipeline);
    return pipeline;
  }

  /// Runs the first `count`. Pipeline 0 multiplies by 1, and pipeline 2 by 100.
  std::vector<uint32_t> dispatch(const std::vector<Dispatch>& sequences, uint32_t count) {
    const Pipeline first = makeAdder(1);
    const VkIndirectExecutionSetPipelineInfoEXT slots{VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_PIPELINE_INFO_EXT,
                                                      nullptr, first.handle, 3};
    VkIndirectExecutionSetEXT pipelines = device.create(
        KIT_FUNCTION(device, vkCreateIndirectExecutionSetEXT), KIT_FUNCTION(device, vkDestroyIndirectExecutionSetEXT),
        VkIndirectExecutionSetCreateInfoEXT{VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_CREATE_INFO_EXT,
                                            nullptr,
                                            VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT,
                                            {&slots}});
    const VkWriteIndirectExecutionSetPipelineEXT write{VK_STRUCTURE_TYPE_WRITE_INDIRECT_EXECUTION_SET_PIPELINE_EXT,
                                                       nullptr, 2, makeAdder(100).handle};
    KIT_FUNCTION(device, vkUpdateIndirectExecutionSetPipelineEXT)(device, pipelines, 1, &write);

    const VkIndirectCommandsExecutionSetTokenEXT choice{VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT,
                                                        VK_SHADER_STAGE_COMPUTE_BIT};
    const VkIndirectCommandsPushConstantTokenEXT value{{VK_SHADER_STAGE_ALL, 0, 4}};
    const VkIndirectCommandsPushConstantTokenEXT sequence{{VK_SHADER_STAGE_ALL, 4, 4}};
    VkGeneratedCommandsInfoEXT info = prepareSequences(
        device, {first,
                 VK_SHADER_STAGE_COMPUTE_BIT,
                 {token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_EXECUTION_SET_EXT, 0, {.pExecutionSet = &choice}),
                  token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT, 4, {.pPushConstant = &value}),
                  token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_SEQUENCE_INDEX_EXT, 4, {.pPushConstant = &sequence}),
                  token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT, 8)},
                 makeBuffer(device, sequences),
                 sizeof(Dispatch),
                 pipelines});
    // The count is written by the same command buffer, so it must be read when the queue gets there.
    const Buffer counter = makeBuffer(device, 4);
    info.sequenceCountAddress = addressOf(device, counter);
    run(device, [&](Commands& commands) {
      vkCmdFillBuffer(commands, counter.handle, 0, 4, count);
      commands.barrier();
      commands.bind(first, {set});
      execute(device, commands, first, info);
    });
    return output.read<uint32_t>();
  }

  VkPhysicalDeviceMaintenance5Features maintenance5{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES, nullptr,
                                                    VK_TRUE};
  VkPhysicalDeviceDeviceGeneratedCommandsFeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEVICE_GENERATED_COMMANDS_FEATURES_EXT, &maintenance5, VK_TRUE};
  Instance instance;
  Device device{instance,
                {.extensions = {VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME, VK_KHR_MAINTENANCE_5_EXTENSION_NAME},
                 .features = &features}};
  Buffer output = makeBuffer(device, 16);
  Set set = makeSet(device, {storage(output)});
  VkPipelineLayout layout = makeLayout(device, {set});
};

TEST_F(GeneratedCommands, SequencesChoosePipelinesAndConstantsUpToTheirCount) {
  EXPECT_EQ(dispatch({{2, 3, {1, 1, 1}}, {0, 5, {2, 3, 1}}, {2, 7, {1, 1, 2}}, {0, 9, {1, 1, 1}}}, 3),
            (std::vector<uint32_t>{300, 30, 1400, 0}));
}

TEST_F(GeneratedCommands, AnEmptySlotLosesTheDeviceAndIsNamed) {
  testing::internal::CaptureStderr();
  EXPECT_THROW(dispatch({{1, 3, {1, 1, 1}}}, 1), std::runtime_error);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("slot 1 of its execution set"), std::string::npos);
}

TEST_F(GeneratedCommands, SequencesBindTheirOwnIndicesAndVertices) {
  struct Sequence {
    VkBindIndexBufferIndirectCommandEXT indices;
    VkBindVertexBufferIndirectCommandEXT vertices;
    VkDrawIndexedIndirectCommand draw;
  };
  const std::string vertex = R"(
    layout(location = 0) in uint value;
    layout(binding = 0) buffer Output { uint words[]; };
    void main() { words[gl_InstanceIndex] = value; gl_PointSize = 1; })";
  const Pipeline pipeline = makePipeline(
      device,
      {.vertex = makeModule(device, compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, vertex)),
       .sets = {set},
       .streams = {{4, {{VK_FORMAT_R32_UINT, 0}}}},
       .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
       .edit = [](GraphicsState& state) { state.dynamic.push_back(VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE); }});
  const VkDeviceAddress indices = addressOf(device, makeBuffer(device, std::vector<uint16_t>{1, 0, 2, 3}));
  const VkDeviceAddress vertices = addressOf(device, makeBuffer(device, std::vector<uint32_t>{10, 11, 12, 13, 14}));
  const std::vector<Sequence> sequences{{{indices, 8, VK_INDEX_TYPE_UINT16}, {vertices, 20, 4}, {1, 1, 3, 0, 0}},
                                        {{indices, 8, VK_INDEX_TYPE_UINT32}, {vertices + 4, 16, 12}, {1, 1, 0, 0, 1}}};
  const VkIndirectCommandsIndexBufferTokenEXT mode{VK_INDIRECT_COMMANDS_INPUT_MODE_VULKAN_INDEX_BUFFER_EXT};
  const VkIndirectCommandsVertexBufferTokenEXT binding{0};
  const VkGeneratedCommandsInfoEXT info =
      prepareSequences(device, {pipeline,
                                VK_SHADER_STAGE_VERTEX_BIT,
                                {token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_INDEX_BUFFER_EXT, 0, {.pIndexBuffer = &mode}),
                                 token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_VERTEX_BUFFER_EXT, offsetof(Sequence, vertices),
                                       {.pVertexBuffer = &binding}),
                                 token(VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_EXT, offsetof(Sequence, draw))},
                                makeBuffer(device, sequences),
                                sizeof(Sequence)});
  const Image target = makeImage(device, {});
  run(device, [&](Commands& commands) {
    commands.beginPass({.colors = {{&target}}});
    commands.bind(pipeline, {set});
    execute(device, commands, pipeline, info);
    commands.endPass();
  });
  EXPECT_EQ(output.read<uint32_t>(), (std::vector<uint32_t>{13, 14, 0, 0}));
}

}  // namespace
}  // namespace api
