// What promotion must know of a construct before entering it: which variables it changes, and what it costs.
#pragma once

#include <span>
#include <vector>

#include "compiler/ir/function.hpp"

namespace pumice::passes {

/// A "variable" here is a promotable Var, or a value that is used outside the construct that defines it.
class ConstructSummary {
 public:
  static constexpr uint32_t kNotSpeculable = 1 << 24;

  explicit ConstructSummary(const ir::Function& function);

  /// Calls `visit` with each variable that the construct changes and that is declared outside it.
  template <typename Visit>
  void forEachChanged(ir::Value opener, Visit visit) const {
    for (uint32_t link = facts_[opener].firstChanged; link != kNoLink; link = links_[link].next) {
      visit(links_[link].variable);
    }
  }

  /// Whether a read of the variable may run after `position`.
  bool isReadAfter(ir::Value variable, ir::Value position) const { return facts_[variable].lastRead > position; }
  /// What it costs to run all arms of an If, or at least kNotSpeculable if that is not allowed.
  uint32_t speculationCost(ir::Value opener) const { return facts_[opener].cost; }
  /// Whether the instruction is a Break that does more than falling through would.
  bool jumps(ir::Value value) const;
  bool isJumpedTo(ir::Value block) const { return facts_[block].cost != 0; }

 private:
  static constexpr uint32_t kNoLink = ~uint32_t{0};

  struct Facts {
    ir::Value declaredAt = ir::kNoValue;  ///< Of a variable: constructs that open here or later are inside its scope.
    ir::Value lastRead = 0;
    ir::Value lastWrite = 0;
    uint32_t firstChanged = kNoLink;
    uint32_t cost = 0;
  };
  struct Link {
    ir::Value variable;
    uint32_t next;
  };

  void findVariables();
  void findChanges();
  bool changesNothing(ir::Value set, std::span<const ir::Value> loops) const;
  void noteRead(ir::Value variable, ir::Value position, std::span<const ir::Value> loops);
  void noteWrite(ir::Value variable, ir::Value position, std::span<const ir::Value> constructs);

  const ir::Function& function_;
  std::vector<Facts> facts_;
  std::vector<Link> links_;
};

inline bool isPromotable(const ir::Inst& inst) { return inst.op == ir::Op::Var && (inst.flags & ir::kInMemory) == 0; }

}  // namespace pumice::passes
