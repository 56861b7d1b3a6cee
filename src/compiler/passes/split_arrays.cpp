// Scalar replacement of arrays: where every index is a constant, each slot that is used becomes a Var of its own.
#include <unordered_map>

#include "compiler/ir/builder.hpp"
#include "compiler/passes/passes.hpp"

namespace pumice::passes {

using namespace ir;

namespace {

bool accessesArray(Op op) { return op == Op::LoadArray || op == Op::StoreArray; }

std::vector<bool> findSplittable(const Function& function, bool& found) {
  std::vector<bool> splittable(function.size());
  uint32_t count = 0;
  for (Value value = 0; value < function.size(); ++value) {
    const Inst& inst = function[value];
    if (inst.op == Op::Array && (inst.flags & kInMemory) == 0) {
      splittable[value] = true;
      ++count;
    } else if (accessesArray(inst.op) && function[function.arg(value, 1)].op != Op::Const) {
      count -= splittable[function.arg(value, 0)] ? 1 : 0;
      splittable[function.arg(value, 0)] = false;
    }
  }
  found = count != 0;
  return splittable;
}

}  // namespace

bool splitArrays(Function& function) {
  bool found = false;
  const std::vector<bool> splittable = findSplittable(function, found);
  if (!found) return false;

  Builder out;
  out.reserve(function.size());
  const auto isSplit = [&](Value value) {
    return accessesArray(function[value].op) && splittable[function.arg(value, 0)];
  };
  std::unordered_map<uint64_t, Value> vars;
  const auto varOf = [&](Value access) {
    const Value array = function.arg(access, 0);
    const uint64_t slot = std::min(function[function.arg(access, 1)].imm, function[array].imm - 1);
    const Type type = function[function[access].op == Op::LoadArray ? access : function.arg(access, 2)].type;
    const auto [entry, isNew] = vars.try_emplace(uint64_t{array} << 40 | slot << 8 | static_cast<uint8_t>(type));
    if (isNew) entry->second = out.declare(type);
    return entry->second;
  };
  // An Array belongs to no construct, so its Vars are declared ahead of them all.
  for (Value value = 0; value < function.size(); ++value) {
    if (isSplit(value)) varOf(value);
  }

  Copier copier(function, out);
  for (Value value = 0; value < function.size(); ++value) {
    if (splittable[value]) continue;
    out.locate(value);
    if (!isSplit(value)) {
      copier.copy(value);
    } else if (function[value].op == Op::LoadArray) {
      copier[value] = out.get(varOf(value));
    } else {
      out.set(varOf(value), copier[function.arg(value, 2)]);
    }
  }
  function = out.finish();
  return true;
}

}  // namespace pumice::passes
