// The commands that read or thin out a cache.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "graph.hpp"
#include "report.hpp"
#include "util/clock.hpp"

namespace pumice::tool {
namespace {

/// Of a key in a table. One in 2^48 pairs needs more.
constexpr size_t kShownDigits = 12;

int64_t secondsAgo(uint64_t seconds) {
  return cache::wallClock() -
         static_cast<int64_t>(std::min(seconds, INT64_MAX / kNanosecondsPerSecond) * kNanosecondsPerSecond);
}

/// An item with an intact summary.
struct Listed {
  const Item* item;
  const cache::Summary* summary;

  int64_t lastUse() const { return item->file ? item->file->lastUse : 0; }
};

std::vector<Listed> intactItems(const Store& store) {
  std::vector<Listed> intact;
  for (const Item& item : store.items()) {
    if (item.summary) intact.push_back({&item, &*item.summary});
  }
  return intact;
}

bool matches(const Listed& listed, const ListOptions& options) {
  const cache::Summary& summary = *listed.summary;
  const auto contains = [](const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
  };
  return (!options.stage || *options.stage == cache::stageName(summary.stage())) &&
         (!options.entryPoint || *options.entryPoint == summary.entryPoint) &&
         contains(summary.sourceName, options.source) && contains(listed.item->provenance.program, options.program) &&
         contains(listed.item->provenance.pipeline, options.pipeline) && listed.item->bytes >= options.minBytes &&
         (!options.usedWithinSeconds || listed.lastUse() >= secondsAgo(*options.usedWithinSeconds));
}

std::strong_ordering compare(const Listed& a, const Listed& b, SortBy order) {
  switch (order) {
    case SortBy::LastUse: return b.lastUse() <=> a.lastUse();
    case SortBy::Stage: return a.summary->stage() <=> b.summary->stage();
    case SortBy::Entry: return a.summary->entryPoint <=> b.summary->entryPoint;
    case SortBy::Source: return a.summary->sourceName <=> b.summary->sourceName;
    case SortBy::Size: return b.item->bytes <=> a.item->bytes;
    case SortBy::Instructions: return b.summary->instructions <=> a.summary->instructions;
    case SortBy::Time: return b.summary->compileNanoseconds <=> a.summary->compileNanoseconds;
    default: return std::strong_ordering::equal;
  }
}

struct Totals {
  size_t entries = 0;
  uint64_t bytes = 0;
  uint64_t instructions = 0;
  uint64_t nanoseconds = 0;

