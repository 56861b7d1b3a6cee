#include "compiler/ir/text/validate.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/type_rules.hpp"
#include "compiler/ir/text/words.hpp"
#include "util/error.hpp"

namespace pumice::ir {
namespace {

/// A tree that grows at its leaves. Jump pointers (Myers, 1983) make each query logarithmic.
class DominatorTree {
 public:
  using Node = uint32_t;
  static constexpr Node kRoot = 0;
  static constexpr Node kUnreachable = ~Node{0};

  Node addChild(Node parent) {
    if (parent == kUnreachable) return kUnreachable;
    const Links above = nodes_[parent];
    const Links far = nodes_[above.jump];
    const bool equalJumps = above.depth - far.depth == far.depth - nodes_[far.jump].depth;
    nodes_.push_back({parent, equalJumps ? far.jump : parent, above.depth + 1});
    return static_cast<Node>(nodes_.size() - 1);
  }

  bool dominates(Node a, Node b) const { return ancestorAt(b, nodes_[a].depth) == a; }

  Node commonDominator(Node a, Node b) const {
    if (a == kUnreachable || b == kUnreachable) return std::min(a, b);
    a = ancestorAt(a, nodes_[b].depth);
    b = ancestorAt(b, nodes_[a].depth);
    while (a != b) {
      const bool far = nodes_[a].jump != nodes_[b].jump;
      a = far ? nodes_[a].jump : nodes_[a].parent;
      b = far ? nodes_[b].jump : nodes_[b].parent;
    }
    return a;
  }

 private:
  struct Links {
    Node parent;
    Node jump;
    uint32_t depth;
  };

  Node ancestorAt(Node node, uint32_t depth) const {
    while (nodes_[node].depth > depth) {
      node = nodes_[nodes_[node].jump].depth >= depth ? nodes_[node].jump : nodes_[node].parent;
    }
    return node;
  }

  std::vector<Links> nodes_{{kRoot, kRoot, 0}};
};

/// What must hold before an instruction can even be printed.
void checkEncoding(const Function& function) {
  if (function.insts.size() > kMaxInstructions) fail("invalid IR: more than ", kMaxInstructions, " instructions");
  if (!function.sources.isValid()) fail("invalid IR: its source locations are malformed");
  for (Value value = 0; value < function.size(); ++value) {
    const Inst& inst = function[value];
    if (static_cast<size_t>(inst.op) >= std::size(kOpInfo) || inst.type > Type::Vec ||
        uint64_t{inst.firstArg} + inst.argCount > function.operands.size()) {
      fail("invalid IR: instruction ", value, " is malformed");
    }
  }
}

class Validator {
 public:
  Validator(const Function& function, bool ssa, bool linear)
      : function_(function), ssa_(ssa), linear_(linear), facts_(function.size()) {}

  void run() {
    for (value_ = 0; value_ < function_.size(); ++value_) {
      checkInstruction();
      if (has(function_[value_].op, kControl)) followControl();
    }
    if (open_.empty()) return;
    value_ = open_.back().opener;
    reject("has no End");
  }

 private:
  using Node = DominatorTree::Node;

  struct Facts {
    Node node = DominatorTree::kRoot;
    Value arm = kNoValue;                      ///< The opener or Else that it stands under.
    bool isOpen = false;                       ///< Of an opener or Else.
    bool isRead = false;                       ///< Of a Var.
    Node merge = DominatorTree::kUnreachable;  ///< Of an opener: dominates the paths to its End seen so far.
  };
  struct Construct {
    Value opener;
    Value arm;
  };

  [[noreturn]] void reject(std::string_view reason) const {
    fail("invalid IR: instruction ", value_, " `", print(function_, value_), "` ", reason);
  }
  void require(bool condition, std::string_view reason) const {
    if (!condition) reject(reason);
  }

  void checkInstruction() {
    const Inst& inst = function_[value_];
    const int operands = info(inst.op).operands;
    require(operands == kAny || operands == inst.argCount, "has the wrong number of operands");
    require((inst.flags & kInMemory) == 0 || inst.op == Op::Var || inst.op == Op::Array,
            "is in memory, but no variable");
    require(!hasPattern(inst.op) || inst.imm < function_.patterns.size(), "names no pattern");
    if (!has(inst.op, kUnscoped) && inst.op != Op::Array) {
      require(here_ != DominatorTree::kUnreachable || inst.op == Op::Else || inst.op == Op::End, "is unreachable");
      facts_[value_].node = here_;
      facts_[value_].arm = open_.empty() ? kNoValue : open_.back().arm;
    }
    for (uint32_t index = 0; index < inst.argCount; ++index) checkOperand(index);
    require(linear_ || isWellTyped(function_, value_), "has the wrong types or a bad immediate");
    if (ssa_) checkPhi();
  }

