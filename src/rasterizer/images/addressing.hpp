// The builders that know where a texel is. They mirror Surface::at.
#pragma once

#include "compiler/ir/values.hpp"
#include "rasterizer/images/paging.hpp"

namespace pumice::rast {

/// Each slice of a level continues the rows of the one before. So this numbers row `y` of a slice that has `rows` of
/// them. It always fits: the largest level has 2^28 rows.
inline ir::U32 rowIndex(ir::U32 y, ir::U32 slice, ir::U32 rows) { return slice * rows + y; }

/// The narrow form: the offset of a block, where that is known to fit 32 bits.
inline ir::U32 blockOffset(ir::U32 x, ir::U32 row, uint32_t blockBytes, ir::U32 rowPitch, ir::U32 start) {
  return (x * blockBytes + start) + row * rowPitch;
}

/// The wide form. Only the row's start has 64 bits, so lanes that run along one row still load and store as a vector.
inline ir::Address blockAddress(ir::U32 x, ir::U32 row, uint32_t blockBytes, ir::U32 rowPitch, ir::Pointer start) {
  return {start + widen(row) * widen(rowPitch), x * blockBytes};
}

/// A byte of a level, as a row that has the level's whole pitch and a distance from the start of that.
struct RowAndOffset {
  ir::U32 row;
  ir::U32 offset;
};

/// Mirrors PageShape::offsetOf. With both shifts zero it serves a level that is not paged.
inline RowAndOffset pagedPlace(ir::U32 x, ir::U32 y, ir::U32 slice, uint32_t blockBytes, ir::U32 rows,
                               ir::U32 heightShift, ir::U32 depthShift) {
  const auto maskOf = [](ir::U32 bits) { return (ir::U32(1) << bits) - 1; };
  const ir::U32 rowShift = kPageShift - (heightShift + depthShift);
  ir::U32 byte = x * blockBytes;
  if (const uint32_t room = std::bit_ceil(blockBytes); room != blockBytes) {
    const ir::U32 inEarlierPages = x & ~maskOf(rowShift - static_cast<uint32_t>(std::countr_zero(room)));
    byte += select(heightShift == 0, ir::U32(0), inEarlierPages * (room - blockBytes));
  }
  const ir::U32 inY = y & maskOf(heightShift);
  const ir::U32 inZ = slice & maskOf(depthShift);
  const ir::U32 pagedRows = (rows + maskOf(heightShift)) & ~maskOf(heightShift);
  return {rowIndex((y - inY) << depthShift, slice - inZ, pagedRows),
          byte >> rowShift << kPageShift | (inZ << heightShift | inY) << rowShift | (byte & maskOf(rowShift))};
}

}  // namespace pumice::rast
