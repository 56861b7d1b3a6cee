// Tree grafting: a value with one use moves to just before that use, with the tree of such values beneath it.
// Selection then finds a comparison beside its branch, an operation beside its select and a load beside its user,
// and fewer values are live at once.
//
// A value stays in its stretch of straight-line code, so it never crosses a change of mask; a load never crosses a
// write or barrier. A tree stays put if moving it would keep more values alive than the one it gives.
#include <algorithm>

#include "compiler/ir/reorder.hpp"
#include "compiler/passes/passes.hpp"

namespace pumice::passes {

using namespace ir;

namespace {

class Grafter {
 public:
  explicit Grafter(const Function& function) : function_(function), nodes_(function.size()) {}

  Function run() {
    findUses();
    for (Value value = 0; value < function_.size(); ++value) decide(value);
    order_.reserve(function_.size());
    for (Value value = 0; value < function_.size(); ++value) {
      if (!nodes_[value].moves) place(value);
    }
    return reorder(function_, order_);
  }

 private:
  // Trees are placed recursively, so their height is capped.
  static constexpr uint8_t kMaxHeight = 32;

  struct Node {
    uint32_t uses = 0;
    Value lastUse = 0;
    Value stretchEnd = 0;  ///< The next control instruction or barrier.
    Value nextWrite = 0;
    Value deadline = kNoValue;  ///< The tree may not move past this.
    Value onlyLeaf = kNoValue;  ///< The one value that moving the tree keeps alive longer, if any.
    uint8_t height = 0;
    bool moves = false;
  };

  void findUses() {
    Value stretchEnd = function_.size();
    Value nextWrite = function_.size();
    for (Value value = function_.size(); value-- > 0;) {
      const Op op = function_[value].op;
      nodes_[value].stretchEnd = stretchEnd;
      nodes_[value].nextWrite = nextWrite;
      // The Sets of an edge stay together, right before it.
      const bool startsEdge = op == Op::Set && value > 0 && function_[value - 1].op != Op::Set;
      if (has(op, kControl) || op == Op::Barrier || op == Op::Call) stretchEnd = value;
      if (startsEdge) stretchEnd = value - 1;
      if (has(op, kEffect | kWrites)) nextWrite = value;
      for (const Value arg : function_.args(value)) {
        if (nodes_[arg].uses++ == 0) nodes_[arg].lastUse = value;
      }
    }
  }

  void decide(Value value) {
    const Inst& inst = function_[value];
    Node& node = nodes_[value];
    const bool isLoad = has(inst.op, kReads) && inst.op != Op::Get;
    if (node.uses != 1 || has(inst.op, kUnscoped) || !(isPure(inst) || isLoad)) return;
    if (function_[node.lastUse].op == Op::Set) return;
    node.deadline = isPure(inst) ? node.stretchEnd : std::min(node.stretchEnd, node.nextWrite);

    for (const Value arg : function_.args(value)) {
      const Node& operand = nodes_[arg];
      if (has(function_[arg].op, kUnscoped)) continue;
      if (operand.moves) {
        node.deadline = std::min(node.deadline, operand.deadline);
        node.height = std::max<uint8_t>(node.height, operand.height + 1);
      }
      const Value leaf = operand.moves ? operand.onlyLeaf : arg;
      if (leaf == kNoValue || leaf == node.onlyLeaf || !extends(leaf, value)) continue;
      if (node.onlyLeaf != kNoValue) return;
      node.onlyLeaf = leaf;
    }
    node.moves = node.lastUse <= node.deadline && node.height < kMaxHeight;
  }

  /// Whether moving `value` to its use keeps the vector `leaf` alive longer.
  bool extends(Value leaf, Value value) const {
    const bool isScalarOperand = function_[value].type != function_[leaf].type && function_[leaf].type != Type::Vec &&
                                 function_[value].type == Type::Vec;
    return !isScalarOperand && nodes_[leaf].lastUse < nodes_[value].lastUse;
  }

  void place(Value value) {
    for (const Value arg : function_.args(value)) {
      if (nodes_[arg].moves) place(arg);
    }
    order_.push_back(value);
  }

  const Function& function_;
  std::vector<Node> nodes_;
  std::vector<Value> order_;
};

}  // namespace

Function graftTrees(const Function& function) { return Grafter(function).run(); }

}  // namespace pumice::passes
