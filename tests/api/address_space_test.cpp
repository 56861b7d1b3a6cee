// Running out of memory under a limit on the address space. Each test has a process of its own.
#include <sys/resource.h>

#include <fstream>

#include "gradient.hpp"

namespace api {
namespace {

void allowMoreMebibytes(rlim_t more) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{pages * getpagesize() + (more << 20), RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

TEST(AddressSpace, AnAllocationFailsAndTheDeviceLivesOn) {
  expectCleanExit([] {
    Device& device = immortalDevice();
    const std::vector<uint32_t> expected = drawGradient(device);
    allowMoreMebibytes(256);
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 512 << 20};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    return vkAllocateMemory(device, &info, nullptr, &memory) == VK_ERROR_OUT_OF_DEVICE_MEMORY &&
           drawGradient(device) == expected;
  });
}

TEST(AddressSpace, ACommandFailsAndEveryWaitSaysSoUntilTheDeviceIsIdle) {
  expectCleanExit([] {
    Device& device = immortalDevice();
    const std::vector<uint32_t> expected = drawGradient(device);
    const Spirv needsAGibibyte = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
      layout(local_size_x = 1024) in;
      layout(binding = 0) buffer B { uint i; };
      void main() { uint kept[1 << 18]; kept[i] = i; barrier(); i = kept[i + 1]; })");
    const Set set = makeSet(device, {storage(makeBuffer(device, 4))});
    const Pipeline pipeline = makePipeline(device, ComputeInfo{makeModule(device, needsAGibibyte), {set}});
    VkEvent event =
        device.create(vkCreateEvent, vkDestroyEvent, VkEventCreateInfo{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
    VkFence fence = makeFence(device);
    allowMoreMebibytes(256);
    submit(device.queue, {.commands = record(device, device.commandPool,
                                             [&](Commands& commands) {
                                               commands.bind(pipeline, {set});
                                               vkCmdDispatch(commands, 1, 1, 1);
                                               vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
                                             }),
                          .fence = fence});
    constexpr VkResult kOut = VK_ERROR_OUT_OF_HOST_MEMORY;
    return vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX) == kOut && vkGetFenceStatus(device, fence) == kOut &&
           vkGetEventStatus(device, event) == kOut && vkQueueWaitIdle(device.queue) == kOut &&
           vkGetEventStatus(device, event) == VK_EVENT_SET && drawGradient(device) == expected;
  });
}

TEST(AddressSpace, ThreadsThatCannotStartAreDoneWithout) {
  expectCleanExit([] {
    setenv("PUMICE_THREADS", "1", 1);
    const std::vector<uint32_t> expected = loadDrawAndUnload();
    setenv("PUMICE_THREADS", "64", 1);
    Device& device = immortalDevice();
    const Image target = makeImage(device, {.width = kGradientSide, .height = kGradientSide});
    const Pipeline pipeline = makeGradientPipeline(device);
    run(device, [&](Commands& commands) { recordGradient(commands, pipeline, target); });
    const Buffer large = makeBuffer(device, 64 << 20);
    allowMoreMebibytes(4);
    run(device, [&](Commands& commands) { vkCmdFillBuffer(commands, large.handle, 0, VK_WHOLE_SIZE, 7); });
    allowMoreMebibytes(1 << 20);
    return large.as<uint32_t>().back() == 7 && drawGradient(device) == expected;
  });
}

}  // namespace
}  // namespace api
