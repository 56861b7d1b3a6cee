#include "shrink.hpp"

#include <algorithm>
#include <vector>

#include "compiler/ir/text/validate.hpp"
#include "util/error.hpp"

namespace pumice::test {
namespace {

using ir::Function;
using ir::Op;
using ir::Value;

/// Without the marked instructions, and without whatever is then unused and has no effect.
Function without(const Function& from, std::vector<bool> removed) {
  std::vector<bool> used(from.size());
  for (Value value = from.size(); value-- > 0;) {
    if (!used[value] && !has(from[value].op, ir::kEffect | ir::kControl | ir::kWrites)) removed[value] = true;
    if (removed[value]) continue;
    for (const Value arg : from.args(value)) used[arg] = true;
  }
  std::vector<Value> map(from.size(), ir::kNoValue);
  Value count = 0;
  for (Value value = 0; value < from.size(); ++value) {
    if (!removed[value] || (has(from[value].op, ir::kUnscoped) && used[value])) map[value] = count++;
  }
  Function to;
  for (Value value = 0; value < from.size(); ++value) {
    if (map[value] == ir::kNoValue) continue;
    ir::Inst inst = from[value];
    inst.firstArg = static_cast<uint32_t>(to.operands.size());
    if (has(inst.op, ir::kControl)) inst.imm = map[inst.imm];
    for (const Value arg : from.args(value)) to.operands.push_back(map[arg]);
    to.insts.push_back(inst);
  }
  return to;
}

Function withoutRanges(const Function& from, std::initializer_list<std::pair<Value, Value>> ranges) {
  std::vector<bool> removed(from.size());
  for (const auto& [first, last] : ranges) std::fill(removed.begin() + first, removed.begin() + last + 1, true);
  return without(from, std::move(removed));
}

/// Simpler functions that differ at one instruction.
std::vector<Function> candidates(const Function& from, Value value) {
  const ir::Inst& inst = from[value];
  std::vector<Function> found;
  if (ir::opensConstruct(inst.op)) {
    const Value end = from.endOf(value);
    const auto next = static_cast<Value>(inst.imm);
    found.push_back(withoutRanges(from, {{value, end}}));
    found.push_back(withoutRanges(from, {{value, value}, {next, end}}));
    if (next != end) found.push_back(withoutRanges(from, {{value, next}, {end, end}}));
  } else if (inst.op == Op::Break || has(inst.op, ir::kEffect | ir::kWrites)) {
    found.push_back(withoutRanges(from, {{value, value}}));
  }
  // A pointer that became a number would only crash.
  const bool mayBePointer = inst.type == ir::Type::I64 && (inst.op == Op::Load || inst.op == Op::Add);
  if (inst.type == ir::Type::Void || inst.type == ir::Type::Tuple || inst.op == Op::Var || inst.argCount == 0)
    return found;
  for (const uint64_t bits : {0, 1}) {
    if (mayBePointer) break;
    Function edited = from;
    edited.insts[value] = {.op = Op::Const, .type = inst.type, .imm = bits};
    found.push_back(withoutRanges(edited, {}));
  }
  for (const Value arg : from.args(value)) {
    if (from[arg].type != inst.type || from[arg].op == Op::Var || inst.op == Op::Load) continue;
    Function edited = from;
    std::replace(edited.operands.begin(), edited.operands.end(), value, arg);
    found.push_back(withoutRanges(edited, {{value, value}}));
  }
  return found;
}

bool isValid(const Function& function) {
  try {
    ir::validate(function);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Function shrink(Function function, FunctionRef<bool(const Function&)> stillFails) {
  for (bool changed = true; changed;) {
    changed = false;
    // From the end, where one removal frees most.
    for (Value fromEnd = 1; fromEnd <= function.size(); ++fromEnd) {
      for (Function& candidate : candidates(function, function.size() - fromEnd)) {
        if (!isValid(candidate) || !stillFails(candidate)) continue;
        function = std::move(candidate);
        changed = true;
        --fromEnd;
        break;
      }
    }
  }
  return function;
}

}  // namespace pumice::test