  void add(const Listed& listed) {
    ++entries;
    bytes += listed.item->bytes;
    instructions += listed.summary->instructions;
    nanoseconds += listed.summary->compileNanoseconds;
  }
  Json after(Json report) const {
    report.update({{"entries", entries},
                   {"size_bytes", bytes},
                   {"instructions", instructions},
                   {"compile_time_ms", milliseconds(nanoseconds)}});
    return report;
  }
};

struct Fault {
  std::string problem;  ///< Empty if there is none.
  bool isStale = false;
};

std::vector<Fault> checkAll(const Store& store) {
  std::vector<Fault> faults(store.items().size());
  store.forEach("checking", [&](size_t index) {
    try {
      store.load(store.items()[index]);
    } catch (const cache::StaleEntry& error) {
      faults[index] = {error.what(), true};
    } catch (const Error& error) {
      faults[index] = {error.what(), false};
    }
  });
  return faults;
}

}  // namespace

int list(const CommonOptions& common, const ListOptions& options) {
  Store store(common.cache);
  store.summarise();
  std::vector<Listed> chosen = intactItems(store);
  if (const size_t damaged = store.items().size() - chosen.size(); damaged != 0) {
    fmt::print(stderr, "pumice-cache: left out {} damaged; 'pumice-cache verify' names them\n", damaged);
  }
  std::erase_if(chosen, [&](const Listed& listed) { return !matches(listed, options); });
  std::sort(chosen.begin(), chosen.end(), [&](const Listed& a, const Listed& b) {
    const std::strong_ordering order = compare(a, b, options.sort);
    return std::is_eq(order) ? a.item->key < b.item->key : std::is_lt(order);
  });
  if (options.reverse) std::reverse(chosen.begin(), chosen.end());
  chosen.resize(std::min(chosen.size(), options.limit));

  Json rows = Json::array();
  for (const Listed& listed : chosen) {
    Json& row = rows.emplace_back(summaryReport(*listed.summary, listed.item->bytes));
    row["last_use"] = lastUseOf(*listed.item);
    row["stale"] = listed.item->isStale();
    addProvenance(row, listed.item->provenance);
    if (!common.json) row["key"] = listed.item->key.substr(0, kShownDigits);
  }
  if (rows.empty() && !common.json) {
    fmt::print("no {}entries in {}\n", store.items().empty() ? "" : "matching ", displayed("", store.path()));
  } else {
    print(rows, common.json);
  }
  return kAllWell;
}

int show(const CommonOptions& common, const std::string& key, const ViewOptions& view) {
  const Store store(common.cache);
  const Item& item = store.find(key);
  const cache::Entry entry = loadNamed(store, item);
  if (view.graph) {
    printGraph(graphOf(entry.shader.function, entry.summary.entryPoint), common.json);
    return kAllWell;
  }
  Json report = entryReport(entry, view);
  report["size_bytes"] = item.bytes;
  report["last_use"] = lastUseOf(item);
  addProvenance(report, store.provenanceOf(item));
  print(report, common.json);
  return kAllWell;
}

int stats(const CommonOptions& common) {
  Store store(common.cache);
  store.summarise();
  Totals all;
  std::map<std::optional<spirv::Stage>, Totals> byStage;
  size_t stale = 0;
  for (const Listed& listed : intactItems(store)) {
    all.add(listed);
    byStage[listed.summary->stage()].add(listed);
    stale += listed.item->isStale() ? 1 : 0;
  }
  Json report = all.after({{"path", store.path()}});
  report["stale"] = stale;
  report["unreadable"] = store.items().size() - all.entries;
  report["stages"] = Json::array();
  for (const auto& [stage, totals] : byStage)
    report["stages"].push_back(totals.after({{"stage", cache::stageName(stage)}}));
  print(report, common.json);
  return kAllWell;
}

int verify(const CommonOptions& common) {
  const Store store(common.cache);
  const std::vector<Fault> faults = checkAll(store);
  Json damaged = Json::array();
  size_t stale = 0;
  for (size_t index = 0; index < faults.size(); ++index) {
    const Item& item = store.items()[index];
    stale += faults[index].isStale ? 1 : 0;
    if (faults[index].problem.empty() || faults[index].isStale) continue;
    damaged.push_back({{"key", item.key.empty() ? Json() : Json(item.key)},
                       {"place", item.place},
                       {"problem", faults[index].problem}});
  }
  print({{"path", store.path()},
         {"intact", faults.size() - stale - damaged.size()},
         {"stale", stale},
         {"damaged", damaged}},
        common.json);
  return damaged.empty() ? kAllWell : kFinding;
}

int prune(const CommonOptions& common, const PruneOptions& options) {
  const Store store(common.cache);
  const cache::Folder& folder = store.folder();
  size_t entries = 0;
  uint64_t bytes = 0;
  const auto count = [&](const cache::FolderFile& file) {
    entries += file.isTemporary ? 0 : 1;
    bytes += file.bytes;
  };
  const std::vector<Fault> faults = options.unusable ? checkAll(store) : std::vector<Fault>();
  for (size_t index = 0; index < faults.size(); ++index) {
    const std::optional<cache::FolderFile>& file = store.items()[index].file;
    if (!faults[index].problem.empty() && file && folder.remove(*file)) count(*file);
  }
  if (std::filesystem::exists(folder.path())) {
    Progress progress("removing", store.items().size());
    folder.prune(options.maxBytes, options.olderThanSeconds ? secondsAgo(*options.olderThanSeconds) : INT64_MIN,
                 [&](const cache::FolderFile& file) {
                   count(file);
                   progress.advance();
                 });
  }
  print({{"path", store.path()},
         {"removed", entries},
         {"freed_bytes", bytes},
         {"kept", store.items().size() - std::min(entries, store.items().size())}},
        common.json);
  return kAllWell;
}

}  // namespace pumice::tool
