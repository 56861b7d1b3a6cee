// A small table that is held in vectors, so that an index which differs by lane costs a permutation and not a gather.
#pragma once

#include <cassert>

#include "compiler/ir/values.hpp"
#include "util/function_ref.hpp"

namespace pumice::rast {

/// A permutation reads from at most two vectors.
inline bool fitsVectorTable(const ir::Builder& b, uint32_t entries) { return entries <= 2 * b.lanes(); }

/// `vector` gives the table's entries from a multiple of the number of lanes on.
template <typename T>
T pickFromVectors(const ir::Builder& b, uint32_t entries, FunctionRef<T(uint32_t firstEntry)> vector, ir::U32 index) {
  assert(fitsVectorTable(b, entries));
  const T first = vector(0);
  return entries <= b.lanes() ? shuffle(first, index) : T::make(ir::Op::Shuffle2, {first, vector(b.lanes()), index});
}

}  // namespace pumice::rast
