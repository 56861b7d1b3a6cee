// The results of queries. A queue writes a query's values, then its flag, which any thread may wait for.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "vk/object.hpp"

namespace pumice::vk {

struct QueryPool : Object {
  explicit QueryPool(const VkQueryPoolCreateInfo& info);

  /// Written before the query is available, and read only after.
  std::span<uint64_t> values(uint32_t query) { return {results.data() + size_t{query} * valueCount, valueCount}; }
  void reset(uint32_t first, uint32_t count);

  VkQueryType type;
  VkQueryPipelineStatisticFlags statistics;
  uint32_t valueCount;
  std::vector<uint64_t> results;
  std::vector<std::atomic<bool>> available;
};

}  // namespace pumice::vk
