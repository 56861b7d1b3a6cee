// The words that the printer and the parser share, in the order of their enums or of their bits.
#pragma once

#include <array>
#include <string_view>

#include "compiler/ir/memory_access.hpp"

namespace pumice::ir {

inline constexpr auto kTypeWords =
    std::to_array<std::string_view>({"void", "bool", "i32", "i64", "tuple", "mask", "vec"});
inline constexpr auto kInstFlagWords = std::to_array<std::string_view>(
    {"contract", "cold", "rolled", "in-memory", "needs-lane", "bounded", "in-turn", "may-rewrite"});
inline constexpr auto kAccessFlagWords = std::to_array<std::string_view>(
    {"read-only", "invariant", "volatile", "robust", "any-lane", "shared", "huge", "owned"});
inline constexpr auto kAtomicWords =
    std::to_array<std::string_view>({"add", "and", "or", "xor", "umin", "umax", "smin", "smax", "fadd", "fmin", "fmax",
                                     "exchange", "compare-exchange"});

inline constexpr auto kScopeWords = std::to_array<std::string_view>({"device", "workgroup", "subgroup", "invocation"});
inline constexpr auto kOrderingWords = std::to_array<std::string_view>(
    {"unordered", "relaxed", "acquire", "release", "acquire-release", "ordering5", "ordering6", "ordering7"});
inline constexpr auto kStorageWords =
    std::to_array<std::string_view>({"buffer-memory", "workgroup-memory", "image-memory"});

constexpr bool isFence(Op op) { return op == Op::Fence || op == Op::Barrier; }
constexpr bool hasPattern(Op op) { return op == Op::Pattern || op == Op::Permute; }
constexpr bool takesFloats(Op op) {
  return has(op, kFloat) && op != Op::SToF && op != Op::UToF && op != Op::SToDouble && op != Op::HalfToF;
}
/// Whether a result that is not a boolean is a float.
constexpr bool givesFloat(Op op) {
  return has(op, kFloat) && op != Op::FToS && op != Op::FRoundToS && op != Op::FToSSat && op != Op::FToUSat &&
         op != Op::FToHalf;
}

}  // namespace pumice::ir
