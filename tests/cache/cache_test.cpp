#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <random>
#include <set>

#include "compiler/ir/text/text.hpp"
#include "fixture.hpp"

namespace pumice::test {
namespace {

using cache::Bytes;
using cache::Source;
using std::chrono::hours;
using Cache = CacheFixture;

pid_t spawn(FunctionRef<bool()> succeeds) {
  const pid_t child = fork();
  if (child == 0) _exit(succeeds() ? 0 : 1);
  return child;
}

int statusOf(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// Every truncation, and seeded flips of one bit.
void forEachDamage(const Bytes& intact, FunctionRef<void(const Bytes&)> visit) {
  for (size_t length = 0; length < intact.size(); ++length) visit({intact.data(), intact.data() + length});
  std::mt19937 random(1);
  for (size_t round = 0; round < 3000; ++round) {
    Bytes damaged = intact;
    damaged[round < 300 ? round : random() % damaged.size()] ^= static_cast<std::byte>(1 << random() % 8);
    visit(damaged);
  }
}

TEST_F(Cache, ASecondRunFindsTheSameShaderOnDisk) {
  const cache::Found cold = run(2);
  const cache::Found warm = run(2);
  EXPECT_EQ(cold.source, Source::Compiler);
  EXPECT_EQ(warm.source, Source::Disk);
  EXPECT_EQ(ir::print(warm.entry->shader.function), ir::print(cold.entry->shader.function));
  EXPECT_EQ(encode(*warm.entry), encode(*cold.entry));
}

TEST_F(Cache, SharesAShaderThatIsAliveAndWritesNothingWhenOff) {
  {
    cache::ShaderCache cache({}, {.enabled = false, .path = path});
    EXPECT_EQ(get(cache, 2, nullptr, /*mayCompile=*/false).entry, nullptr);
    cache::Found first = get(cache, 2);
    EXPECT_EQ(get(cache, 2).entry, first.entry);
    first = {};
    EXPECT_EQ(get(cache, 2).source, Source::Compiler);
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Cache, ABinarySharesAShaderThatIsAliveButOnlyIfItIsIntact) {
  cache::ShaderCache cache({}, {.enabled = false, .path = path});
  std::shared_ptr<const cache::Entry> entry = get(cache, 2).entry;
  const Bytes binary = encode(*entry);
  EXPECT_EQ(cache.load(binary), entry);
  forEachDamage(binary, [&](const Bytes& damaged) { EXPECT_THROW(cache.load(damaged), Error); });
  entry = nullptr;
  entry = cache.load(binary);
  EXPECT_EQ(encode(*entry), binary);
  EXPECT_EQ(cache.load(binary), entry);
}

TEST_F(Cache, EachInputChangesTheKey) {
  const std::array<spirv::Specialization, 4> values = {{{1, 2}, {2, 2}, {1, 2}, {1, 3}}};
  const auto some = [&](size_t first, size_t count) {
    return spirv::Options{.specialization = std::span(values).subspan(first, count)};
  };
  Settings noPromotion;
  noPromotion.set(Debug::NoPromotion);
  std::string renamed = blurCode;
  renamed.replace(renamed.rfind("weights"), 1, "h");
  const std::vector<Hash128> keys = {cache::keyOf(blur, {}, {}),
                                     cache::keyOf(spirv::Module(bytesOf(renamed)), {}, {}),
                                     cache::keyOf(blur, {.entryPoint = "other"}, {}),
                                     cache::keyOf(blur, {.stage = spirv::Stage::Vertex}, {}),
                                     cache::keyOf(blur, {.robustBuffers = true}, {}),
                                     cache::keyOf(blur, {.viewIndexIsDeviceIndex = true}, {}),
                                     cache::keyOf(blur, {}, noPromotion),
                                     cache::keyOf(blur, some(0, 1), {}),
                                     cache::keyOf(blur, some(1, 1), {}),
                                     cache::keyOf(blur, some(3, 1), {})};
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), keys.size());

  EXPECT_EQ(cache::keyOf(blur, some(0, 2), {}), cache::keyOf(blur, some(1, 2), {}));
  Settings elsewhere{.backend = Backend::Avx2, .threads = 3};
  elsewhere.set(Debug::Stats);
  EXPECT_EQ(cache::keyOf(blur, {.subgroupSize = 8}, elsewhere), keys[0]);
}

TEST_F(Cache, TheKeyHasTheSubgroupSizeIfTheModuleCanSeeIt) {
  const spirv::Module module(bytesOf(readFile(shaderPath("textured.frag"))));
  EXPECT_NE(cache::keyOf(module, {.subgroupSize = 8}, {}), cache::keyOf(module, {.subgroupSize = 16}, {}));
}

TEST_F(Cache, EveryDamageToAnEntryIsNoticed) {
  forEachDamage(encode(*run(1).entry), [](const Bytes& damaged) { ASSERT_THROW(cache::decode(damaged), Error); });
}

TEST_F(Cache, BadIrIsRefusedEvenUnderGoodChecksums) {
  for (const char* text : {"%a = Add.i32 1 1L", "%b = Buffer.tuple 0 #9", "%r = Call.tuple 4096L 0L", "Demote",
                           "%f = Frame.i64", "%i = Input.i32 #9999", "%t = ImageRead.tuple 0"}) {
    cache::Entry entry = *run(1).entry;
    entry.shader.function = ir::parse(text);
    EXPECT_THROW(cache::decode(encode(entry)), Error) << text;
  }
}

TEST_F(Cache, BadReflectionIsRefusedEvenUnderGoodChecksums) {
  using spirv::Interface;
  for (void (*damage)(Interface&) :
       {+[](Interface& to) { std::memset(&to.usesBarriers, 37, 1); }, +[](Interface& to) { to.workgroupSize[1] = 0; },
        +[](Interface& to) { to.invocations = 1000; }, +[](Interface& to) { to.outputVertices = 1 << 30; }}) {
    cache::Entry entry = *run(1).entry;
    damage(entry.shader.interface);
    EXPECT_THROW(cache::decode(encode(entry)), Error);
  }
}

TEST_F(Cache, BadSourceLocationsAreRefusedEvenUnderGoodChecksums) {
  using Damage = void (*)(ir::SourceMap&, ir::SourceTable&);
  for (const Damage damage : std::initializer_list<Damage>{
           [](ir::SourceMap&map, ir::SourceTable&table) { map.runs[0].location = table.locations.size(); },
           [](ir::SourceMap&map, ir::SourceTable&) { map.runs[0].first = 1 << 20; },
           [](ir::SourceMap&map, ir::SourceTable&) { map.table = nullptr; },
           [](ir::SourceMap&, ir::SourceTable&table) { table.locations[1].caller = 1; },
           [](ir::SourceMap&, ir::SourceTable&table) { table.names.pop_back(); }}) {
    cache::Entry entry = *run(1).entry;
    ir::SourceMap& map = entry.shader.function.sources;
    const auto table = std::make_shared<ir::SourceTable>(*map.table);
    map.table = table;
    damage(map, *table);
    EXPECT_THROW(cache::decode(encode(entry)), Error);
  }
}

TEST_F(Cache, AnotherBuildsEntryForAnUnknownStageIsStale) {
  cache::Entry entry = *run(1).entry;
  entry.summary.stageBit = 30;
  EXPECT_THROW(cache::decode(encode(entry)), Error);
  ++entry.summary.build.low;
  EXPECT_THROW(cache::decode(encode(entry)), cache::StaleEntry);
  EXPECT_STREQ(cache::stageName(cache::decodeSummary(encode(entry)).stage()), "unknown");
}

TEST_F(Cache, ADamagedStaleOrMisfiledEntryIsAMissAndIsReplaced) {
  const cache::Found good = run(1);
  cache::Entry stale = *good.entry;
  ++stale.summary.build.low;
  for (const std::string& contents :
       {root.read(fileOf(good)).substr(0, 500), textOf(encode(stale)), root.read(fileOf(run(2)))}) {
    root.write(fileOf(good), contents);
    EXPECT_EQ(run(1).source, Source::Compiler);
    EXPECT_EQ(run(1).source, Source::Disk);
  }
}

TEST_F(Cache, IsPrivateAndDistrustsWhatOthersCanWrite) {
  using std::filesystem::perms;
  const std::string file = root / fileOf(run(1));
  EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_all);
  EXPECT_EQ(std::filesystem::status(file).permissions(), perms::owner_read | perms::owner_write);
  std::filesystem::permissions(file, perms::all);
  EXPECT_EQ(run(1).source, Source::Compiler);
  std::filesystem::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_EQ(run(1).source, Source::Compiler);
}

TEST_F(Cache, EvictsTheLeastRecentlyUsed) {
  for (const int radius : {101, 102, 103}) setAge(run(radius), hours(200 - radius));
  const uint64_t room = root.read(fileOf(run(101))).size() * 7 / 2;
  run(104, room);
  cache::ShaderCache cache = newCache();
  for (const int radius : {101, 102, 103, 104})
    EXPECT_EQ(get(cache, radius, nullptr, false).entry == nullptr, radius == 102) << radius;
}

TEST_F(Cache, EightProcessesShareAFolderWithinItsLimit) {
  const uint64_t room = 20 * root.read(fileOf(run(100))).size();
  std::array<pid_t, 8> children{};
  for (pid_t& child : children) {
    child = spawn([&] {
      bool same = true;
      for (uint64_t radius = 100; radius < 140; ++radius)
        same &= run(radius, room).entry->constants.at(0).value == std::to_string(radius);
      return same;
    });
  }
  for (const pid_t child : children) EXPECT_EQ(statusOf(child), 0);
  const cache::Folder folder(path);
  const std::vector<cache::FolderFile> files = folder.list();
  for (const cache::FolderFile& file : files) EXPECT_EQ(cache::decode(folder.read(file.name)).summary.key, file.key);
  EXPECT_GE(files.size(), 10U);
  EXPECT_LE(files.size(), 20 + children.size());
}

bool limitFileSize(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  const rlimit noCore{0, 0};
  return setrlimit(RLIMIT_FSIZE, &limit) == 0 && setrlimit(RLIMIT_CORE, &noCore) == 0;
}

TEST_F(Cache, AKillInMidWriteLeavesTheOldEntryAndAFileThatIsSweptUp) {
  const cache::Found found = run(1);
  const cache::Folder folder(path);
  // With no room at all, the write itself raises the signal that kills the child.
  const int status = statusOf(
      spawn([&] { return limitFileSize(0) && folder.store(found.entry->summary.key, encode(*found.entry), 1 << 30); }));
  ASSERT_TRUE(WIFSIGNALED(status));
  EXPECT_EQ(run(1).source, Source::Disk);
  ASSERT_EQ(folder.list().size(), 2U);
  for (const cache::FolderFile& file : folder.list()) {
    std::filesystem::last_write_time(path + '/' + file.name, std::filesystem::file_time_type::clock::now() - hours(2));
  }
  folder.prune(UINT64_MAX, INT64_MIN, [](const cache::FolderFile& file) { EXPECT_TRUE(file.isTemporary); });
  EXPECT_EQ(folder.list().size(), 1U);
}

TEST_F(Cache, AFullDiskIsHarmlessAndLeavesNothing) {
  for (const rlim_t room : {0, 200}) {
    EXPECT_EQ(statusOf(spawn([&] { return limitFileSize(room) && run(1).entry != nullptr; })), 0);
    EXPECT_TRUE(std::filesystem::is_empty(path));
  }
}

TEST_F(Cache, AFolderThatCannotBeMadeIsSilent) {
  path = root.write("file", "") + "/cache";
  testing::internal::CaptureStderr();
  EXPECT_NE(run(1).entry, nullptr);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Cache, SettingsChooseTheFolder) {
  const ScopedVariable on("PUMICE_CACHE", nullptr);
  const ScopedVariable noFolder("PUMICE_CACHE_DIR", nullptr);
  const ScopedVariable home("HOME", "/home/user");
  const auto with = [](const char* name, const char* value) {
    const ScopedVariable variable(name, value);
    return cache::FolderSettings::fromEnvironment();
  };
  EXPECT_EQ(with("XDG_CACHE_HOME", "relative").path, "/home/user/.cache/pumice");
  EXPECT_EQ(with("XDG_CACHE_HOME", "/var/cache").path, "/var/cache/pumice");
  EXPECT_EQ(with("PUMICE_CACHE_DIR", "here").path, "here");
  EXPECT_EQ(with("PUMICE_CACHE_SIZE", "2M").maxBytes, 2U << 20);
  EXPECT_EQ(with("PUMICE_CACHE_SIZE", "1.5G").maxBytes, 1536U << 20);
  for (const char* off : {"off", "OFF", "0", "false", " No\r"}) EXPECT_FALSE(with("PUMICE_CACHE", off).enabled) << off;
  for (const char* word : {"on", "1", "True", "yes", " "}) EXPECT_TRUE(with("PUMICE_CACHE", word).enabled) << word;
  EXPECT_TRUE(failsWith("PUMICE_CACHE: '/tmp'", [&] { with("PUMICE_CACHE", "/tmp"); }));
  EXPECT_TRUE(failsWith("PUMICE_CACHE_SIZE", [&] { with("PUMICE_CACHE_SIZE", "big"); }));
}

class Application : public CacheFixture {
 protected:
  Application() {
    for (const uint64_t radius : {0, 1}) get(shaders, radius, &filled);
  }
  uint32_t hits(const Bytes& data, uint32_t deviceId = 2) {
    cache::PipelineCache application(1, deviceId, data);
    uint32_t count = 0;
    for (const uint64_t radius : {0, 1})
      count += get(shaders, radius, &application, false).source == Source::Application ? 1 : 0;
    return count;
  }

