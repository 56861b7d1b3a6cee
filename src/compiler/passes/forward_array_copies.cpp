// GLSL passes an array to a function by copying all of it, however little the function reads. This pass reads from the
// original instead, and the copy then goes as dead code.
//
// That is exact if every slot of the copy was loaded from one buffer, or one other Array, and nothing can write the
// original between the first of those loads and the last read of the copy.
#include <algorithm>
#include <optional>

#include "compiler/ir/values.hpp"
#include "compiler/passes/filled_arrays.hpp"
#include "compiler/passes/passes.hpp"

namespace pumice::passes {

using namespace ir;

namespace {

/// A Load has its offset, and a LoadArray its slot, as the second operand.
constexpr uint32_t kPosition = 1;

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
  const std::span<const Value> first = function.args(a);
  const std::span<const Value> second = function.args(b);
  return function[a].op == function[b].op && function[a].type == function[b].type &&
         function[a].imm == function[b].imm && first[0] == second[0] &&
         std::ranges::equal(first.subspan(kPosition + 1), second.subspan(kPosition + 1));
}

bool mayChangeOriginal(const Function& function, Value source, Value value) {
  const Op op = function[value].op;
  if (function[source].op == Op::LoadArray)
    return op == Op::StoreArray && function.arg(value, 0) == function.arg(source, 0);
  return has(op, kEffect) && (Access::decode(function[source].imm).flags & kReadOnly) == 0;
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
  const bool isPlainLoad = read.op == Op::Load && (Access::decode(read.imm).flags & kVolatile) == 0;
  if (!isPlainLoad && read.op != Op::LoadArray) return std::nullopt;
  Copy copy{source, splitConstant(function, function.arg(source, kPosition)).root};
  for (const Value value : array.contents) {
    if (!readsAlike(function, value, source)) return std::nullopt;
    const Sum position = splitConstant(function, function.arg(value, kPosition));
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
  std::vector<Value> args(copied.begin(), copied.end());
  args[kPosition] = position.in(b);
  return b.emit(read.op, read.type, args, read.imm, read.flags);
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
      copier[value] = readOriginal(b, copier, copy, function[copy.source], U32(b, copier[function.arg(value, 1)]));
    }
  }
  function = b.finish();
  return true;
}

}  // namespace pumice::passes
