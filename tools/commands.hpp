// The commands of pumice-cache. Each prints its answer, gives the exit status, and throws an Error on bad input.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pumice::tool {

inline constexpr int kAllWell = 0;
inline constexpr int kFinding = 1;
inline constexpr int kWrongUsage = 2;

struct CommonOptions {
  std::optional<std::string> cache;
  bool json = false;
};

enum class SortBy : uint8_t { LastUse, Key, Stage, Entry, Source, Size, Instructions, Time };

struct ListOptions {
  SortBy sort = SortBy::LastUse;
  bool reverse = false;
  size_t limit = SIZE_MAX;
  std::optional<std::string> stage;
  std::optional<std::string> entryPoint;
  std::string source;
  std::string program;
  std::string pipeline;
  uint64_t minBytes = 0;
  std::optional<uint64_t> usedWithinSeconds;
};

struct ViewOptions {
  bool ir = false;
  bool assembly = false;
  bool graph = false;
};

struct PruneOptions {
  uint64_t maxBytes = UINT64_MAX;
  std::optional<uint64_t> olderThanSeconds;
  bool unusable = false;
};

struct CompileOptions {
  std::string file;
  std::optional<std::string> entryPoint;
  std::optional<std::string> stage;
  std::vector<std::string> specialization;
  bool robust = false;
  bool passes = false;
};

int list(const CommonOptions& common, const ListOptions& options);
int show(const CommonOptions& common, const std::string& key, const ViewOptions& view);
int diff(const CommonOptions& common, const std::string& firstKey, const std::string& secondKey);
int stats(const CommonOptions& common);
int verify(const CommonOptions& common);
int prune(const CommonOptions& common, const PruneOptions& options);
int compile(const CommonOptions& common, const CompileOptions& options, const ViewOptions& view);

}  // namespace pumice::tool
