// Pointers. They are worked out while translating, so that only the parts of an address that really vary cost
// instructions.
#pragma once

#include "compiler/spirv/variables.hpp"

namespace pumice::spirv {

struct Step;
struct TexelPointer;

/// What a pointer refers to, as NIR calls it: a variable or a base address, and the way to a part of it.
struct Deref {
  Space space = Space::Memory;
  bool needsElement = false;  ///< The next index picks a descriptor or a vertex.
  bool isCoherent = false;
  ir::MemoryOrder order;  ///< While an atomic instruction uses it.
  const Type* type = nullptr;
  Variable* variable = nullptr;  ///< Null for a pointer that was made from scalars.
  U32 element;

  /// It lies `offset + dynamic` bytes into memory, or that many scalars into any other space.
  uint32_t offset = 0;
  U32 dynamic;
  /// Outside memory, a valid `dynamic` is a multiple of `step` and at most `reach`.
  uint32_t step = 0;
  uint32_t reach = 0;

  MatrixLayout matrix;
  uint32_t neighbourStride = 0;  ///< Of the array that it is an element of, if that is known.
  uint32_t componentStride = 0;  ///< Of a column of a row-major matrix.

  // Of a pointer that was made from scalars.
  uint32_t storage = 0;
  ir::Value base = ir::kNoValue;
  ir::Value size = ir::kNoValue;

  const TexelPointer* texel = nullptr;
  const Step* steps = nullptr;  ///< The indices that led here, last first. Only the checker keeps them.

  uint32_t storageClass() const { return variable != nullptr ? variable->storage : storage; }
};

/// What a pointer points to. Its variable counts as accessed from now on.
Deref derefOf(Context& c, Id pointer);
Item pointerAsScalars(Context& c, const Item& pointer);
/// Of a deref in memory.
ir::Address addressOf(Context& c, const Deref& deref);

/// Moves a deref to a member, element, column or component.
void enter(Deref& deref, U32 index);

Item accessChain(Context& c, Instruction inst);
Item comparePointers(Context& c, Instruction inst);
Item arrayLength(Context& c, Instruction inst);

}  // namespace pumice::spirv