  cache::ShaderCache shaders{{}, {.enabled = false}};
  cache::PipelineCache filled{1, 2};
};

TEST_F(Application, SavesLoadsAndMerges) {
  EXPECT_EQ(hits(saved(filled)), 2U);
  EXPECT_EQ(hits(saved(filled), /*deviceId=*/3), 0U);
  cache::PipelineCache merged(1, 2);
  merged.merge(filled);
  merged.merge(filled);
  EXPECT_EQ(saved(merged), saved(filled));
}

TEST_F(Application, SavesWholeEntriesIntoAShortBuffer) {
  Bytes data(filled.savedBytes() - 1);
  const auto [bytes, complete] = filled.save(data);
  EXPECT_FALSE(complete);
  data.resize(bytes);
  EXPECT_EQ(hits(data), 1U);
  EXPECT_EQ(filled.save(std::span(data).first(31)).bytes, 0U);
}

TEST_F(Application, DamageLosesOnlyTheEntryThatItTouches) {
  const Bytes intact = saved(filled);
  forEachDamage(intact, [&](const Bytes& damaged) {
    const bool flippedInAnEntry =
        damaged.size() == intact.size() && std::equal(intact.begin(), intact.begin() + 32, damaged.begin());
    const uint32_t found = hits(damaged);
    ASSERT_TRUE(flippedInAnEntry ? found == 1 : found <= 1);
  });
}

}  // namespace
}  // namespace pumice::test
