// Loads and stores, in every space.
#pragma once

#include "compiler/spirv/pointers.hpp"

namespace pumice::spirv {

Item loadFrom(Context& c, const Deref& deref);
void storeTo(Context& c, const Deref& deref, const Object& value);
/// The same for an access that the shader itself makes, which the checker may want to see.
Item checkedLoad(Context& c, const Deref& deref);
void checkedStore(Context& c, const Deref& deref, const Object& value);
/// Loads from a deref outside memory, given how to read the scalar at a constant position.
Item readByPosition(Context& c, const Deref& deref, FunctionRef<Operand(uint32_t)> read);

}  // namespace pumice::spirv
