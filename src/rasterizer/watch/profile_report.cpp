#include "rasterizer/watch/profile_report.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/backend/watched_kernel.hpp"
#include "compiler/cache/folder.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace pumice::rast {
namespace {

constexpr size_t kMaxRows = 20;

/// What the driver's kernels and spans are called in a profile. Others keep their own names.
constexpr auto kKindsOfWork = std::to_array<std::pair<std::string_view, const char*>>({
    {"blit", "copies, clears, blits and resolves"},
    {"clear", "copies, clears, blits and resolves"},
    {"copy", "copies, clears, blits and resolves"},
    {"resolve", "copies, clears, blits and resolves"},
    {"compile kernel", "compiling"},
    {"look up shader", "compiling"},
    {"translate shader", "compiling"},
    {"write cache entry", "compiling"},
    {"coverage", "coverage and early tests"},
    {"feedback", "transform feedback"},
    {"geometry", "assembling, clipping and binning"},
    {"setup", "triangle setup"},
    {"tiles", "loading, packing and storing tiles"},
    {"trace", "ray traversal"},
    {"report trace", "ray traversal"},
    {"resume trace", "ray traversal"},
    {"trace rays", "starting shaders"},
    {"dispatch", "starting shaders"},
    {"tasks", "starting shaders"},
    {"submission", "reading commands and presenting"},
    {"change core", "scheduling threads"},
    {"dismiss", "scheduling threads"},
    {"offer", "scheduling threads"},
    {"wake", "scheduling threads"},
});

std::string kindOfWork(std::string_view name) {
  const auto* found = std::ranges::find_if(kKindsOfWork, [&](const auto& kind) { return kind.first == name; });
  return std::string(found != kKindsOfWork.end() ? found->second : name);
}

/// printf would use the application's locale, which may have a decimal comma.
std::string decimal(double number, size_t places) {
  std::string digits = concat(std::llround(number * std::pow(10, places)));
  digits.insert(0, places + 1 - std::min(digits.size(), places + 1), '0');
  return places != 0 ? digits.insert(digits.size() - places, ".") : digits;
}

/// To three digits, in the largest of `units` that it fills. Each is a thousand of the one before.
std::string scaled(double number, std::span<const char* const> units) {
  for (; number >= 999.5 && units.size() > 1; number /= 1000) units = units.subspan(1);
  return decimal(number, number < 9.995 ? 2 : number < 99.95 ? 1 : 0) + units.front();
}

std::string duration(double nanoseconds) {
  return nanoseconds != 0 ? scaled(nanoseconds, std::array{" ns", " us", " ms", " s"}) : "0";
}

std::string count(uint64_t number) {
  return number < 100'000 ? concat(number)
                          : scaled(static_cast<double>(number), std::array{"", " k", " M", " G", " T"});
}

/// A row of any table. It has the columns that the table needs.
struct Row {
  double nanoseconds = 0;
  uint64_t calls = 0;
  uint64_t invocations = 0;
  uint64_t pixels = 0;
};

/// By what the row says in its last column.
using Rows = std::map<std::string, Row>;

struct PipelineRow : Row {
  std::string name;
  Rows parts;  ///< Its shaders, and the driver's work for it.
};

/// Slowest first. Where too few samples tell, the busiest.
template <typename Map>
auto sorted(const Map& rows) {
  std::vector<const typename Map::value_type*> order;
  order.reserve(rows.size());
  for (const auto& row : rows) order.push_back(&row);
  std::ranges::stable_sort(order, std::greater(), [](const auto* row) {
    return std::tuple(row->second.nanoseconds, row->second.invocations, row->second.calls);
  });
  return order;
}

std::string placeOf(const Origin* origin) {
  if (origin == nullptr || (*origin->label == 0 && *origin->pass == 0)) return "(no label, outside passes)";
  return printable(concat(origin->label, *origin->label != 0 && *origin->pass != 0 ? ": " : "", origin->pass));
}

std::string lineOf(const ir::SourceTable& sources, ir::LocationId id) {
  const ir::SourceLocation& location = sources.locations[id];
  const std::string function = printable(sources.names[location.function]);
  if (location.line == 0) return "function " + function;
  return concat(printable(sources.names[location.file]), ':', location.line, " in ", function);
}

class Report {
 public:
  explicit Report(const Profile& profile) : profile_(profile) {
    for (const Origin* origin : Origin::all()) addCounts(*origin);
    for (const auto& [doing, nanoseconds] : profile.nanoseconds) addTime(doing, static_cast<double>(nanoseconds));
  }

