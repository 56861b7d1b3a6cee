// Submission, synchronisation and queries.
#include "submission.hpp"
#include "util/clock.hpp"

namespace api {
namespace {

constexpr uint64_t kMillisecond = 1'000'000;

VkQueryPool makeQueries(Device& device, VkQueryType type, uint32_t count,
                        VkQueryPipelineStatisticFlags statistics = 0) {
  VkQueryPool pool = device.create(
      vkCreateQueryPool, vkDestroyQueryPool,
      VkQueryPoolCreateInfo{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, count, statistics});
  vkResetQueryPool(device, pool, 0, count);
  return pool;
}

std::vector<uint64_t> readQueries(Device& device, VkQueryPool pool, uint32_t count) {
  std::vector<uint64_t> values(count);
  check(vkGetQueryPoolResults(device, pool, 0, count, count * sizeof(uint64_t), values.data(), sizeof(uint64_t),
                              VK_QUERY_RESULT_64_BIT),
        "vkGetQueryPoolResults");
  return values;
}

TEST(Queue, AWaitBeforeItsSignalHoldsBackLaterSubmissions) {
  Gpu gpu;
  const Buffer buffer = makeBuffer(gpu, 4);
  const auto fill = [&](uint32_t word) {
    return record(gpu, gpu.commandPool,
                  [&](Commands& commands) { vkCmdFillBuffer(commands, buffer.handle, 0, 4, word); });
  };
  VkSemaphore timeline = makeSemaphore(gpu, VK_SEMAPHORE_TYPE_TIMELINE);
  VkFence fence = makeFence(gpu);
  submit(gpu.queue, {.wait = {timeline, 5}, .commands = fill(1)});
  submit(gpu.queue, {.commands = fill(2), .fence = fence});

  signalFromHost(gpu, {timeline, 4});
  EXPECT_EQ(vkWaitForFences(gpu, 1, &fence, VK_TRUE, kMillisecond), VK_TIMEOUT);
  EXPECT_EQ(buffer.as<uint32_t>()[0], 0U);
  signalFromHost(gpu, {timeline, 5});
  EXPECT_EQ(vkWaitForFences(gpu, 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
  EXPECT_EQ(buffer.as<uint32_t>()[0], 2U);
}

TEST(Queue, ACommandBufferInTheMemoryOfAFreedOneRunsOnlyItsOwnCommands) {
  Gpu gpu;
  constexpr uint32_t kWords = 20'000;
  const Buffer buffer = makeBuffer(gpu, sizeof(uint32_t) * kWords);
  const auto update = [&](uint32_t count, uint32_t value) {
    run(gpu, [&](Commands& commands) {
      for (uint32_t word = 0; word < count; ++word)
        vkCmdUpdateBuffer(commands, buffer.handle, word * sizeof value, sizeof value, &value);
    });
    return std::count(buffer.as<uint32_t>().begin(), buffer.as<uint32_t>().end(), value);
  };
  EXPECT_EQ(update(kWords, 1), kWords);
  EXPECT_EQ(update(3, 2), 3);
  vkTrimCommandPool(gpu, gpu.commandPool, 0);
  EXPECT_EQ(update(kWords / 2, 3), kWords / 2);
}

TEST(Queue, WaitingForAnyFenceEndsWithTheFirst) {
  Gpu gpu;
  const std::array fences{makeFence(gpu), makeFence(gpu)};
  submit(gpu.queue, {.fence = fences[1]});
  EXPECT_EQ(vkWaitForFences(gpu, 2, fences.data(), VK_FALSE, UINT64_MAX), VK_SUCCESS);
  EXPECT_EQ(vkWaitForFences(gpu, 2, fences.data(), VK_TRUE, 0), VK_TIMEOUT);
}

TEST(Queue, SecondaryCommandBuffersAndEventsKeepTheirOrder) {
  Gpu gpu;
  const Buffer buffer = makeBuffer(gpu, 8);
  VkEvent event = gpu.create(vkCreateEvent, vkDestroyEvent, VkEventCreateInfo{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  VkCommandBuffer secondary = record(
      gpu, gpu.commandPool,
      [&](Commands& commands) {
        vkCmdFillBuffer(commands, buffer.handle, 0, 4, 7);
        vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_TRANSFER_BIT);
      },
      VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  EXPECT_EQ(vkGetEventStatus(gpu, event), VK_EVENT_RESET);
  run(gpu, [&](Commands& commands) {
    vkCmdExecuteCommands(commands, 1, &secondary);
    commands.barrier();
    const VkBufferCopy region{0, 4, 4};
    vkCmdCopyBuffer(commands, buffer.handle, buffer.handle, 1, &region);
  });
  EXPECT_EQ(vkGetEventStatus(gpu, event), VK_EVENT_SET);
  EXPECT_EQ(buffer.read<uint32_t>(), (std::vector<uint32_t>{7, 7}));
}

TEST(Queue, ASemaphoreIsSharedWithAnotherDeviceThroughAFile) {
  const DeviceOptions options{.extensions = {VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME}};
  Gpu first(options);
  Gpu second(options);
  const auto [source, imported] = makeSharedSemaphore(first, second);
  VkFence fence = makeFence(second);
  submit(second.queue, {.wait = {imported, 3}, .fence = fence});
  EXPECT_EQ(vkWaitForFences(second, 1, &fence, VK_TRUE, kMillisecond), VK_TIMEOUT);
  submit(first.queue, {.signal = {source, 3}});
  EXPECT_EQ(vkWaitForFences(second, 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
}

TEST(Query, EachOcclusionQueryOfAPassCountsItsOwnDraws) {
  Gpu gpu;
  VkQueryPool pool = makeQueries(gpu, VK_QUERY_TYPE_OCCLUSION, 3);
  gpu.draw({.fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(1); }",
            .record = [&](Commands& commands) {
              for (uint32_t query = 0; query < 3; ++query) {
                vkCmdDraw(commands, 3, 1, 0, 0);
                vkCmdBeginQuery(commands, pool, query, VK_QUERY_CONTROL_PRECISE_BIT);
                vkCmdDraw(commands, 3, query, 0, 0);
                vkCmdEndQuery(commands, pool, query);
              }
            }});
  EXPECT_EQ(readQueries(gpu, pool, 3), (std::vector<uint64_t>{0, 256, 512}));
}

TEST(Query, ComputeInvocationsAreCountedBetweenRisingTimestamps) {
  Gpu gpu;
  VkQueryPool counts = makeQueries(gpu, VK_QUERY_TYPE_PIPELINE_STATISTICS, 1,
                                   VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT);
  VkQueryPool times = makeQueries(gpu, VK_QUERY_TYPE_TIMESTAMP, 2);
  const Pipeline pipeline = makePipeline(
      gpu, ComputeInfo{gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, "layout(local_size_x = 5) in; void main() {}")});
  run(gpu, [&](Commands& commands) {
    commands.bind(pipeline);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, times, 0);
    vkCmdBeginQuery(commands, counts, 0, 0);
    vkCmdDispatch(commands, 2, 3, 1);
    vkCmdEndQuery(commands, counts, 0);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 1);
  });
  EXPECT_EQ(readQueries(gpu, counts, 1)[0], 30U);
  EXPECT_LT(readQueries(gpu, times, 2)[0], readQueries(gpu, times, 2)[1]);
}

TEST(Query, ACalibratedTimestampIsOfTheClockThatWasAskedFor) {
  Gpu gpu({.extensions = {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME}});
  for (const auto& [domain, clock] : {std::pair{VK_TIME_DOMAIN_DEVICE_EXT, CLOCK_MONOTONIC},
                                      std::pair{VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT, CLOCK_MONOTONIC},
                                      std::pair{VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT, CLOCK_MONOTONIC_RAW}}) {
    const VkCalibratedTimestampInfoEXT info{VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, nullptr, domain};
    uint64_t timestamp = 0;
    uint64_t deviation = 0;
    const uint64_t before = pumice::readClock(clock);
    check(KIT_FUNCTION(gpu, vkGetCalibratedTimestampsEXT)(gpu, 1, &info, &timestamp, &deviation),
          "vkGetCalibratedTimestampsEXT");
    EXPECT_GE(timestamp, before) << domain;
    EXPECT_LE(timestamp, pumice::readClock(clock)) << domain;
  }
}

}  // namespace
}  // namespace api
