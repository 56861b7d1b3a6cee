#include "compiler/ir/reorder.hpp"

#include <cassert>

namespace pumice::ir {
namespace {

SourceMap reorderSources(const Function& function, std::span<const Value> order) {
  if (function.sources.runs.empty()) return {};
  SourceMap result{function.sources.table};
  result.runs.reserve(function.sources.runs.size());
  SourceMap::Extent extent{.count = 0};
  for (Value now = 0; now < order.size(); ++now) {
    // A constant serves many lines, so it joins whatever run it stands in.
    if (extent.contains(order[now]) || has(function[order[now]].op, kUnscoped)) continue;
    extent = function.sources.extentAt(order[now]);
    result.mark(now, extent.location);
  }
  return result;
}

}  // namespace

Function reorder(const Function& function, std::span<const Value> order) {
  std::vector<Value> renamed(function.size(), kNoValue);
  for (Value now = 0; now < order.size(); ++now) renamed[order[now]] = now;

  Function result;
  result.patterns = function.patterns;
  result.sources = reorderSources(function, order);
  result.insts.resize(order.size());
  result.operands.resize(function.operands.size());
  uint32_t operandCount = 0;
  for (Value now = 0; now < order.size(); ++now) {
    const Value old = order[now];
    Inst& inst = result.insts[now] = function[old];
    inst.firstArg = operandCount;
    for (const Value arg : function.args(old)) {
      assert(renamed[arg] < now);
      result.operands[operandCount++] = renamed[arg];
    }
    if (!has(inst.op, kControl)) continue;
    const bool lostItsElse = inst.op == Op::If && renamed[inst.imm] == kNoValue;
    inst.imm = renamed[lostItsElse ? function.endOf(old) : inst.imm];
  }
  result.operands.resize(operandCount);
  return result;
}

std::vector<uint32_t> countUses(const Function& function) {
  std::vector<uint32_t> uses(function.size());
  for (Value value = 0; value < function.size(); ++value) {
    for (const Value arg : function.args(value)) ++uses[arg];
  }
  return uses;
}

}  // namespace pumice::ir
