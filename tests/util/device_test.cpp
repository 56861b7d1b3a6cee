#include "rasterizer/device/device.hpp"

#include <tbb/global_control.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <latch>
#include <nlohmann/json.hpp>
#include <thread>

#include "rasterizer/device/kernel_cache.hpp"
#include "support.hpp"

namespace pumice::test {
namespace {

using rast::Device;

TEST(Device, RunsEachIndexOnceOnAWorkerOfItsOwn) {
  for (const uint32_t threads : {1, 2, 7}) {
    Device device({.threads = threads});
    std::vector<uint32_t> visits(1000);
    std::vector<std::atomic<bool>> busy(threads);
    device.parallelFor(visits.size(), [&](uint32_t index, uint32_t worker) {
      EXPECT_FALSE(busy.at(worker).exchange(true));
      ++visits[index];
      busy[worker] = false;
    });
    EXPECT_EQ(visits, std::vector<uint32_t>(1000, 1));
  }
}

TEST(Device, GivesMoreThreadsThanCoresWhenAsked) {
  const uint32_t threads = std::thread::hardware_concurrency() + 3;
  Device device({.threads = threads});
  std::latch together(threads);
  device.parallelFor(threads, [&](uint32_t, uint32_t) { together.arrive_and_wait(); });
  EXPECT_TRUE(together.try_wait());
}

TEST(Device, TheHostsTbbSettingsAreNeitherFeltNorChanged) {
  using Control = tbb::global_control;
  const Control serial(Control::max_allowed_parallelism, 1);
  const Control smallStacks(Control::thread_stack_size, 64 << 10);
  Device device({.threads = 5});
  std::latch together(5);
  device.parallelFor(5, [&](uint32_t, uint32_t) {
    std::array<volatile char, 1 << 20> large{};
    together.arrive_and_wait();
    EXPECT_EQ(large.front(), 0);
  });
  EXPECT_EQ(Control::active_value(Control::max_allowed_parallelism), 1U);
}

TEST(Device, RangesCoverEverythingAndSmallJobsRunInline) {
  Device device({.threads = 3});
  std::atomic<uint64_t> sum = 0;
  device.parallelRanges(100003, 10, [&](uint64_t first, uint64_t limit, uint32_t) {
    for (uint64_t item = first; item < limit; ++item) sum += item;
  });
  EXPECT_EQ(sum, uint64_t{100003} * 100002 / 2);

  const auto caller = std::this_thread::get_id();
  device.parallelRanges(19, 10, [&](uint64_t first, uint64_t limit, uint32_t) {
    EXPECT_EQ(limit - first, 19U);
    EXPECT_EQ(std::this_thread::get_id(), caller);
  });
}

TEST(Device, TasksDoNotFeelOrChangeTheHostsFloatMode) {
  Device device({.threads = 2});
  std::fesetround(FE_UPWARD);
  const volatile float tiny = 1e-30F;
  device.parallelFor(50, [&](uint32_t, uint32_t) {
    EXPECT_EQ(1 + tiny, 1.0F);
    EXPECT_EQ(std::bit_cast<uint32_t>(tiny * 1e-10F), 0U);
  });
  EXPECT_GT(1 + tiny, 1.0F);
  std::fesetround(FE_TONEAREST);
}

TEST(Device, RethrowsAndCancels) {
  Device device({.threads = 2});
  EXPECT_TRUE(failsWith("seven", [&] {
    device.parallelFor(100, [](uint32_t index, uint32_t) {
      if (index == 7) fail("seven");
    });
  }));
  device.cancel();
  device.parallelFor(100, [](uint32_t, uint32_t) { ADD_FAILURE() << "a task started"; });
}

TEST(Device, TracesTasksUnderTheCallersName) {
  const TemporaryFolder folder;
  {
    const ScopedVariable path("PUMICE_TRACE_FILE", (folder / "trace.json").c_str());
    Settings settings{.threads = 2};
    settings.set(Debug::Trace);
    Device device(settings);
    const TraceSpan span("tiles");
    device.parallelFor(5, [](uint32_t, uint32_t) {});
  }
  const nlohmann::json events = nlohmann::json::parse(folder.read("trace.json"))["traceEvents"];
  EXPECT_EQ(std::count_if(events.begin(), events.end(), [](const auto& event) { return event["name"] == "tiles"; }), 6);
}

TEST(KernelCache, BuildsEachKeyOnceAndForgetsFailures) {
  const rast::KernelCache<uint32_t, uint32_t> cache;
  EXPECT_TRUE(failsWith("no", [&] { cache.get(3, []() -> std::unique_ptr<uint32_t> { fail("no"); }); }));
  std::atomic<uint32_t> builds = 0;
  Device({.threads = 4}).parallelFor(1000, [&](uint32_t index, uint32_t) {
    const auto build = [&] {
      ++builds;
      return std::make_unique<uint32_t>(index % 10);
    };
    EXPECT_EQ(cache.get(index % 10, build), index % 10);
  });
  EXPECT_EQ(builds, 10U);
}

}  // namespace
}  // namespace pumice::test
