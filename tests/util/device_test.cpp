#include "rasterizer/device/device.hpp"

#include <tbb/global_control.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <latch>
#include <nlohmann/json.hpp>
#include <thread>

#include "rasterizer/device/background.hpp"
#include "rasterizer/device/job.hpp"
#include "rasterizer/device/kernel_cache.hpp"
#include "support.hpp"

namespace pumice::test {
namespace {

using rast::Device;
using rast::Job;
using rast::Pace;

/// Each item is expected to take a second, so it gets all the threads that it can use.
void runSlowJob(Device& device, uint32_t count, FunctionRef<void(uint32_t index, uint32_t slot)> task) {
  Pace pace(Pace::Kind::Variable, 1e9);
  parallelFor(device, pace, count, task);
}

TEST(Device, RunsEachIndexOnceOnAWorkerOfItsOwn) {
  for (const uint32_t threads : {1, 2, 7}) {
    Device device({.threads = threads});
    std::vector<uint32_t> visits(1000);
    std::vector<std::atomic<bool>> busy(device.slots());
    runSlowJob(device, visits.size(), [&](uint32_t index, uint32_t worker) {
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
  runSlowJob(device, threads, [&](uint32_t, uint32_t) { together.arrive_and_wait(); });
  EXPECT_TRUE(together.try_wait());
}

TEST(Device, TheHostsTbbSettingsAreNeitherFeltNorChanged) {
  using Control = tbb::global_control;
  const Control serial(Control::max_allowed_parallelism, 1);
  const Control smallStacks(Control::thread_stack_size, 64 << 10);
  Device device({.threads = 5});
  std::latch together(5);
  runSlowJob(device, 5, [&](uint32_t, uint32_t) {
    std::array<volatile char, 1 << 20> large{};
    together.arrive_and_wait();
    EXPECT_EQ(large.front(), 0);
  });
  EXPECT_EQ(Control::active_value(Control::max_allowed_parallelism), 1U);
}

TEST(Job, RangesCoverEverythingAndBriefJobsStayOnTheirThread) {
  Device device({.threads = 3});
  std::atomic<uint64_t> sum = 0;
  Pace slow(Pace::Kind::Fixed, 1000);
  parallelRanges(device, slow, 100003, [&](uint64_t first, uint64_t limit, uint32_t) {
    for (uint64_t item = first; item < limit; ++item) sum += item;
  });
  EXPECT_EQ(sum, uint64_t{100003} * 100002 / 2);

  const auto caller = std::this_thread::get_id();
  Pace brief(Pace::Kind::Fixed, 100);
  std::atomic<uint32_t> calls = 0;
  parallelRanges(device, brief, 19, [&](uint64_t first, uint64_t limit, uint32_t) {
    ++calls;
    EXPECT_EQ(limit - first, 19U);
    EXPECT_EQ(std::this_thread::get_id(), caller);
  });
  EXPECT_EQ(calls, 1U);
}

TEST(Job, OneThatTurnsOutLongGetsHelpAndIsRemembered) {
  Device device({.threads = 3});
  Pace pace(Pace::Kind::Variable, 1);
  std::latch together(3);
  parallelFor(device, pace, 4, [&](uint32_t index, uint32_t) {
    if (index == 0) return std::this_thread::sleep_for(std::chrono::milliseconds(2));
    together.arrive_and_wait();
  });
  EXPECT_GT(pace.nanosecondsFor(4), 2e6);
}

TEST(Job, OthersStartOnWhatIsOfferedWhileItsThreadGoesOn) {
  Device device({.threads = 2});
  Pace pace(Pace::Kind::Variable, 1e9);
  std::latch offered(5);
  std::atomic<uint32_t> visits = 0;
  const auto task = [&](uint64_t index, uint64_t, uint32_t) {
    ++visits;
    if (index < 5) offered.count_down();
  };
  Job job(device, {pace}, task);
  job.offer(5);
  offered.wait();
  EXPECT_EQ(job.finish(9), 9U);
  EXPECT_EQ(visits, 9U);
}

TEST(Job, OneThatIsStoppedHasRunExactlyItsFirstItems) {
  Device device({.threads = 4});
  for (uint32_t round = 0; round < 100; ++round) {
    Pace pace(Pace::Kind::Variable, 1e9);
    std::vector<uint32_t> visits(10'000);
    std::optional<Job> job;
    const auto task = [&](uint64_t index, uint64_t, uint32_t) {
      ++visits[index];
      if (index >= 10 * round) job->stop();
    };
    const uint64_t run = job.emplace(device, rast::JobInfo{pace}, task).finish(visits.size());
    ASSERT_GT(run, 10 * round);
    ASSERT_EQ(std::count(visits.begin(), visits.begin() + run, 1), run);
    ASSERT_EQ(std::count(visits.begin() + run, visits.end(), 1), 0);
  }
}

TEST(Errands, RunWithoutHoldingUpTheirOwnerWhoseEndDropsThoseNotBegun) {
  Device device({.threads = 1});
  std::latch begun(1);
  std::latch mayEnd(1);
  std::atomic<bool> ended = false;
  {
    const rast::Errands first(device);
    first.post([&] {
      begun.count_down();
      mayEnd.wait();
      ended = true;
    });
    begun.wait();
    rast::Errands(device).post([] { ADD_FAILURE() << "it ran after its owner had gone"; });
    mayEnd.count_down();
  }
  EXPECT_TRUE(ended);
}

TEST(Device, TasksDoNotFeelOrChangeTheHostsFloatMode) {
  Device device({.threads = 2});
  std::fesetround(FE_UPWARD);
  const volatile float tiny = 1e-30F;
  runSlowJob(device, 50, [&](uint32_t, uint32_t) {
    EXPECT_EQ(1 + tiny, 1.0F);
    EXPECT_EQ(std::bit_cast<uint32_t>(tiny * 1e-10F), 0U);
  });
  EXPECT_GT(1 + tiny, 1.0F);
  std::fesetround(FE_TONEAREST);
}

TEST(Device, RethrowsAndCancels) {
  Device device({.threads = 2});
  EXPECT_TRUE(failsWith("seven", [&] {
    runSlowJob(device, 100, [](uint32_t index, uint32_t) {
      if (index == 7) fail("seven");
    });
  }));
  device.cancel();
  runSlowJob(device, 100, [](uint32_t, uint32_t) { ADD_FAILURE() << "a task started"; });
}

TEST(Device, TracesTasksUnderTheCallersName) {
  const TemporaryFolder folder;
  {
    const ScopedVariable path("PUMICE_TRACE_FILE", (folder / "trace.json").c_str());
    Settings settings{.threads = 2};
    settings.set(Debug::Trace);
    Device device(settings);
    const TraceSpan span("tiles");
    runSlowJob(device, 5, [](uint32_t, uint32_t) {});
  }
  const nlohmann::json events = nlohmann::json::parse(folder.read("trace.json"))["traceEvents"];
  EXPECT_EQ(std::count_if(events.begin(), events.end(), [](const auto& event) { return event["name"] == "tiles"; }), 6);
}

TEST(KernelCache, BuildsEachKeyOnceAndForgetsFailures) {
  const rast::KernelCache<uint32_t, uint32_t> cache;
  EXPECT_TRUE(failsWith("no", [&] { cache.get(3, []() -> std::unique_ptr<uint32_t> { fail("no"); }); }));
  std::atomic<uint32_t> builds = 0;
  Device device({.threads = 4});
  runSlowJob(device, 1000, [&](uint32_t index, uint32_t) {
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
