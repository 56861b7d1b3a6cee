// The IR as text, for dumps and tests. One instruction a line:
//
//   %3 = LaneId.i32                         a name if it has a result or is a label; the opcode; the type
//   %5 = FMul.i32 %4 0.5f contract          operands, then flags; a constant stands as 7, 0xff, -1L, 0.5f, 0.5 or true
//   %6 = Load.i32 %0 %5 [4 read-only]       an Access: its bytes, its flags and what an atomic does
//   Fence [device release buffer-memory]    a MemoryOrder, with which an Access may end too
//   %7 = Result.i32 %2 #1                   any other immediate
//   %exit = Block                           names are free, and `;` starts a comment
//     Break %exit
//   End
#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/function.hpp"

namespace pumice::ir {

struct PrintOptions {
  /// Gives a comment for an instruction, or an empty string.
  std::string (*comment)(const Inst&) = nullptr;
  /// Whether a function's listing has a comment wherever the source location changes. `parse` does not read these.
  bool locations = true;
};

std::string print(const Function& function, PrintOptions options = {});
/// One line, without indentation or newline.
std::string print(const Function& function, Value value, PrintOptions options = {});

/// Reads what `print` writes, without simplifying it. Throws an Error that names the line.
Function parse(std::string_view text);

}  // namespace pumice::ir
