// A shader's IR as text for people: ir::print, with a name beside each input and output.
#pragma once

#include <string>

#include "compiler/ir/text/text.hpp"

namespace pumice::spirv {

/// What an instruction's slot is, such as "location 2.y" or "ClipDistance[3]". Empty if it has none.
std::string describeSlot(const ir::Inst& inst);

inline std::string listing(const ir::Function& function) { return ir::print(function, {.comment = describeSlot}); }

}  // namespace pumice::spirv
