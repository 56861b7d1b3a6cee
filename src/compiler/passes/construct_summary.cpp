#include "compiler/passes/construct_summary.hpp"

#include <algorithm>

namespace pumice::passes {

using namespace ir;

namespace {

uint32_t costToSpeculate(const Function& function, Value value) {
  const Inst& inst = function[value];
  switch (inst.op) {
    case Op::Var:
    case Op::If:
    case Op::Else: return 0;
    case Op::Get:
    case Op::Set: return isPromotable(function[function.arg(value, 0)]) ? 0 : ConstructSummary::kNotSpeculable;
    case Op::UDiv: return 16;
    case Op::FDiv:
    case Op::FSqrt: return 4;
    default: break;
  }
  if (!isPure(inst) || inst.type == Type::Tuple) return ConstructSummary::kNotSpeculable;
  return has(inst.op, kUnscoped) ? 0 : has(inst.op, kAlu) ? 1 : 2;
}

}  // namespace

ConstructSummary::ConstructSummary(const Function& function) : function_(function), facts_(function.size()) {
  findVariables();
  findChanges();
}

bool ConstructSummary::jumps(Value value) const {
  if (function_[value].op != Op::Break) return false;
  for (Value next = value + 1;; ++next) {
    if (function_[next].op == Op::Else) next = static_cast<Value>(function_[next].imm);
    const Inst& inst = function_[next];
    if (has(inst.op, kUnscoped)) continue;
    if (inst.op != Op::End || function_[inst.imm].op == Op::Loop) return true;
    if (inst.imm == function_[value].imm) return false;
  }
}

void ConstructSummary::findVariables() {
  // An arm is named by the marker that starts it, whose immediate is the marker that ends it.
  std::vector<Value> armOf(function_.size(), kNoValue);
  Value arm = kNoValue;
  for (Value value = 0; value < function_.size(); ++value) {
    const Inst& inst = function_[value];
    for (const Value arg : function_.args(value)) {
      for (Value left = armOf[arg]; left != kNoValue && function_[left].imm < value; left = armOf[left]) {
        const Value opener = function_[left].op == Op::Else ? function_[function_[left].imm].imm : left;
        facts_[arg].declaredAt = std::min(facts_[arg].declaredAt, opener);
      }
    }
    if (inst.op == Op::Else || inst.op == Op::End) arm = armOf[arm];
    const bool keepsNoScope = has(inst.op, kUnscoped) || inst.op == Op::Array || (inst.flags & kInMemory) != 0;
    if (!keepsNoScope) armOf[value] = arm;
    if (opensConstruct(inst.op) || inst.op == Op::Else) arm = value;
    if (isPromotable(inst)) facts_[value].declaredAt = value;
  }
}

void ConstructSummary::findChanges() {
  std::vector<Value> constructs;
  std::vector<Value> loops;
  // Whether the innermost construct is an If that may yet be speculated. Most code stands in none.
  bool isCounting = false;
  const auto mayBeSpeculated = [&] {
    return !constructs.empty() && function_[constructs.back()].op == Op::If &&
           facts_[constructs.back()].cost < kNotSpeculable;
  };
  const auto addCost = [&](uint32_t cost) {
    if (!isCounting) return;
    uint32_t& total = facts_[constructs.back()].cost;
    total = std::min(total + cost, kNotSpeculable);
    isCounting = total < kNotSpeculable;
  };
  for (Value value = 0; value < function_.size(); ++value) {
    const Inst& inst = function_[value];
    const std::span<const Value> args = function_.args(value);
    for (size_t i = 0; i < args.size(); ++i) {
      if (facts_[args[i]].declaredAt == kNoValue) continue;
      if (inst.op == Op::Set && i == 0) {
        if (!changesNothing(value, loops)) noteWrite(args[i], value, constructs);
      } else {
        noteRead(args[i], value, loops);
      }
    }
    if (inst.op == Op::End) {
      const Op opener = function_[inst.imm].op;
      if (opener == Op::Loop) loops.pop_back();
      constructs.pop_back();
      isCounting = mayBeSpeculated();
      addCost(opener == Op::If ? facts_[inst.imm].cost + 1 : kNotSpeculable);
      continue;
    }
    if (inst.op != Op::Var && facts_[value].declaredAt != kNoValue) noteWrite(value, value, constructs);
    if (inst.op == Op::Break && jumps(value)) {
      facts_[inst.imm].cost = kNotSpeculable;
      addCost(kNotSpeculable);
    } else if (isCounting && inst.op != Op::Break) {
      addCost(costToSpeculate(function_, value));
    }
    if (!opensConstruct(inst.op)) continue;
    constructs.push_back(value);
    isCounting = mayBeSpeculated();
    if (inst.op == Op::Loop) loops.push_back(value);
  }
}

// Such as the back edge of a phi that only the ways out of its loop change.
bool ConstructSummary::changesNothing(Value set, std::span<const Value> loops) const {
  const Value var = function_.arg(set, 0);
  const Value value = function_.arg(set, 1);
  return function_[value].op == Op::Get && function_.arg(value, 0) == var && facts_[var].lastWrite < value &&
         (loops.empty() || loops.back() < value);
}

void ConstructSummary::noteRead(Value variable, Value position, std::span<const Value> loops) {
  Facts& facts = facts_[variable];
  // A read inside a loop may run again, for as long as the outermost loop within the variable's scope does.
  const auto outermost = std::lower_bound(loops.begin(), loops.end(), facts.declaredAt);
  facts.lastRead = std::max(facts.lastRead, outermost == loops.end() ? position : function_.endOf(*outermost));
}

void ConstructSummary::noteWrite(Value variable, Value position, std::span<const Value> constructs) {
  Facts& facts = facts_[variable];
  // Constructs that were open at the last write already list the variable.
  const Value first = std::max(facts.declaredAt, facts.lastWrite);
  for (auto opener = constructs.rbegin(); opener != constructs.rend() && *opener >= first; ++opener) {
    links_.push_back({variable, facts_[*opener].firstChanged});
    facts_[*opener].firstChanged = static_cast<uint32_t>(links_.size() - 1);
  }
  facts.lastWrite = position;
}

}  // namespace pumice::passes