  void checkOperand(uint32_t index) const {
    const Value operand = function_.arg(value_, index);
    require(operand < value_, "uses a value before its definition");
    require(!has(function_[operand].op, kControl), "uses control flow as a value");
    require(function_[operand].type != Type::Void || function_[operand].op == Op::Array, "uses what has no value");
    const Facts& facts = facts_[operand];
    require(dominators_.dominates(facts.node, here_), "uses a value that does not dominate it");
    require(!ssa_ || facts.arm == kNoValue || facts_[facts.arm].isOpen, "uses a value outside its construct");

    const Op source = function_[operand].op;
    const Op user = function_[value_].op;
    const bool takesStorage = index == 0 && (user == Op::Get || user == Op::LoadArray || has(user, kWrites));
    require(linear_ || takesStorage == (source == Op::Var || source == Op::Array), "confuses a variable and a value");
  }

  void checkPhi() {
    const Op op = function_[value_].op;
    if (op == Op::Get && (function_[function_.arg(value_, 0)].flags & kInMemory) == 0) {
      require(!std::exchange(facts_[function_.arg(value_, 0)].isRead, true), "reads a phi a second time");
      require(atMerge_, "reads a phi away from its merge");
    } else if (!isPure(function_[value_]) && op != Op::Var && op != Op::Array) {
      atMerge_ = op == Op::End || op == Op::Loop;
    }
  }

  void followControl() {
    const Inst& inst = function_[value_];
    if (opensConstruct(inst.op)) {
      require(open_.size() < kMaxNesting, "is nested too deeply");
      open_.push_back({value_, value_});
      facts_[value_].isOpen = true;
      here_ = dominators_.addChild(here_);
    } else if (inst.op == Op::Break) {
      require(inst.imm < value_ && function_.insts[inst.imm].op == Op::Block && facts_[inst.imm].isOpen,
              "does not name an enclosing Block");
      reachEnd(static_cast<Value>(inst.imm), here_);
      here_ = DominatorTree::kUnreachable;
    } else {
      closeArm();
    }
  }

  void closeArm() {
    require(!open_.empty() && function_[open_.back().arm].imm == value_, "is not where its construct says");
    const Construct construct = open_.back();
    const Op armOp = function_[construct.arm].op;
    const Node entry = facts_[construct.opener].node;
    facts_[construct.arm].isOpen = false;
    if (armOp != Op::Loop) reachEnd(construct.opener, here_);
    if (function_[value_].op == Op::Else) {
      require(armOp == Op::If, "does not follow an If");
      open_.back().arm = value_;
      facts_[value_].isOpen = true;
      here_ = dominators_.addChild(entry);
      return;
    }
    require(function_[value_].imm == construct.opener, "does not name its opener");
    if (armOp == Op::If) reachEnd(construct.opener, entry);
    open_.pop_back();
    here_ = dominators_.addChild(facts_[construct.opener].merge);
  }

  void reachEnd(Value opener, Node from) {
    facts_[opener].merge = dominators_.commonDominator(facts_[opener].merge, from);
  }

  const Function& function_;
  bool ssa_;
  bool linear_;
  std::vector<Facts> facts_;
  std::vector<Construct> open_;
  DominatorTree dominators_;
  Node here_ = DominatorTree::kRoot;
  Value value_ = 0;
  bool atMerge_ = false;
};

}  // namespace

void validate(const Function& function) {
  checkEncoding(function);
  Validator(function, false, isLinear(function)).run();
}

void validateLinear(const Function& function) {
  checkEncoding(function);
  Validator(function, false, true).run();
}

void validateSsa(const Function& function) {
  checkEncoding(function);
  Validator(function, true, isLinear(function)).run();
}

bool isLinear(const Function& function) {
  return std::any_of(function.insts.begin(), function.insts.end(),
                     [](const Inst& inst) { return has(inst.op, kLinear) || hasLanes(inst.type); });
}

}  // namespace pumice::ir
