// pumice-cache, run as users run it.
#include <sys/wait.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fixture.hpp"
#include "util/settings.hpp"

namespace pumice::test {
namespace {

using nlohmann::json;
using std::chrono::hours;

struct Result {
  int status;
  std::string out;
  std::string error;
};

std::vector<std::string> column(const json& rows, const char* field) {
  std::vector<std::string> values;
  for (const json& row : rows) values.push_back(row.at(field));
  return values;
}

bool lists(const json& rows, const std::string& name) { return std::ranges::count(column(rows, "name"), name) == 1; }

class Tool : public CacheFixture {
 protected:
  Result tool(const std::string& arguments) const {
    const int status = std::system(concat("PUMICE_CACHE_DIR='", path, "' '" CACHE_TOOL "' ", arguments, " >'",
                                          root / "out", "' 2>'", root / "error", "'")
                                       .c_str());
    return {WEXITSTATUS(status), root.read("out"), root.read("error")};
  }
  json answer(const std::string& arguments, int status = 0) const {
    const Result result = tool(arguments + " --json");
    EXPECT_EQ(result.status, status) << result.error;
    return json::parse(result.out);
  }
  testing::AssertionResult refuses(const std::string& arguments, std::string_view cause, int status = 1) const {
    const Result result = tool(arguments);
    if (result.status != status || !result.out.empty())
      return testing::AssertionFailure() << result.status << ' ' << result.out;
    return contains(result.error, cause);
  }
  std::string compile(std::string_view code) const { return "compile '" + root.write("shader.spv", code) + "' "; }
  static std::string keyOf(const cache::Found& found) { return cache::toHex(found.entry->summary.key); }
};

TEST_F(Tool, HasHelpAndAVersionAndRefusesWrongUsage) {
  EXPECT_TRUE(contains(tool("--help").out, "verify"));
  EXPECT_TRUE(contains(tool("--version").out, "pumice-cache 0."));
  for (const char* arguments :
       {"", "frob", "show", "list --sort colour", "list --limit -1", "prune", "prune --older-than 3",
        "prune --older-than -3d", "prune --max-size much", "compile a.spv --spec 3"}) {
    EXPECT_TRUE(refuses(arguments, "--help", 2)) << arguments;
  }
}

TEST_F(Tool, ListsSortsAndFilters) {
  EXPECT_EQ(answer("list"), json::array());
  const cache::Found small = run(1);
  const cache::Found large = run(4);
  setAge(large, hours(48));
  using Keys = std::vector<std::string>;
  EXPECT_EQ(column(answer("list"), "key"), (Keys{keyOf(small), keyOf(large)}));
  EXPECT_EQ(column(answer("list --sort instructions --limit 1"), "key"), Keys{keyOf(large)});
  EXPECT_EQ(column(answer("list --used-within 1d --source blur --entry main"), "key"), Keys{keyOf(small)});
  EXPECT_EQ(answer("list --stage vertex"), json::array());
  EXPECT_TRUE(contains(tool("list").out, keyOf(small).substr(0, 12) + "  compute  main"));
  EXPECT_EQ(answer("stats")["entries"], 2);
}

TEST_F(Tool, SaysWhichProgramAndPipelineAnEntryCameFrom) {
  const auto runNamed = [&](const std::string& name) {
    cache::ShaderCache cache = newCache();
    cache.notePipelineName(get(cache, 1).entry, name);
  };
  const std::string key = keyOf(run(1));
  run(2);
  EXPECT_EQ(answer("show " + key)["pipeline"], nullptr);
  const std::string name = "Blur \"\x1b[2J" + std::string(300, 'x');
  runNamed(name);
  runNamed("a later name");
  EXPECT_EQ(answer("show " + key)["pipeline"], name.substr(0, 200));
  EXPECT_EQ(answer("show " + key)["program"], "cache_test");
  EXPECT_EQ(column(answer("list --program cache_ --pipeline Blur"), "key"), std::vector{key});
  EXPECT_EQ(answer("list --program vkcube"), json::array());
  EXPECT_EQ(tool("list").out.find('\x1b'), std::string::npos);
  EXPECT_EQ(run(1).source, cache::Source::Disk);
}

TEST_F(Tool, ListsAnEntryOfTheFirstReleaseAsStale) {
  const std::string entry = readFile(SHADER_FOLDER "/release-0.1.0.pumice");
  run(1);
  const std::string key = cache::toHex(cache::decodeSummary(bytesOf(entry)).key);
  root.write("cache/" + key + ".pumice", entry);
  const json rows = answer("list --sort instructions --reverse");
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["key"], key);
  EXPECT_EQ(rows[0]["stale"], true);
  EXPECT_EQ(rows[0]["program"], nullptr);
  EXPECT_EQ(answer("verify")["stale"], 1);
}

TEST_F(Tool, ShowsAnEntryByAPrefixOfItsKey) {
  const std::string prefix = keyOf(run(3)).substr(0, 6);
  const json report = answer("show --ir " + prefix);
  EXPECT_TRUE(lists(report["used_variables"], "weights"));
  EXPECT_EQ(report["specialization"], json::parse(R"([{"id": 1, "name": "kRadius", "value": "3"}])"));
  EXPECT_EQ(report["passes"][0]["name"], "translate");
  EXPECT_EQ(std::ranges::count(column(report["descriptors"], "kind"), "uniform buffer"), 1);
  EXPECT_EQ(report["ir"].size(), report["instructions"]);
  EXPECT_TRUE(tool("show --cfg " + prefix).out.starts_with("digraph"));
  run(4);
  EXPECT_TRUE(refuses("show ''", "ambiguous"));
  EXPECT_TRUE(refuses("show xyz", "no key"));
}

TEST_F(Tool, ShowsTheSourceLinesOfAStoredEntry) {
  const std::string listing = tool("show --ir " + keyOf(run(3))).out;
  for (const char* location : {"blur.comp:17 in main", "blur.comp:11 in weight, from ", "blur.comp:21 in main"})
    EXPECT_TRUE(contains(listing, location));
}

TEST_F(Tool, ReadsLinesFromNonSemanticDebugInformation) {
  const std::string listing = tool("compile --ir " + shaderPath("blur-debug-info.comp")).out;
  for (const char* location : {":17 in main", ":11 in weight, from ", ":21 in main"})
    EXPECT_TRUE(contains(listing, location));
}

TEST_F(Tool, ShowsMachineCodeForEveryStage) {
  for (const char* name : {"blur.comp", "textured.frag"}) {
    const json code = answer(compile(readFile(shaderPath(name))) + "--asm")["machine_code"];
    EXPECT_GT(code["code_bytes"], 0);
    EXPECT_TRUE(code.contains("spills"));
    EXPECT_TRUE(contains(code["assembly"].dump(), cpuSupports(Backend::Neon) ? ".4s" : "vmov"));
  }
}

TEST_F(Tool, ValidatesAKernelThatHasNoVectorInIt) {
  const ScopedVariable debug("PUMICE_DEBUG", "validate");
  const Result result = tool(compile(readFile(shaderPath("unused_clock.frag"))) + "--asm");
  EXPECT_EQ(result.status, 0) << result.error;
}

TEST_F(Tool, ComparesEntries) {
  const std::string first = keyOf(run(1));
  EXPECT_EQ(answer(concat("diff ", first, ' ', first))["differences"], json::array());
  const json report = answer(concat("diff ", first, ' ', keyOf(run(2))), 1);
  EXPECT_TRUE(contains(report["differences"].dump(), "kRadius, value 2"));
  EXPECT_TRUE(contains(report["ir_differences"].dump(), "\"+ %"));
}

TEST_F(Tool, NamesDamagedEntriesAndPrunesThem) {
  const cache::Found damaged = run(1);
  cache::Entry stale = *run(2).entry;
  ++stale.summary.build.high;
  root.write(fileOf(run(2)), textOf(encode(stale)));
  run(3);
  EXPECT_EQ(answer("verify")["stale"], 1);
  root.write(fileOf(damaged), root.read(fileOf(damaged)).replace(0, 1, "x"));
  EXPECT_EQ(column(answer("verify", 1)["damaged"], "key"), std::vector{keyOf(damaged)});
  EXPECT_TRUE(refuses("show " + keyOf(damaged), "cannot use entry"));
  EXPECT_EQ(answer("prune --unusable")["removed"], 2);
  EXPECT_EQ(answer("verify")["intact"], 1);
}

TEST_F(Tool, PrunesByAgeAndSize) {
  for (const int radius : {101, 102, 103}) setAge(run(radius), hours(24 * (radius - 100)));
  EXPECT_EQ(answer("prune --older-than 60h")["removed"], 1);
  const json newest = answer("list")[0];
  EXPECT_EQ(answer("prune --max-size " + newest["size_bytes"].dump())["removed"], 1);
  EXPECT_EQ(answer("list"), json::array({newest}));
}

TEST_F(Tool, ClearsOnlyItsOwnEntries) {
  const std::string entry = root.read(fileOf(run(1)));
  const std::string lookAlike = std::string(32, 'a') + ".pumice";
  const std::vector<std::string> others = {
      root.write("cache/notes.txt", "mine"), root.write("cache/" + lookAlike, "mine too"),
      root.write("cache/backup/" + lookAlike, entry), root.write("cache/copy.pumice", entry)};
  EXPECT_EQ(answer("clear")["removed"], 1);
  for (const std::string& other : others) EXPECT_TRUE(std::filesystem::exists(other)) << other;
}

TEST_F(Tool, ReadsWhatAnApplicationSaved) {
  cache::PipelineCache application(1, 2);
  cache::ShaderCache shaders({}, {.enabled = false});
  const std::string key = keyOf(get(shaders, 1, &application));
  const std::string data = textOf(saved(application));
  const auto from = [&](std::string_view contents) { return "--cache '" + root.write("saved", contents) + "' "; };
  EXPECT_EQ(answer(from(data) + "show " + key)["key"], key);
  EXPECT_TRUE(refuses(from(data) + "clear", "only a cache folder"));
  EXPECT_TRUE(contains(answer(from(data.substr(0, data.size() - 1)) + "verify", 1)["damaged"].dump(), "cut off"));
  EXPECT_TRUE(refuses(from(blurCode) + "list", "neither a cache folder nor"));
  EXPECT_TRUE(refuses("--cache '" + root / "missing" + "' list", "No such file"));
}

TEST_F(Tool, TakesConstantsAsPeopleTypeThem) {
  const json report = answer(compile(blurCode) + "--spec kWeighted=False --spec 'kRadius = +2' --spec 2=0.5f");
  EXPECT_EQ(column(report["specialization"], "value"), (std::vector<std::string>{"false", "2", "0.5"}));
  EXPECT_EQ(answer(compile(blurCode) + "--spec 2=inf")["specialization"][0]["value"], "inf");
  EXPECT_TRUE(refuses(compile(blurCode) + "--spec 2=0,5", "32-bit float, not '0,5'"));
}

TEST_F(Tool, TakesStagesOrdersSizesAndAgesAsPeopleTypeThem) {
  EXPECT_EQ(answer(compile(blurCode) + "--stage comp")["stage"], "compute");
  setAge(run(1), hours(2));
  for (const char* found :
       {"--stage Compute", "--sort SIZE", "--min-size '0.1 kb'", "--used-within 2.5H", "--used-within '2 days'"}) {
    EXPECT_EQ(answer(concat("list ", found)).size(), 1U) << found;
  }
  for (const char* missed : {"--stage frag", "--stage tesc", "--used-within 1.75h"}) {
    EXPECT_EQ(answer(concat("list ", missed)), json::array()) << missed;
  }
  EXPECT_TRUE(refuses("list --stage hull", "tess-control", 2));
  EXPECT_TRUE(refuses("prune --older-than 1M", "is not an age", 2));
}

TEST_F(Tool, CompilesUnderSpecialization) {
  const json general = answer(compile(blurCode));
  EXPECT_EQ(general["functions_emitted"], 2);
  const json plain = answer(compile(blurCode) + "--spec 0=false --spec kRadius=-1 --spec 2=0.1 --passes");
  EXPECT_EQ(plain["functions_emitted"], 1);
  EXPECT_EQ(plain["functions_total"], 2);
  EXPECT_TRUE(lists(plain["unused_variables"], "weights"));
  EXPECT_EQ(column(plain["specialization"], "value"), (std::vector<std::string>{"false", "-1", "0.1"}));
  EXPECT_EQ(plain["ir_after_each_pass"].size(), plain["passes"].size());
  EXPECT_TRUE(contains(tool(compile(blurCode) + "--spec 0=0 --cfg").out, "grey"));
  EXPECT_FALSE(std::filesystem::exists(path));

  std::string swapped = blurCode;
  for (auto word = swapped.begin(); word != swapped.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(answer(compile(swapped))["key"], general["key"]);
}

TEST_F(Tool, SaysWhatIsWrongWithAFile) {
  EXPECT_TRUE(refuses(compile(""), "empty"));
  EXPECT_TRUE(refuses(compile("#version 450\nvoid main() {}\n"), "GLSL"));
  for (const size_t length :
       {size_t{8}, size_t{20}, blurCode.size() / 8 * 4, blurCode.size() - 4, blurCode.size() - 1}) {
    EXPECT_TRUE(refuses(compile(blurCode.substr(0, length)), "cut off")) << length;
  }
  EXPECT_TRUE(refuses(compile(blurCode) + "--entry other", "the module has main (compute)"));
  EXPECT_TRUE(refuses(compile(blurCode) + "--spec 9=1", "0 (kWeighted)"));
  EXPECT_TRUE(refuses(compile(blurCode) + "--spec 1=4000000000", "32-bit signed integer"));
}

TEST_F(Tool, KeepsAShadersNamesAsText) {
  std::string code = blurCode;
  for (const std::string name : {"weights", "weight("}) {
    for (size_t at = 0; (at = code.find(name, at)) != std::string::npos;) code.replace(at, 7, "\x1b[2J\"\\\xff");
  }
  EXPECT_TRUE(contains(tool(compile(code)).out, R"(\x1b[2J"\\xff)"));
  EXPECT_TRUE(lists(answer(compile(code))["used_variables"], "\x1b[2J\"\\\uFFFD"));
  EXPECT_TRUE(contains(tool(compile(code) + "--cfg").out, R"(label="\\x1b[2J\"\\\\xff)"));
}

}  // namespace
}  // namespace pumice::test
