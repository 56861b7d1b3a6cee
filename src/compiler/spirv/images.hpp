// Texel pointers: the part of the image instructions that atomics share.
#pragma once

#include "compiler/spirv/context.hpp"
#include "compiler/spirv/image_op.hpp"

namespace pumice::spirv {

Item texelPointer(Context& c, Instruction inst);
/// Reads, writes or updates the texel's one channel, and gives what it held.
Operand accessTexel(Context& c, const Deref& deref, ImageAction action, ir::AtomicOp atomic, const Operand& value,
                    const Operand& comparator);

}  // namespace pumice::spirv
