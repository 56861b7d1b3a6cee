// Loads and stores, in every space.
#pragma once

#include "compiler/spirv/pointers.hpp"

namespace pumice::spirv {

Item loadFrom(Context& c, const Place& place);
void storeTo(Context& c, const Place& place, const Object& value);
/// Loads from a place outside memory, given how to read the scalar at a constant position.
Item gather(Context& c, const Place& place, FunctionRef<Operand(uint32_t)> read);

}  // namespace pumice::spirv
