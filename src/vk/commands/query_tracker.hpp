// Draws finish long after they are issued, and a query must not force them to. So time is cut into stretches at each
// begin and end, draws count into their stretch, and a query is summed once its pass has ended.
#pragma once

#include <deque>
#include <vector>

#include "rasterizer/draw/render_pass.hpp"
#include "vk/tables/api.gen.hpp"

namespace pumice::vk {

class QueryTracker {
 public:
  using Counts = rast::DrawCounters;

  /// With multiview a query takes one slot for each view.
  void begin(QueryPool& pool, uint32_t query, uint32_t slots, uint32_t stream);
  void end(QueryPool& pool, uint32_t query);

  /// Where work counts now. Null if no query is open.
  Counts* counts() { return open_.empty() ? nullptr : &stretches_.back(); }

  /// Makes the ended queries available, and tells whether there were any. No draw may be unfinished.
  bool publish();

 private:
  struct Query {
    QueryPool* pool;
    uint32_t index;
    uint32_t slots;
    uint32_t stream;
    size_t firstStretch;
    size_t stretchLimit;
  };

  void publish(const Query& query) const;

  std::deque<Counts> stretches_;
  std::vector<Query> open_;
  std::vector<Query> ended_;
};

}  // namespace pumice::vk
