// Makes each of the driver's allocations fail in turn. It replaces operator new, and so is a program of its own.
#include <link.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "gradient.hpp"

namespace api {
namespace {

std::atomic<uintptr_t> driverStart = 0;
std::atomic<uintptr_t> driverEnd = 0;
/// The driver's allocation that takes this to zero fails.
std::atomic<int64_t> countdown = 0;

void findDriver() {
  const auto visit = [](dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
    if (!std::string_view(library->dlpi_name).ends_with("libvulkan_pumice.so")) return 0;
    driverStart = library->dlpi_addr;
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      driverEnd = std::max<uintptr_t>(driverEnd, library->dlpi_addr + segment.p_vaddr + segment.p_memsz);
    }
    return 1;
  };
  ASSERT_EQ(dl_iterate_phdr(visit, nullptr), 1);
}

void* allocate(size_t bytes, void* caller) {
  const auto address = reinterpret_cast<uintptr_t>(caller);
  if (address >= driverStart && address < driverEnd && --countdown == 0) throw std::bad_alloc();
  return std::malloc(bytes);
}

/// Whatever fails, `work` gives the right result or an error code. Unless that was for a lost device, the same device
/// then gives the right result.
void failEachAllocation(const std::function<std::vector<uint32_t>(Device&)>& work) {
  const Instance instance;
  findDriver();
  const std::vector<uint32_t> expected = work(*std::make_unique<Device>(instance));
  int errors = 0;
  for (int64_t failing = 1;; failing += 1 + failing / 400) {
    Device device(instance);
    countdown = failing;
    bool lost = false;
    try {
      ASSERT_TRUE(work(device) == expected) << "allocation " << failing;
    } catch (const std::runtime_error& error) {
      const std::string_view message = error.what();
      lost = message.ends_with(" -4");
      ASSERT_TRUE(lost || message.ends_with(" -1") || message.ends_with(" -2")) << message;
      ++errors;
    }
    if (countdown.exchange(0) > 0) break;
    ASSERT_EQ(vkDeviceWaitIdle(device), lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS) << "allocation " << failing;
    ASSERT_TRUE(lost || work(device) == expected) << "after allocation " << failing;
  }
  EXPECT_GT(errors, 100);
}

TEST(Allocation, AnyMayFailInADraw) { failEachAllocation(drawGradient); }

TEST(Allocation, AnyMayFailInADispatchThatSamplesThroughARoutine) {
  const Spirv code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(binding = 0) buffer B { vec4 colors[]; };
    layout(binding = 1) uniform sampler2D images[2];
    void main() { colors[gl_WorkGroupID.x] = textureLod(images[gl_WorkGroupID.x], vec2(0.5), 0); })");
  failEachAllocation([&](Device& device) {
    const Device::Scope scope(device);
    const Buffer colors = makeBuffer(device, 32);
    const std::vector<Image> images{makeImage(device, {.format = VK_FORMAT_R8G8B8A8_UNORM, .width = 1, .height = 1}),
                                    makeImage(device, {.format = VK_FORMAT_R16G16_UNORM, .width = 1, .height = 1})};
    const Buffer texel = makeBuffer(device, std::vector<uint32_t>{0x12345678});
    const Set set = makeSet(device, {storage(colors), sampled(images, makeSampler(device, {}))});
    const Pipeline pipeline = makePipeline(device, ComputeInfo{makeModule(device, code), {set}});
    run(device, [&](Commands& commands) {
      for (const Image& image : images) commands.copy(texel, image);
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, 2, 1, 1);
    });
    return colors.read<uint32_t>();
  });
}

TEST(Allocation, ASubmitThatFailsQueuesNoneOfItsBatches) {
  const Instance instance;
  findDriver();
  int errors = 0;
  for (int64_t failing = 1;; ++failing) {
    Device device(instance);
    std::vector<VkSemaphore> semaphores;
    std::vector<VkSubmitInfo> batches(4, {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .signalSemaphoreCount = 1});
    const uint64_t one = 1;
    const VkTimelineSemaphoreSubmitInfo values{
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 0, nullptr, 1, &one};
    semaphores.reserve(batches.size());
    for (VkSubmitInfo& batch : batches) {
      batch.pNext = &values;
      batch.pSignalSemaphores = &semaphores.emplace_back(makeSemaphore(device, VK_SEMAPHORE_TYPE_TIMELINE));
    }
    countdown = failing;
    const VkResult result = vkQueueSubmit(device.queue, batches.size(), batches.data(), VK_NULL_HANDLE);
    const bool reached = countdown.exchange(0) <= 0;
    ASSERT_EQ(vkQueueWaitIdle(device.queue), VK_SUCCESS);
    for (VkSemaphore semaphore : semaphores) {
      uint64_t value = 0;
      vkGetSemaphoreCounterValue(device, semaphore, &value);
      ASSERT_EQ(value, result == VK_SUCCESS ? 1 : 0) << "allocation " << failing;
    }
    if (!reached) break;
    ++errors;
  }
  EXPECT_GT(errors, 4);
}

}  // namespace
}  // namespace api

void* operator new(size_t bytes) { return api::allocate(bytes, __builtin_return_address(0)); }
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
