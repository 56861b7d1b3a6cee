#include "vk/commands/query_tracker.hpp"

#include <algorithm>

#include "util/clock.hpp"
#include "vk/query_pool.hpp"

namespace pumice::vk {
namespace {

void addCounts(const QueryPool& pool, const QueryTracker::Counts& counts, uint32_t stream, std::span<uint64_t> values) {
  if (pool.type == VK_QUERY_TYPE_OCCLUSION) values[0] += counts.samplesPassed;
  if (pool.type == VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT || pool.type == VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT)
    values[0] += counts.streams.at(stream).generated;
  if (pool.type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT) {
    values[0] += counts.streams.at(stream).written;
    values[1] += counts.streams.at(stream).needed;
  }
  if (pool.type != VK_QUERY_TYPE_PIPELINE_STATISTICS) return;
  size_t next = 0;
  for (size_t bit = 0; bit < counts.statistics.size(); ++bit) {
    if ((pool.statistics >> bit & 1) != 0) values[next++] += counts.statistics[bit];
  }
}

}  // namespace

void QueryTracker::begin(QueryPool& pool, uint32_t query, uint32_t slots, uint32_t stream) {
  open_.push_back({&pool, query, slots, stream, stretches_.size(), 0});
  stretches_.emplace_back();
}

void QueryTracker::end(QueryPool& pool, uint32_t query) {
  const auto found = std::find_if(open_.begin(), open_.end(),
                                  [&](const Query& open) { return open.pool == &pool && open.index == query; });
  if (found == open_.end()) return;
  found->stretchLimit = stretches_.size();
  ended_.push_back(*found);
  open_.erase(found);
  if (!open_.empty()) stretches_.emplace_back();
}

bool QueryTracker::publish() {
  if (ended_.empty()) return false;
  for (const Query& query : ended_) publish(query);
  ended_.clear();
  if (open_.empty()) stretches_.clear();
  return true;
}

/// The first slot has the sum over all views, and the others have zero.
void QueryTracker::publish(const Query& query) const {
  QueryPool& pool = *query.pool;
  pool.reset(query.index, query.slots);
  const std::span<uint64_t> values = pool.values(query.index);
  if (pool.type == VK_QUERY_TYPE_TIMESTAMP) values[0] = monotonicNanoseconds();
  for (size_t index = query.firstStretch; index < query.stretchLimit; ++index)
    addCounts(pool, stretches_[index], query.stream, values);
  for (uint32_t slot = 0; slot < query.slots; ++slot) pool.available[query.index + slot] = true;
}

}  // namespace pumice::vk
