#include "compiler/backend/jit/liveness.hpp"

#include <algorithm>
#include <cassert>

namespace pumice::backend {

using namespace ir;

Liveness::Liveness(const MachineFunction& function, const RegisterInfo& target) : values_(function.linear->size()) {
  findIntervals(function);
  findPressure(function, target);
}

uint32_t Liveness::nextUse(Value value, uint32_t position) {
  Interval& interval = values_[value];
  assert(position >= interval.definedAt);
  while (interval.nextUse < interval.usesEnd && uses_[interval.nextUse] <= position) ++interval.nextUse;
  return interval.nextUse < interval.usesEnd ? uses_[interval.nextUse] : interval.end;
}

void Liveness::findIntervals(const MachineFunction& function) {
  const std::vector<MachineInst>& insts = function.insts;
  for (const MachineInst& inst : insts) {
    for (uint32_t i = 0; i < inst.count; ++i) ++values_[inst.args[i].value].usesEnd;
  }
  uint32_t total = 0;
  for (Interval& interval : values_) {
    interval.nextUse = total;
    total += interval.usesEnd;
    interval.usesEnd = interval.nextUse;
  }
  uses_.resize(total);

  std::vector<uint32_t> loops;
  uint32_t nextControl = 0;
  for (uint32_t position = 0; position < insts.size(); ++position) {
    const MachineInst& inst = insts[position];
    while (inst.op == Op::Set && (nextControl < position || !has(insts[nextControl].op, kControl))) ++nextControl;
    const uint32_t usedAt = inst.op == Op::Set ? nextControl : position;
    for (uint32_t i = 0; i < inst.count; ++i) {
      Interval& interval = values_[inst.args[i].value];
      uses_[interval.usesEnd++] = usedAt;
      const auto outermost = std::lower_bound(loops.begin(), loops.end(), interval.definedAt);
      interval.end = std::max<uint32_t>(
          {interval.end, usedAt, outermost == loops.end() ? 0 : static_cast<uint32_t>(insts[*outermost].imm) + 1});
    }
    if (inst.result.value != kNoValue && inst.op != Op::Set) {
      values_[inst.result.value].definedAt = values_[inst.result.value].end = position;
    }
    if (inst.op == Op::Loop) loops.push_back(position);
    if (inst.op == Op::End && insts[inst.imm].op == Op::Loop) loops.pop_back();
  }
}

void Liveness::findPressure(const MachineFunction& function, const RegisterInfo& target) {
  const std::vector<MachineInst>& insts = function.insts;
  // First the change at each position; then, at each Loop, the answer.
  pressure_.resize(insts.size() + 1);
  for (const MachineInst& inst : insts) {
    const Value value = inst.result.value;
    if (value == kNoValue || inst.op == Op::Set) continue;
    const auto registers = static_cast<size_t>(target.classOf(function.typeOf(value)));
    ++pressure_[definedAt(value)][registers];
    --pressure_[endOf(value)][registers];
  }

  struct OpenLoop {
    Counts atEntry;
    Counts most;
  };
  std::vector<OpenLoop> loops(1);
  Counts live{};
  const auto raise = [](Counts& most, const Counts& counts) {
    for (size_t c = 0; c < kRegisterClasses; ++c) most[c] = std::max(most[c], counts[c]);
  };
  for (uint32_t position = 0; position < insts.size(); ++position) {
    for (size_t c = 0; c < kRegisterClasses; ++c) live[c] += pressure_[position][c];
    raise(loops.back().most, live);
    const MachineInst& inst = insts[position];
    if (inst.op == Op::Loop) loops.push_back({live, live});
    if (inst.op != Op::End || insts[inst.imm].op != Op::Loop) continue;
    const OpenLoop loop = loops.back();
    loops.pop_back();
    raise(loops.back().most, loop.most);
    for (size_t c = 0; c < kRegisterClasses; ++c) pressure_[inst.imm][c] = loop.most[c] - loop.atEntry[c];
  }
}

}  // namespace pumice::backend