  std::string text() {
    if (places_.empty()) return {};
    text_ = concat("profile of ", printable(program_invocation_short_name), ": ", duration(total_), " of work, in ",
                   duration(static_cast<double>(profile_.busy)), " of the ",
                   duration(static_cast<double>(profile_.elapsed)), " for which it had a device, from ",
                   profile_.samples, " samples\n");
    printPlaces();
    printPipelines();
    printPlainTable("Shaders that several pipelines have", sharedShaders());
    printPlainTable("Hottest source lines", lines_);
    printPlainTable("By kind of work", kinds_);
    text_ += '\n';
    if (lacksLines_) text_ += "Only shaders with debug information, as from glslangValidator -g, have source lines.\n";
    return text_ + (cache::FolderSettings::fromEnvironment().enabled
                        ? "'pumice-cache show KEY' describes a shader."
                        : "The shader cache is off, so 'pumice-cache show' will not find these keys.");
  }

 private:
  PipelineRow& pipelineOf(const Origin& origin) {
    PipelineRow& row = pipelines_[{origin.pipeline, origin.shaders}];
    if (row.name.empty())
      row.name = *origin.pipeline != 0 ? concat("pipeline \"", printable(origin.pipeline), '"') : "unnamed pipeline";
    return row;
  }

  void addCounts(const Origin& origin) {
    if (origin.calls == 0 && origin.pixels == 0) return;
    Row& place = places_[placeOf(&origin)];
    place.calls += origin.calls;
    place.pixels += origin.pixels;
    if (origin.shaders.empty()) return;
    PipelineRow& pipeline = pipelineOf(origin);
    pipeline.calls += origin.calls;
    for (size_t index = 0; index < origin.shaders.size(); ++index) {
      const uint64_t invocations = origin.invocations[index];
      if (invocations != 0) pipeline.parts[origin.shaders[index]->describe()].invocations += invocations;
      if (origin.shaders[index]->stage == spirv::Stage::Fragment) place.invocations += invocations;
    }
  }

  void addTime(const Profile::Doing& doing, double nanoseconds) {
    total_ += nanoseconds;
    // A kernel may wait for a routine that it calls to be compiled. That happens once, so it is kept apart.
    if (kindOfWork(doing.task) == "compiling") {
      kinds_["compiling"].nanoseconds += nanoseconds;
      return;
    }
    const std::shared_ptr<const backend::KernelMap> kernel = backend::findKernelMap(doing.span);
    const ShaderName* shader = kernel ? ShaderName::find(kernel->shader) : nullptr;
    const std::string kind = shader != nullptr ? concat(nameOf(shader->stage), " shaders")
                                               : kindOfWork(kernel ? kernel->name : std::string_view(doing.task));
    kinds_[kind].nanoseconds += nanoseconds;
    places_[placeOf(doing.origin)].nanoseconds += nanoseconds;
    if (shader != nullptr) addLines(*kernel, kernel->spanOf(doing.span), *shader, nanoseconds);

    // A sample that fell between two draws may have the origin of one and the kernel of the other.
    if (doing.origin == nullptr || doing.origin->shaders.empty()) return;
    if (shader != nullptr && std::ranges::count(doing.origin->shaders, shader) == 0) return;
    PipelineRow& pipeline = pipelineOf(*doing.origin);
    pipeline.nanoseconds += nanoseconds;
    pipeline.parts[shader != nullptr ? shader->describe() : kind].nanoseconds += nanoseconds;
  }

  /// The instructions of a span share its time by their usual costs.
  void addLines(const backend::KernelMap& kernel, const backend::KernelMap::Span& span, const ShaderName& shader,
                double nanoseconds) {
    const auto hasLine = [](const ir::SourceLocation& location) { return location.line != 0; };
    lacksLines_ |= !kernel.sources || std::ranges::none_of(kernel.sources->locations, hasLine);
    const std::string suffix = ", " + shader.describeBriefly();
    double spanCost = 0;
    for (const auto& instruction : span.instructions) spanCost += instruction.cost;
    for (const auto& [location, cost] : span.instructions) {
      if (location != ir::kNoLocation)
        lines_[lineOf(*kernel.sources, location) + suffix].nanoseconds += nanoseconds * cost / spanCost;
    }
  }

