// Running out of memory under a limit on the address space. Each test has a process of its own.
#include <sys/resource.h>

#include <fstream>

#include "gradient.hpp"
#include "util/error.hpp"

namespace api {
namespace {

class AddressSpace : public testing::Test {
  void SetUp() override {
    rlimit before{};
    getrlimit(RLIMIT_AS, &before);
    rlimit limit{before.rlim_cur - 1, before.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
    getrlimit(RLIMIT_AS, &limit);
    setrlimit(RLIMIT_AS, &before);
    if (limit.rlim_cur == before.rlim_cur) GTEST_SKIP() << "the limit is ignored here, as it is under qemu-user";
  }
};

void allowMoreMebibytes(rlim_t more) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = pages * getpagesize() + (more << 20);
  setrlimit(RLIMIT_AS, &limit);
}

TEST_F(AddressSpace, AnAllocationFailsAndTheDeviceLivesOn) {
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

TEST_F(AddressSpace, ACommandThatFailsLosesTheDeviceAndNoWaiterSeesSuccess) {
  const auto body = [] {
    const Instance instance;
    const DeviceOptions options{.extensions = {VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME}};
    Device device(instance, options);
    Device other(instance, options);
    const auto [exported, imported] = makeSharedSemaphore(device, other);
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
                          .signal = {exported, 1},
                          .fence = fence});
    constexpr VkResult kLost = VK_ERROR_DEVICE_LOST;
    const uint64_t one = 1;
    const VkSemaphoreWaitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &imported, &one};
    return vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX) == kLost && vkQueueWaitIdle(device.queue) == kLost &&
           vkGetFenceStatus(device, fence) == kLost && vkGetEventStatus(device, event) == kLost &&
           vkWaitSemaphores(other, &wait, UINT64_MAX) == kLost;
  };
  expectCleanExit(body, "memory ran out");
}

[[noreturn]] void exitWithResultOfCompiling(const std::string& glsl) {
  Device& device = immortalDevice();
  VkShaderModule shader = makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, glsl));
  const Set set = makeSet(device, {storage(makeBuffer(device, 4))});
  allowMoreMebibytes(128);
  alarm(120);
  try {
    makePipeline(device, ComputeInfo{shader, {set}});
  } catch (const std::runtime_error&) {
    std::exit(1);
  }
  std::exit(0);
}

TEST_F(AddressSpace, ShadersBeyondTheLimitsAreRefusedByNameInLittleMemory) {
  const std::string buffer = "layout(binding = 0) buffer B { int x; };";
  std::string doubling = "void f0() { ++x; }";
  std::string nesting;
  for (int i = 0; i < 60; ++i) doubling += pumice::concat("void f", i + 1, "() { f", i, "(); f", i, "(); }");
  for (int i = 0; i < 1100; ++i) nesting += "if (x > 0) ";
  const auto refused = testing::ExitedWithCode(1);
  EXPECT_EXIT(exitWithResultOfCompiling(buffer + doubling + "void main() { f60(); }"), refused, "inlined");
  EXPECT_EXIT(exitWithResultOfCompiling(buffer + "void main() {" + nesting + "++x; }"), refused, "nest deeper");
  EXPECT_EXIT(exitWithResultOfCompiling(buffer + "int a[500000000]; void main() { x = a[x]++; }"), refused, "scalars");
}

TEST_F(AddressSpace, ThreadsThatCannotStartAreDoneWithout) {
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
