// Arithmetic on the two 16-bit halves of a word, and small constant tables.
#pragma once

#include <span>

#include "compiler/ir/values.hpp"

namespace pumice::rast {

constexpr uint32_t halves(uint32_t low, uint32_t high) { return (low & UINT16_MAX) | high << 16; }
constexpr uint32_t inBothHalves(uint32_t value) { return halves(value, value); }

inline ir::U32 add16(ir::U32 a, ir::U32 b) { return ir::U32::make(ir::Op::Add16, {a, b}); }
inline ir::U32 sub16(ir::U32 a, ir::U32 b) { return ir::U32::make(ir::Op::Sub16, {a, b}); }
inline ir::U32 mul16(ir::U32 a, ir::U32 b) { return ir::U32::make(ir::Op::Mul16, {a, b}); }
inline ir::U32 mulHigh16(ir::U32 a, ir::U32 b) { return ir::U32::make(ir::Op::UMulHi16, {a, b}); }
inline ir::U32 mulQ15(ir::U32 a, ir::U32 b) { return ir::U32::make(ir::Op::MulQ15, {a, b}); }
inline ir::I32 dot16(ir::U32 a, ir::U32 b) { return ir::I32::make(ir::Op::Dot16, {a, b}); }
inline ir::U32 subSaturated16(ir::U32 a, ir::U32 b) { return ir::U32::make(ir::Op::SubSat16, {a, b}); }
inline ir::U32 shiftLeft16(ir::U32 a, uint32_t n) { return n == 0 ? a : ir::U32::make(ir::Op::Shl16, {a}, n); }
inline ir::U32 shiftRight16(ir::U32 a, uint32_t n) { return n == 0 ? a : ir::U32::make(ir::Op::LShr16, {a}, n); }
/// Bytes 0 and 1, each as the high byte of a half: 0x44332211 gives 0x22001100.
inline ir::U32 lowBytesAsHalves(ir::U32 a) { return ir::U32::make(ir::Op::PickBytes, {a}, 0x01800080); }
/// The lowest byte, zero-extended, in both halves: 0x44332211 gives 0x00110011.
inline ir::U32 lowByteInBothHalves(ir::U32 a) { return ir::U32::make(ir::Op::PickBytes, {a}, 0x80008000); }

/// `table[index % size]`, for 8 or 16 entries. The table becomes a constant vector, and this one permutation.
ir::U32 lookUp(ir::Builder& b, std::span<const uint32_t> table, ir::U32 index);

}  // namespace pumice::rast
