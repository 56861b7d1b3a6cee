#include <sched.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "support.hpp"
#include "util/arena.hpp"
#include "util/bits.hpp"
#include "util/machine.hpp"
#include "util/settings.hpp"
#include "util/text.hpp"

namespace pumice::test {
namespace {

Settings settingsWith(const char* name, const char* value) {
  const ScopedVariable variable(name, value);
  return Settings::fromEnvironment();
}

TEST(Settings, DefaultToTheBestBackEndThatTheCpuRuns) {
  const Backend chosen = settingsWith("PUMICE_BACKEND", nullptr).backend;
  EXPECT_TRUE(cpuSupports(chosen));
  for (const Backend better : kBackends) EXPECT_TRUE(better >= chosen || !cpuSupports(better));
}

TEST(Settings, AreRead) {
  EXPECT_EQ(settingsWith("PUMICE_BACKEND", "interpreter").backend, Backend::Interpreter);
  EXPECT_EQ(settingsWith("PUMICE_THREADS", "7").threads, 7U);
  EXPECT_EQ(settingsWith("PUMICE_TIMEOUT", "2.5").timeout, 2'500'000'000U);
  EXPECT_EQ(settingsWith("PUMICE_TIMEOUT", "1").timeout, 1'000'000'000U);
  EXPECT_EQ(settingsWith("PUMICE_TIMEOUT", "30 ms").timeout, 30'000'000U);
  for (const char* never : {"", "0", "off"}) EXPECT_EQ(settingsWith("PUMICE_TIMEOUT", never).timeout, 0U) << never;
  for (const char* bad : {"soon", "-1", "on", "1e99"})
    EXPECT_TRUE(failsWith("PUMICE_TIMEOUT", [&] { settingsWith("PUMICE_TIMEOUT", bad); })) << bad;
  EXPECT_EQ(settingsWith("PUMICE_CONFORMANCE_VERSION", "1.3").conformanceVersion, (std::array<uint8_t, 4>{1, 3, 0, 0}));
  const Settings settings = settingsWith("PUMICE_DEBUG", "ir, no-dead-variables,");
  EXPECT_TRUE(settings.debug(Debug::Ir) && settings.debug(Debug::NoDeadVariables));
  EXPECT_EQ(std::popcount(settings.debugBits), 2);
}

TEST(Settings, MayBeSpelledAsPeopleTypeThem) {
  EXPECT_EQ(settingsWith("PUMICE_BACKEND", "Interpreter ").backend, Backend::Interpreter);
  for (const auto& [name, backend] : {std::pair{"AVX2", Backend::Avx2}, {"AVX-512", Backend::Avx512}}) {
    if (!cpuSupports(backend)) continue;
    EXPECT_EQ(settingsWith("PUMICE_BACKEND", name).backend, backend);
  }
  EXPECT_EQ(settingsWith("PUMICE_THREADS", " 2").threads, 2U);
  EXPECT_EQ(settingsWith("PUMICE_THREADS", " ").threads, 0U);
  EXPECT_EQ(settingsWith("PUMICE_CONFORMANCE_VERSION", "1.3\r").conformanceVersion[1], 3);
  const Settings settings = settingsWith("PUMICE_DEBUG", "IR;no_fast_paths\r");
  EXPECT_TRUE(settings.debug(Debug::Ir) && settings.debug(Debug::NoFastPaths));
}

TEST(Settings, BadOnesAreNamed) {
  EXPECT_TRUE(
      failsWith("'sse' is not one of avx512, avx2, neon, interpreter", [] { settingsWith("PUMICE_BACKEND", "sse"); }));
  EXPECT_TRUE(failsWith("PUMICE_DEBUG: '\\x1b'", [] { settingsWith("PUMICE_DEBUG", "ir,\x1b"); }));
  for (const char* version : {"1.", "1..2", "256", "1.2.3.4.5"}) {
    EXPECT_TRUE(failsWith("is not a version", [&] { settingsWith("PUMICE_CONFORMANCE_VERSION", version); })) << version;
  }
  for (const char* threads : {"-1", "2x", "many", "1025", "99999999999"}) {
    EXPECT_TRUE(failsWith("PUMICE_THREADS", [&] { settingsWith("PUMICE_THREADS", threads); })) << threads;
  }
}

TEST(CpuCount, FollowsAffinity) {
  cpu_set_t saved;
  ASSERT_EQ(sched_getaffinity(0, sizeof saved, &saved), 0);
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(usableCpuCount(), 1U);
  sched_setaffinity(0, sizeof saved, &saved);
}

TEST(CpuCount, TakesTheTightestQuotaOfTheAncestors) {
  const TemporaryFolder root;
  const Cgroups cgroups{root.write("self", "0::/pod/container\n"), root.path()};
  root.write("pod/container/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroups.cpus(), std::nullopt);
  root.write("pod/cpu.max", "250000 100000\n");
  root.write("cpu.max", "800000 100000\n");
  EXPECT_EQ(cgroups.cpus(), 3U);
}

TEST(CpuCount, ReadsVersion1) {
  const TemporaryFolder root;
  const Cgroups cgroups{root.write("self", "5:cpuset:/other\n4:cpu,cpuacct:/docker/unmounted\n"), root.path()};
  root.write("cpu/cpu.cfs_period_us", "100000\n");
  root.write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cgroups.cpus(), std::nullopt);
  root.write("cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cgroups.cpus(), 1U);
}

TEST(Memory, TakesTheTightestLimitOfEitherVersion) {
  const TemporaryFolder root;
  const Cgroups cgroups{root.write("self", "3:memory:/job\n0::/slice/service\n"), root.path()};
  root.write("slice/service/memory.max", "max\n");
  EXPECT_EQ(cgroups.memoryBytes(), std::nullopt);
  root.write("slice/memory.max", "8589934592\n");
  EXPECT_EQ(cgroups.memoryBytes(), uint64_t{8} << 30);
  root.write("memory/job/memory.limit_in_bytes", "1048576\n");
  EXPECT_EQ(cgroups.memoryBytes(), 1U << 20);
}

TEST(Memory, WhatIsFreeLeavesOutWhatTheGroupUsesButNotItsFileCache) {
  const TemporaryFolder root;
  const Cgroups cgroups{root.write("self", "0::/pod/container\n"), root.path()};
  EXPECT_EQ(cgroups.freeMemoryBytes(), std::nullopt);
  root.write("pod/container/memory.max", "5000\n");
  root.write("pod/container/memory.current", "3000\n");
  root.write("pod/container/memory.stat", "anon 2500\nactive_file 100\ninactive_file 400\n");
  EXPECT_EQ(cgroups.freeMemoryBytes(), 2400U);
  root.write("pod/memory.max", "9000\n");
  root.write("pod/memory.current", "8000\n");
  EXPECT_EQ(cgroups.freeMemoryBytes(), 1000U);
}

TEST(Bits, SetBitsComeInRisingOrder) {
  std::vector<uint32_t> indices;
  for (const uint32_t index : SetBits(0x80000025)) indices.push_back(index);
  EXPECT_EQ(indices, (std::vector<uint32_t>{0, 2, 5, 31}));
}

TEST(Text, PrintableKeepsLettersAndEscapesTheRest) {
  EXPECT_EQ(printable("größe 光 🙂"), "größe 光 🙂");
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "\\xe2\\x80\\xae");
  EXPECT_EQ(printable("\xc0\xaf \xed\xa0\x80 \xe5\x85"), "\\xc0\\xaf \\xed\\xa0\\x80 \\xe5\\x85");
}

TEST(Text, ByteCounts) {
  EXPECT_EQ(parseByteCount("12"), 12U);
  EXPECT_EQ(parseByteCount("3k"), 3072U);
  EXPECT_EQ(parseByteCount("5MB"), 5U << 20);
  EXPECT_EQ(parseByteCount("8GiB"), uint64_t{8} << 30);
  EXPECT_EQ(parseByteCount("1.5G"), 1536U << 20);
  EXPECT_EQ(parseByteCount(" .5 mb\r"), 512U << 10);
  EXPECT_EQ(parseByteCount("2Ti"), uint64_t{2} << 40);
  for (const char* bad : {"", "M", "-1", "1,5G", "1.000", "1.2.3G", "1iB", "1X", "99999999999G", "99999999999.5G"}) {
    EXPECT_EQ(parseByteCount(bad), std::nullopt) << bad;
  }
}

TEST(AlignedMemory, IsAlignedAndPadded) {
  for (const size_t bytes : {0, 100, 3 << 20}) {
    const AlignedMemory memory(bytes, 4096, 1024);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.data()) % 4096, 0U);
    EXPECT_EQ(memory.size(), bytes);
    std::memset(memory.data() - 1024, 1, bytes + 2048);
  }
  EXPECT_THROW(AlignedMemory(SIZE_MAX - 8, 64, 1024), std::bad_alloc);
}

TEST(Arena, KeepsAllocationsApartAndReusesItsBlocks) {
  Arena arena;
  std::vector<std::span<uint32_t>> arrays;
  for (const uint32_t count : {1, 900, 3, 400000, 5000, 2}) {
    arena.allocate(1, 1);
    arrays.push_back(arena.array<uint32_t>(count));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(arrays.back().data()) % alignof(uint32_t), 0U);
    std::fill(arrays.back().begin(), arrays.back().end(), count);
  }
  for (const std::span<uint32_t> array : arrays) {
    EXPECT_EQ(std::count(array.begin(), array.end(), array.size()), std::ssize(array));
  }
  arena.reset();
  EXPECT_EQ(arena.usedBytes(), 0U);
  arena.allocate(1, 1);
  EXPECT_EQ(arena.array<uint32_t>(1).data(), arrays[0].data());
}

}  // namespace
}  // namespace pumice::test
