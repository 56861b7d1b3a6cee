// GLSL passes an array to a function by copying all of it, however little the function reads. This pass reads from the
// original instead, and the copy then goes as dead code.
//
// That is exact if every slot of the copy was loaded from one buffer, or one other Array, and nothing can write the
// original between the first of those loads and the last read of the copy.
#include <algorithm>
#include <optional>

#include "compiler/ir/memory_access.hpp"
#include "compiler/ir/values.hpp"
#include "compiler/passes/filled_arrays.hpp"
#include "compiler/passes/passes.hpp"

namespace pumice::passes {

using namespace ir;

namespace {

/// Where a read goes: the offset of a Load, or the slot of a LoadArray.
Value positionOf(const Function& function, Value read) {
  return function[read].op == Op::Load ? MemoryAccess::of(function, read).offset : function.arg(read, 1);
}

/// An Array whose slot n was read from `root + distances[n]` of its original.
struct Copy {
  Value source;  ///< One of the reads. The others differ only in their position.
  Value root;
  std::vector<uint32_t> distances;
  Value distanceTable = kNoValue;  ///< In the new function: an Array of the distances, unless they are evenly spaced.

  uint32_t stride() const { return distances.size() > 1 ? distances[1] - distances[0] : 0; }
  bool isEvenlySpaced() const {
    return std::ranges::adjacent_find(distances, [&](uint32_t a, uint32_t b) { return b - a != stride(); }) ==
           distances.end();
  }
};

bool readsAlike(const Function& function, Value a, Value b) {
  if (function[a].op != function[b].op || function[a].type != function[b].type || function[a].imm != function[b].imm)
    return false;
  if (function[a].op == Op::LoadArray) return function.arg(a, 0) == function.arg(b, 0);
  const MemoryAccess first = MemoryAccess::of(function, a);
  const MemoryAccess second = MemoryAccess::of(function, b);
  return first.pointer == second.pointer && first.size == second.size;
}

bool mayChangeOriginal(const Function& function, Value source, Value value) {
  const Op op = function[value].op;
  if (function[source].op == Op::LoadArray)
    return op == Op::StoreArray && function.arg(value, 0) == function.arg(source, 0);
  return has(op, kEffect) && !Access::decode(function[source].imm).has(kReadOnly);
}

bool originalStays(const Function& function, const FilledArray& array) {
  Value last = array.loads.back();
  for (Value value = std::ranges::min(array.contents); value < last; ++value) {
    // A read in a loop that begins after the copy also follows the rest of that loop.
    if (function[value].op == Op::Loop) last = std::max(last, function.endOf(value));
    if (mayChangeOriginal(function, array.contents[0], value)) return false;
  }
  return true;
}

std::optional<Copy> asCopy(const Function& function, const FilledArray& array) {
  const Value source = array.contents[0];
  const Inst& read = function[source];
  const bool isPlainLoad = read.op == Op::Load && !Access::decode(read.imm).has(kVolatile);
  if (!isPlainLoad && read.op != Op::LoadArray) return std::nullopt;
  Copy copy{source, splitConstant(function, positionOf(function, source)).root};
  for (const Value value : array.contents) {
    if (!readsAlike(function, value, source)) return std::nullopt;
    const Sum position = splitConstant(function, positionOf(function, value));
    if (position.root != copy.root) return std::nullopt;
    copy.distances.push_back(position.constant);
  }
  const auto hasItsType = [&](Value load) { return function[load].type == read.type; };
  if (!std::ranges::all_of(array.loads, hasItsType) || !originalStays(function, array)) return std::nullopt;
  return copy;
}

/// A constant Array, which later becomes a table in memory.
Value declareTable(Builder& b, std::span<const uint32_t> words) {
  const Value table = b.emit(Op::Array, Type::Void, {}, words.size());
  for (uint32_t slot = 0; slot < words.size(); ++slot)
    b.emit(Op::StoreArray, Type::Void, {table, U32(slot).in(b), U32(words[slot]).in(b)});
  return table;
}

Value readOriginal(Builder& b, Copier& copier, const Copy& copy, const Inst& read, U32 slot) {
  slot = min(slot, U32(copy.distances.size() - 1));
  U32 position = copy.distanceTable != kNoValue
                     ? U32(b, b.emit(Op::LoadArray, Type::I32, {copy.distanceTable, slot.in(b)}))
                     : slot * copy.stride() + copy.distances[0];
  if (copy.root != kNoValue) position += U32(b, copier[copy.root]);
  const std::span<const Value> copied = copier.args(copy.source);
  if (read.op == Op::LoadArray) return b.emit(read.op, read.type, {copied[0], position.in(b)});
  MemoryAccess load = MemoryAccess::of(read, copied);
  load.offset = position.in(b);
  return load.emit(b);
}

}  // namespace

bool forwardArrayCopies(Function& function) {
  std::map<Value, Copy> copies;
  for (const auto& [value, array] : findFilledArrays(function)) {
    if (std::optional<Copy> copy = asCopy(function, array)) copies.emplace(value, std::move(*copy));
  }
  if (copies.empty()) return false;

  Builder b;
  b.reserve(function.size());
  for (auto& [value, copy] : copies) {
    if (!copy.isEvenlySpaced()) copy.distanceTable = declareTable(b, copy.distances);
  }
  Copier copier(function, b);
  for (Value value = 0; value < function.size(); ++value) {
    const auto found = function[value].op == Op::LoadArray ? copies.find(function.arg(value, 0)) : copies.end();
    // A copy of a copy waits for the next round, in which its source is the original.
    if (found == copies.end() || copies.contains(function.arg(found->second.source, 0))) {
      copier.copy(value);
    } else {
      const Copy& copy = found->second;
      b.locate(value);
      copier[value] = readOriginal(b, copier, copy, function[copy.source], U32(b, copier[function.arg(value, 1)]));
    }
  }
  function = b.finish();
  return true;
}

}  // namespace pumice::passes
