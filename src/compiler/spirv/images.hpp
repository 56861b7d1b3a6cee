// Texel pointers: the part of the image instructions that atomics share.
#pragma once

#include "compiler/spirv/context.hpp"
#include "compiler/spirv/image_op.hpp"

namespace pumice::spirv {

struct TexelPointer;

Item texelPointer(Context& c, Instruction inst);
/// Reads, writes or updates the texel's one channel, and gives what it held.
Operand accessTexel(Context& c, const TexelPointer& texel, ImageAction action, ir::AtomicOp atomic,
                    const Operand& value, const Operand& comparator);

}  // namespace pumice::spirv
