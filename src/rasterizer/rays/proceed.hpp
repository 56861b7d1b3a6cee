// How a kernel reaches the traversal, which is C++: it passes a vector's ray queries, and gets them back further on.
//
// The traversal is much faster with the rays of many vectors. So a kernel whose fibers may take turns pools them: each
// fiber leaves its queries and lets the others run, and the first to come back traverses for all.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/ir/builder.hpp"

namespace pumice::rast {

/// Expands the Traverse intrinsics of one kernel.
class TraverseExpander {
 public:
  /// It may pool only in a kernel whose fibers, at most `rays::kMaxVectors`, are free to take turns.
  explicit TraverseExpander(bool pools = false);

  ir::Value operator()(ir::Builder& b, std::span<const ir::Value> args) const;

 private:
  uint64_t pool_;  ///< A number that no other kernel has, or zero if it does not pool.
};

}  // namespace pumice::rast
