// An independent check of the register allocator. It runs the function symbolically, tracking which values each
// register and stack slot holds on every path, and knows nothing of liveness or of how the choices were made.
#include <algorithm>
#include <map>
#include <optional>

#include "compiler/backend/jit/machine.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// By location: registers, then the spare one of each class, then stack slots.
using Contents = std::map<uint32_t, Value>;

class Checker {
 public:
  Checker(const MachineFunction& function, const RegisterInfo& target)
      : function_(function), insts_(function.insts), target_(target) {}

  void run() {
    // What holds at the top of a loop only shrinks, so this ends.
    while (sweep()) {
    }
  }

 private:
  uint32_t locationOf(Allocation where) const {
    if (where.inRegister()) return where.reg;
    if (where.reg == Allocation::kSpare)
      return kMaxRegisters + static_cast<uint32_t>(target_.classOf(function_.typeOf(where.value)));
    return 2 * kMaxRegisters + function_.slots[where.value];
  }

  void expect(Allocation where) const {
    if (where.reg == Allocation::kHome && function_.isUnscoped(where.value)) return;
    const auto found = now_->find(locationOf(where));
    if (found == now_->end() || found->second != where.value) {
      fail("register allocation: %", where.value, " is not in place ", static_cast<int>(where.reg), " at instruction ",
           position_);
    }
  }

  void write(Allocation where, Value value) {
    const RegisterSet allowed = target_.allocatable[static_cast<size_t>(target_.classOf(function_.typeOf(value)))];
    if (where.inRegister() && (allowed >> where.reg & 1) == 0)
      fail("register allocation: %", value, " is in a wrong register");
    (*now_)[locationOf(where)] = value;
  }

  void execute(const MachineInst& inst) {
    uint32_t atHome = 0;
    for (uint32_t i = 0; i < inst.count; ++i) {
      expect(inst.args[i]);
      atHome |= inst.args[i].inRegister() ? 0 : 1u << i;
      if (inst.result.inRegister() && inst.args[i].reg == inst.result.reg && (inst.mayShare >> i & 1) == 0) {
        fail("register allocation: instruction ", position_, " overwrites its operand");
      }
    }
    const uint32_t byChoice = atHome ^ inst.mustBeHome;
    if ((byChoice & ~inst.mayBeHome) != 0 || (std::popcount(byChoice) > 1 && !target_.encoderKeepsConstants)) {
      fail("register allocation: instruction ", position_, " has operands where it cannot take them");
    }
    if (inst.op == Op::Barrier || inst.op == Op::Call) {
      const RegisterSet kept = inst.op == Op::Call ? inst.live : 0;
      std::erase_if(*now_,
                    [&](const auto& entry) { return entry.first < kMaxRegisters && (kept >> entry.first & 1) == 0; });
    }
    if (inst.result.value != kNoValue) write(inst.result, inst.result.value);
  }

  /// Follows the edge to the merge whose phis come after `mergePoint`. Returns whether less holds there now.
  bool follow(uint32_t mergePoint) {
    if (!now_) return false;
    std::vector<Allocation> phis;
    for (uint32_t position = mergePoint + 1; position < insts_.size() && insts_[position].op == Op::Get; ++position) {
      const Allocation phi = insts_[position].result;
      const auto set = sets_.find(phi.value);
      const auto found = now_->find(locationOf(phi));
      if (set != sets_.end() && (found == now_->end() || found->second != set->second)) {
        fail("register allocation: phi %", phi.value, " lacks its value on the edge at instruction ", position_);
      }
      phis.push_back(phi);
    }
    for (const Allocation phi : phis)
      std::erase_if(*now_, [&](const auto& entry) { return entry.second == phi.value; });
    for (const Allocation phi : phis) write(phi, phi.value);

    const auto [merged, isFirst] = merges_.try_emplace(mergePoint, *now_);
    return !isFirst && std::erase_if(merged->second, [&](const auto& entry) {
                         const auto found = now_->find(entry.first);
                         return found == now_->end() || found->second != entry.second;
                       }) != 0;
  }

  void continueFrom(uint32_t mergePoint) {
    const auto merged = merges_.find(mergePoint);
    now_ = merged == merges_.end() ? std::nullopt : std::optional(merged->second);
  }

  bool control(const MachineInst& inst) {
    bool changed = false;
    switch (inst.op) {
      case Op::If:
        if (now_) {
          execute(inst);
          merges_[inst.imm] = *now_;
        }
        break;
      case Op::Loop:
        follow(position_);
        continueFrom(position_);
        break;
      case Op::Else:
        follow(inst.imm);
        continueFrom(position_);
        break;
      case Op::Break:
        follow(insts_[inst.imm].imm);
        now_.reset();
        break;
      case Op::End:
        if (insts_[inst.imm].op == Op::Loop) {
          changed = follow(inst.imm);
        } else {
          follow(position_);
        }
        continueFrom(position_);
        break;
      default: break;
    }
    sets_.clear();
    return changed;
  }

  bool sweep() {
    bool changed = false;
    now_.emplace();
    auto move = function_.moves.begin();
    for (position_ = 0; position_ < insts_.size(); ++position_) {
      for (; move != function_.moves.end() && move->before == position_; ++move) {
        if (!now_) continue;
        expect(move->from);
        write(move->to, move->from.value);
      }
      const MachineInst& inst = insts_[position_];
      if (has(inst.op, kControl)) {
        changed |= control(inst);
      } else if (inst.op == Op::Set) {
        sets_[inst.result.value] = inst.args[0].value;
      } else if (now_ && inst.op != Op::Get) {
        execute(inst);
      }
    }
    return changed;
  }

  const MachineFunction& function_;
  const std::vector<MachineInst>& insts_;
  const RegisterInfo& target_;
  uint32_t position_ = 0;
  std::optional<Contents> now_;  ///< Nothing where control cannot reach.
  std::map<uint32_t, Contents> merges_;
  std::map<Value, Value> sets_;
};

}  // namespace

void checkAllocation(const MachineFunction& function, const RegisterInfo& target) { Checker(function, target).run(); }

}  // namespace pumice::backend
