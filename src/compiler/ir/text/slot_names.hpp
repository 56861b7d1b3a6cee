#pragma once

#include <cstdint>
#include <string>

namespace pumice::ir {

/// A slot of spirv/slots.hpp, for people: "location 2.y", "Position.w", "ClipDistance[3]".
std::string nameOfSlot(uint32_t slot);

}  // namespace pumice::ir
