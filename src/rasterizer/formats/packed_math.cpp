#include "rasterizer/formats/packed_math.hpp"

#include <bit>
#include <cassert>

namespace pumice::rast {
namespace {

ir::U32 asVector(ir::Builder& b, std::span<const uint32_t> table) {
  const ir::U32 lane = laneId(b) & (table.size() - 1);
  ir::U32 entries = table[0];
  for (uint32_t i = 1; i < table.size(); ++i) {
    if (table[i] != table[0]) entries = select(lane == i, ir::U32(table[i]), entries);
  }
  return entries;
}

}  // namespace

ir::U32 lookUp(ir::Builder& b, std::span<const uint32_t> table, ir::U32 index) {
  assert(std::has_single_bit(table.size()) && table.size() <= size_t{2} * b.lanes());
  if (table.size() <= b.lanes()) return shuffle(asVector(b, table), index);
  return ir::U32::make(ir::Op::Shuffle2,
                       {asVector(b, table.first(b.lanes())), asVector(b, table.last(b.lanes())), index});
}

}  // namespace pumice::rast
