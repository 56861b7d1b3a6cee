// OpVariable: where each storage class keeps its data.
#pragma once

#include "compiler/spirv/cell.hpp"

namespace pumice::spirv {

struct IoScalar;

enum class Space : uint8_t {
  Cells,          ///< Function and private variables without arrays, and outputs.
  Array,          ///< Those with arrays: an IR Array, which the passes split if its indices turn out constant.
  Input,          ///< Read through intrinsics.
  ControlOutput,  ///< The outputs of a tessellation control or mesh shader, which its invocations share.
  Handles,        ///< Images and samplers.
  Memory,         ///< Buffers, push constants, workgroup memory and physical addresses.
  Texel,          ///< What OpImageTexelPointer points to.
};

struct Variable {
  Id id = 0;
  uint32_t storage = 0;
  const Type* type = nullptr;
  Space space = Space::Cells;
  bool isAccessed = false;
  bool isPerVertex = false;  ///< Its outermost array is over vertices, and `io` describes one element.
  bool isCoherent = false;
  std::span<Cell> cells;
  ir::Value array = ir::kNoValue;
  std::span<IoScalar> io;
  uint32_t descriptor = kNone;  ///< In Shader::descriptors.
};

/// These give the pointer to the new variable. A private variable or an output must be made outside all constructs.
Item makeGlobal(Context& c, Instruction inst);
Item makeLocal(Context& c, Instruction inst);

/// Zeroes the workgroup variables that ask for it, once they are all made.
void initialiseSharedMemory(Context& c);

}  // namespace pumice::spirv
