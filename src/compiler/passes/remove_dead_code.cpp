// Dead code elimination by marking from effects. A live instruction keeps its operands and its construct; a live
// Var or Array keeps its writes; a live Block keeps the Breaks that go to it.
#include <utility>

#include "compiler/ir/reorder.hpp"
#include "compiler/passes/passes.hpp"

namespace pumice::passes {

using namespace ir;

Function removeDeadCode(const Function& function) {
  struct Node {
    Value arm = kNoValue;             // the opener or Else that it stands under
    Value firstDependant = kNoValue;  // what is live if this is
    Value nextDependant = kNoValue;
    bool live = false;
  };
  std::vector<Node> nodes(function.size());
  std::vector<Value> work;
  work.reserve(function.size());
  const auto mark = [&](Value value) {
    if (value != kNoValue && !std::exchange(nodes[value].live, true)) work.push_back(value);
  };
  const auto dependsOn = [&](Value value, Value owner) {
    nodes[value].nextDependant = std::exchange(nodes[owner].firstDependant, value);
  };

  Value arm = kNoValue;
  for (Value value = 0; value < function.size(); ++value) {
    const Inst& inst = function[value];
    if (inst.op == Op::End) {
      arm = nodes[inst.imm].arm;
    } else if (!has(inst.op, kUnscoped) && inst.op != Op::Array) {
      nodes[value].arm = arm;
    }
    if (opensConstruct(inst.op) || inst.op == Op::Else) arm = value;
    if (inst.op == Op::End || inst.op == Op::Break) dependsOn(value, inst.imm);
    if (has(inst.op, kWrites)) dependsOn(value, function.arg(value, 0));
    if (has(inst.op, kEffect)) mark(value);
  }

  while (!work.empty()) {
    const Value value = work.back();
    work.pop_back();
    for (const Value arg : function.args(value)) mark(arg);
    mark(nodes[value].arm);
    for (Value next = nodes[value].firstDependant; next != kNoValue; next = nodes[next].nextDependant) mark(next);
  }

  work.resize(function.size());
  size_t live = 0;
  for (Value value = 0; value < function.size(); ++value) {
    work[live] = value;
    live += nodes[value].live ? 1 : 0;
  }
  return live == function.size() ? function : reorder(function, std::span(work).first(live));
}

}  // namespace pumice::passes
