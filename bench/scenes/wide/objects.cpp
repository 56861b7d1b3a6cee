// Objects that live for one step, as in programs without an allocator or caches of their own, and many submissions.
#include "scenes/wide/texels.hpp"

namespace bench::wide {
namespace {

struct Churn {
  uint32_t buffers;
  uint32_t leastBytes;  // Sizes go up to eight times this.
};

// Each buffer has memory of its own, which the host fills. Its last word is copied out.
Workload bufferChurn(Context& context, const Churn& churn) {
  const Buffer output = makeBuffer(context, churn.buffers * sizeof(uint32_t));
  const std::vector<uint32_t> words = context.randomWords(churn.buffers);
  const auto step = [=, &context](uint32_t /*frame*/) {
    const Device::Scope scope(context);
    run(context, [&](Commands& commands) {
      for (uint32_t index = 0; index < churn.buffers; ++index) {
        const Buffer buffer = makeBuffer(context, VkDeviceSize{churn.leastBytes} * (1 + words[index] % 8));
        buffer.as<uint32_t>().back() = words[index];
        const VkBufferCopy region{buffer.size - 4, VkDeviceSize{index} * 4, 4};
        vkCmdCopyBuffer(commands, buffer.handle, output.handle, 1, &region);
      }
    });
  };
  return {step, output, [=] { expectEqual(output, words); }};
}

// Each image is made, filled, read and destroyed.
Workload imageChurn(Context& context) {
  constexpr uint32_t kSize = 256;
  const std::vector<uint32_t> texels = randomTexels(context, kRgba8, {kSize, kSize, 1});
  const Buffer source = makeBuffer(context, texels);
  const Buffer output = makeBuffer(context, source.size);
  const auto step = [=, &context](uint32_t /*frame*/) {
    for (uint32_t rows = 16; rows <= kSize; rows += 16) {
      const Device::Scope scope(context);
      const Image image = makeImage(context, {.width = kSize,
                                              .height = rows,
                                              .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT});
      run(context, [&](Commands& commands) {
        commands.copy(source, image);
        commands.barrier();
        commands.copy(image, output);
      });
    }
  };
  return {step, output, [=] { expectEqual(output, texels); }};
}

struct Pieces {
  uint32_t submissions;  // Each is waited for.
  uint32_t dispatches;   // In each submission.
};

// Each dispatch is one workgroup, with a descriptor set that is allocated and written for it.
Workload freshSets(Context& context, const Pieces& pieces) {
  constexpr VkDeviceSize kBytes = 1024;
  const std::vector<uint32_t> words = context.randomWords(kBytes / 4 * pieces.submissions * pieces.dispatches);
  const Buffer inputs = makeBuffer(context, words);
  const Buffer results = makeBuffer(context, inputs.size);
  const Kernel kernel(context, loadShader(context, "memory.vectors.comp"), {storage(inputs), storage(results)});
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, pieces.dispatches * 2};
  VkDescriptorPool pool = context.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                         VkDescriptorPoolCreateInfo{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                                    nullptr, 0, pieces.dispatches, 1, &size});
  const auto dispatch = [=, &context](Commands& commands, VkDeviceSize offset) {
    Set set = kernel.set;
    const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                                 &set.layout};
    check(vkAllocateDescriptorSets(context, &allocation, &set.handle), "vkAllocateDescriptorSets");
    const VkDescriptorBufferInfo buffers[] = {{inputs.handle, offset, kBytes}, {results.handle, offset, kBytes}};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set.handle,
                                     .descriptorCount = 2,
                                     .descriptorType = size.type,
                                     .pBufferInfo = buffers};
    vkUpdateDescriptorSets(context, 1, &write, 0, nullptr);
    commands.bindSet(0, set);
    vkCmdDispatch(commands, 1, 1, 1);
  };
  const auto step = [=, &context](uint32_t /*frame*/) {
    for (VkDeviceSize offset = 0; offset < inputs.size;) {
      check(vkResetDescriptorPool(context, pool, 0), "vkResetDescriptorPool");
      run(context, [&](Commands& commands) {
        commands.bind(kernel.pipeline);
        for (uint32_t index = 0; index < pieces.dispatches; ++index, offset += kBytes) dispatch(commands, offset);
      });
    }
  };
  const auto verify = [=] {
    for (size_t i = 0; i < words.size(); ++i)
      expectNear(results.as<uint32_t>()[i], words[i / 4 * 4 + (i + 1) % 4] * 3 + 1, 0, i);
  };
  return {step, results, verify};
}

}  // namespace

void addObjects(Scenes& scenes) {
  addRows(scenes, bufferChurn, {{"churn-small-buffers", {500, 1024}}, {"churn-large-buffers", {8, 256 * 1024}}});
  scenes.push_back({"churn-images", imageChurn});
  addRows(scenes, freshSets, {{"churn-descriptors", {1, 1000}}, {"churn-submissions", {200, 1}}});
}

}  // namespace bench::wide
