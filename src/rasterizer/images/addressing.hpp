// The one builder that knows where a texel is. It mirrors Surface::at.
#pragma once

#include "compiler/ir/values.hpp"

namespace pumice::rast {

/// The offset of a block in one picture. Each further sample, layer or slice continues the rows of the one before.
inline ir::U32 blockOffset(ir::U32 x, ir::U32 row, uint32_t blockBytes, ir::U32 rowPitch, ir::U32 start = 0) {
  return (x * blockBytes + start) + row * rowPitch;
}

/// The row that `blockOffset` takes, for row `y` of a picture that has `rows` of them.
inline ir::U32 pictureRow(ir::U32 y, ir::U32 picture, ir::U32 rows) { return picture * rows + y; }

}  // namespace pumice::rast
