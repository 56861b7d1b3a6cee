// Loop-invariant code motion. A pure instruction moves to just before the outermost loop that all its operands
// are defined outside of. Nothing leaves a cold arm, where it may never run.
//
// That is exact even if the loop would not have run the instruction: pure opcodes are defined for all operands and
// ignore the mask, and a kInvariant load reads memory that is constant and safe to read.
#include <algorithm>

#include "compiler/ir/reorder.hpp"
#include "compiler/passes/passes.hpp"

namespace pumice::passes {

using namespace ir;

Function hoistInvariants(const Function& function) {
  // Each instruction goes just before its destination, which is itself unless it moves.
  std::vector<Value> destinationOf(function.size());
  std::vector<uint32_t> firstAt(function.size() + 1);
  std::vector<Value> loops;
  std::vector<Value> coldArms;
  for (Value value = 0; value < function.size(); ++value) {
    const Inst& inst = function[value];
    Value destination = value;
    if (has(inst.op, kUnscoped)) {
      destination = 0;
    } else if (isPure(inst) && !loops.empty()) {
      Value earliest = coldArms.empty() ? 0 : coldArms.back();
      for (const Value arg : function.args(value)) earliest = std::max(earliest, destinationOf[arg]);
      const auto loop = std::lower_bound(loops.begin(), loops.end(), earliest);
      if (loop != loops.end()) destination = *loop;
    } else if (inst.op == Op::Loop) {
      loops.push_back(value);
    } else if (inst.op == Op::If && (inst.flags & kCold) != 0) {
      coldArms.push_back(value);
    } else if (!loops.empty() && value == function[loops.back()].imm) {
      loops.pop_back();
    } else if (!coldArms.empty() && value == function[coldArms.back()].imm) {
      coldArms.pop_back();
    }
    destinationOf[value] = destination;
    ++firstAt[destination + 1];
  }

  for (Value destination = 0; destination < function.size(); ++destination)
    firstAt[destination + 1] += firstAt[destination];
  std::vector<Value> order(function.size());
  for (Value value = 0; value < function.size(); ++value) {
    if (destinationOf[value] == value) {
      order[firstAt[value + 1] - 1] = value;
    }
  }
  for (Value value = 0; value < function.size(); ++value) {
    if (destinationOf[value] != value) order[firstAt[destinationOf[value]]++] = value;
  }
  return reorder(function, order);
}

}  // namespace pumice::passes