  void printCells(std::initializer_list<std::string> cells, const std::string& last) {
    constexpr auto kWidths = std::to_array<size_t>({8, 9, 8, 13, 10});
    const size_t* width = kWidths.data();
    for (const std::string& cell : cells) {
      text_ += std::string(std::max(*width++, cell.size() + 1) - cell.size(), ' ') + cell;
    }
    text_ += "  " + last + '\n';
  }

  std::string shareOf(const Row& row) const { return decimal(100 * row.nanoseconds / std::max(total_, 1.0), 1) + '%'; }

  /// Prints the first rows with `print`, and sums up the rest.
  template <typename Map, typename Print>
  void printRows(const Map& rows, const Print& print) {
    Row rest;
    size_t printed = 0;
    for (const auto* row : sorted(rows)) {
      if (printed++ < kMaxRows) {
        print(row->first, row->second);
      } else {
        rest.nanoseconds += row->second.nanoseconds;
      }
    }
    if (printed > kMaxRows)
      printCells({shareOf(rest), duration(rest.nanoseconds)}, concat("(", printed - kMaxRows, " more)"));
  }

  void printPlaces() {
    text_ += "\nBy label and pass\n";
    printCells({"share", "time", "calls", "fragments", "overdraw"}, "where");
    printRows(places_, [&](const std::string& name, const Row& row) {
      const bool draws = row.pixels != 0;
      printCells({shareOf(row), duration(row.nanoseconds), count(row.calls), draws ? count(row.invocations) : "",
                  draws ? decimal(static_cast<double>(row.invocations) / static_cast<double>(row.pixels), 2) : ""},
                 name);
    });
  }

  void printPipelines() {
    if (pipelines_.empty()) return;
    text_ += "\nBy pipeline and shader\n";
    printCells({"share", "time", "calls", "invocations", "each"}, "what");
    printRows(pipelines_, [&](const auto& /*key*/, const PipelineRow& pipeline) {
      printCells({shareOf(pipeline), duration(pipeline.nanoseconds), count(pipeline.calls), "", ""}, pipeline.name);
      printRows(pipeline.parts, [&](const std::string& name, const Row& part) {
        const bool isShader = part.invocations != 0;
        if (!isShader && part.nanoseconds < total_ / 200) return;
        printCells(
            {shareOf(part), duration(part.nanoseconds), "", isShader ? count(part.invocations) : "",
             isShader && part.nanoseconds != 0 ? duration(part.nanoseconds / static_cast<double>(part.invocations))
                                               : ""},
            "  " + name);
      });
    });
  }

  /// One that is spread over many pipelines could be the slowest, and yet be near the top of no other table.
  Rows sharedShaders() const {
    Rows shaders;
    for (const auto& [key, pipeline] : pipelines_) {
      for (const auto& [name, part] : pipeline.parts) {
        if (part.invocations == 0) continue;
        shaders[name].nanoseconds += part.nanoseconds;
        ++shaders[name].calls;
      }
    }
    std::erase_if(shaders, [](const auto& row) { return row.second.calls == 1 || row.second.nanoseconds == 0; });
    return shaders;
  }

  void printPlainTable(const char* title, const Rows& rows) {
    if (rows.empty()) return;
    text_ += concat('\n', title, '\n');
    printRows(rows, [&](const std::string& name, const Row& row) {
      printCells({shareOf(row), duration(row.nanoseconds)}, name);
    });
  }

  const Profile& profile_;
  double total_ = 0;
  Rows places_;  ///< Their invocations are those of fragment shaders.
  std::map<std::pair<Name, std::vector<const ShaderName*>>, PipelineRow> pipelines_;
  Rows lines_;
  Rows kinds_;
  bool lacksLines_ = false;
  std::string text_;
};

}  // namespace

std::string describeProfile(const Profile& profile) { return Report(profile).text(); }

}  // namespace pumice::rast
