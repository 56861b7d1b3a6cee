// Promotion of variables to SSA values. The function is replayed into a builder while the current value of each
// variable is tracked, so constants flow through variables: decided branches vanish and counted loops unroll in
// the same walk. Where paths meet, each variable that the construct changed gets a phi.
#include "compiler/ir/builder.hpp"
#include "compiler/ir/evaluate.hpp"
#include "compiler/passes/construct_summary.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/trip_count.hpp"
#include "util/deep_stack.hpp"

namespace pumice::passes {

using namespace ir;

namespace {

// An If whose arms cost no more than this becomes selects.
constexpr uint32_t kMaxSpeculationCost = 12;

class Promoter {
 public:
  Promoter(const Function& function, Rewrites rewrites)
      : function_(function),
        rewrites_(rewrites),
        summary_(function),
        trips_(function, summary_),
        current_(function.size(), kNoValue) {
    out_.reserve(function.size() + function.size() / 4);
    out_.followSources(function);
    for (const Pattern& pattern : function.patterns) out_.addPattern(pattern);
  }

  Function run() {
    copyRange(0, function_.size());
    return out_.finish();
  }

 private:
  /// A variable at one merge.
  struct Phi {
    Value variable;
    Value atEntry;
    Value var = kNoValue;
    Value common = kNoValue;  ///< What every edge so far has brought, Undef aside.
    bool differs = false;
  };
  /// A stretch of `phis_`.
  struct Merge {
    size_t first = 0;
    size_t limit = 0;
  };
  struct OpenBlock {
    Value label;
    Merge merge;
  };
  Value valueOf(Value old) {
    const Inst& inst = function_[old];
    Value& now = current_[old];
    if (now != kNoValue) return now;
    // These belong to no construct, so they may stand in code that was left out.
    if (has(inst.op, kUnscoped) || inst.op == Op::Array)
      return now = out_.emit(inst.op, inst.type, {}, inst.imm, inst.flags);
    if (inst.op == Op::Var && !isPromotable(inst)) return now = out_.emit(Op::Array, Type::Void, {}, 1, kInMemory);
    return out_.undef(inst.type);
  }

  void copyRange(Range range) { copyRange(range.first, range.limit); }
  void copyRange(Value first, Value limit) {
    checkStack();
    for (Value value = first; value < limit && out_.reachable(); ++value) {
      const Op op = function_[value].op;
      out_.locate(value);
      switch (op) {
        case Op::Block: copyBlock(value); break;
        case Op::Loop: copyLoop(value); break;
        case Op::If: copyIf(value); break;
        case Op::Break: copyBreak(value); break;
        case Op::Var:
          if (isPromotable(function_[value])) current_[value] = kNoValue;
          break;
        case Op::Get:
        case Op::Set: copyVariableAccess(value); break;
        default:
          if (!has(op, kUnscoped) && op != Op::Array) copyPlain(value);
      }
      if (opensConstruct(op)) value = function_.endOf(value);
    }
  }

  void copyPlain(Value value) {
    const Inst& inst = function_[value];
    const std::span<const Value> args = function_.args(value);
    for (size_t i = 0; i < args.size(); ++i) args_[i] = valueOf(args[i]);
    current_[value] = out_.emit(inst.op, inst.type, std::span(args_).first(args.size()), inst.imm, inst.flags);
  }

  void copyVariableAccess(Value value) {
    const Inst& inst = function_[value];
    const Value var = function_.arg(value, 0);
    if (isPromotable(function_[var])) {
      if (inst.op == Op::Get) {
        current_[value] = valueOf(var);
      } else {
        current_[var] = valueOf(function_.arg(value, 1));
      }
      return;
    }
    const Value slot = out_.constant(Type::I32, 0);
    if (inst.op == Op::Get) {
      current_[value] = out_.emit(Op::LoadArray, inst.type, {valueOf(var), slot});
    } else {
      out_.emit(Op::StoreArray, Type::Void, {valueOf(var), slot, valueOf(function_.arg(value, 1))});
    }
  }

  /// Lists the variables that the construct changes and that may be read after `position`.
  Merge listChanged(Value opener, Value position) {
    const size_t first = phis_.size();
    summary_.forEachChanged(opener, [&](Value variable) {
      // A value that is defined inside may be left over from an earlier copy of an unrolled body.
      if (function_[variable].op != Op::Var) current_[variable] = kNoValue;
      if (summary_.isReadAfter(variable, position)) phis_.push_back({variable, current_[variable]});
    });
    return {first, phis_.size()};
  }
  std::span<Phi> phisOf(Merge merge) { return std::span(phis_).subspan(merge.first, merge.limit - merge.first); }

  /// Declares the phis. Those of variables that are last read inside the construct are not needed.
  void declare(Merge merge, Value position) {
    for (Phi& phi : phisOf(merge)) {
      if (summary_.isReadAfter(phi.variable, position)) phi.var = out_.declare(function_[phi.variable].type);
    }
  }

  void restore(Merge merge) {
    for (const Phi& phi : phisOf(merge)) current_[phi.variable] = phi.atEntry;
  }

  void addEdge(Merge merge) {
    if (!out_.reachable()) return;
    for (Phi& phi : phisOf(merge)) {
      if (phi.var == kNoValue) continue;
      const Value value = valueOf(phi.variable);
      out_.set(phi.var, value);
      if (out_.function()[value].op == Op::Undef) continue;
      phi.differs |= phi.common != kNoValue && phi.common != value;
      phi.common = value;
    }
  }

  void join(Merge merge) {
    for (const Phi& phi : phisOf(merge)) {
      const bool isTrivial = !phi.differs && (phi.common == kNoValue || out_.inScope(phi.common));
      current_[phi.variable] = isTrivial ? phi.common : out_.get(phi.var);
    }
    phis_.resize(merge.first);
  }

  void copyBlock(Value opener) {
    const Value end = function_.endOf(opener);
    if (!summary_.isJumpedTo(opener)) return copyRange(opener + 1, end);
    const Merge merge = listChanged(opener, end);
    declare(merge, end);
    current_[opener] = static_cast<Value>(blocks_.size());
    blocks_.push_back({out_.beginBlock(), merge});
    copyRange(opener + 1, end);
    addEdge(merge);
    blocks_.pop_back();
    out_.end();
    join(merge);
  }

  void copyBreak(Value value) {
    if (!summary_.jumps(value)) return;
    const OpenBlock& target = blocks_[current_[function_[value].imm]];
    addEdge(target.merge);
    out_.breakTo(target.label);
  }

  void copyLoop(Value opener) {
    const Value end = function_.endOf(opener);
    if (rewrites_ == Rewrites::All) {
      const auto constantOf = [&](Value old) {
        return current_[old] == kNoValue || has(function_[old].op, kControl) ? std::nullopt
                                                                             : out_.constantOf(current_[old]);
      };
      for (uint32_t copies = trips_.copiesToUnroll(opener, constantOf); copies > 0; --copies)
        copyRange(opener + 1, end);
      if (!out_.reachable()) return;
    }
    out_.locate(opener);
    const Merge merge = listChanged(opener, opener);
    declare(merge, opener);
    addEdge(merge);
    out_.beginLoop(function_[opener].flags);
    for (const Phi& phi : phisOf(merge)) current_[phi.variable] = out_.get(phi.var);
    copyRange(opener + 1, end);
    addEdge(merge);
    out_.end();
    phis_.resize(merge.first);
  }

  bool endsInJump(Range arm) const {
    while (arm.limit > arm.first && has(function_[arm.limit - 1].op, kUnscoped)) --arm.limit;
    return arm.limit > arm.first && summary_.jumps(arm.limit - 1);
  }

  void copyIf(Value opener) {
    const Inst& inst = function_[opener];
    const Value end = function_.endOf(opener);
    const auto [then, otherwise] = function_.armsOf(opener);
    const Value condition = valueOf(function_.arg(opener, 0));
    if (const std::optional<uint64_t> known = out_.constantOf(condition))
      return copyRange(*known != 0 ? then : otherwise);

    const Merge merge = listChanged(opener, opener);
    if (endsInJump(then)) return copyGuard(condition, inst.flags, then, otherwise, merge);
    if (endsInJump(otherwise)) return copyGuard(out_.alu(Op::Not, {condition}), 0, otherwise, then, merge);
    if (shouldSpeculate(opener, condition)) return copyAsSelects(opener, condition, then, otherwise, merge);

    declare(merge, end);
    out_.beginIf(condition, inst.flags);
    copyRange(then);
    addEdge(merge);
    restore(merge);
    out_.beginElse();
    copyRange(otherwise);
    addEdge(merge);
    out_.end();
    join(merge);
  }

  /// One arm leaves, so the other can follow the If and needs no phis.
  void copyGuard(Value condition, uint8_t flags, Range leaving, Range staying, Merge merge) {
    out_.beginIf(condition, flags);
    copyRange(leaving);
    out_.end();
    restore(merge);
    phis_.resize(merge.first);
    copyRange(staying);
  }

  bool shouldSpeculate(Value opener, Value condition) const {
    if (rewrites_ != Rewrites::All || summary_.speculationCost(opener) > kMaxSpeculationCost) return false;
    // Whoever asks whether any lane needs the work wants a branch.
    const Function& out = out_.function();
    const Value tested = out[condition].op == Op::Not ? out.arg(condition, 0) : condition;
    return (function_[opener].flags & kCold) == 0 && out[tested].op != Op::Any;
  }

  void copyAsSelects(Value opener, Value condition, Range then, Range otherwise, Merge merge) {
    copyRange(then);
    for (Phi& phi : phisOf(merge)) phi.common = valueOf(phi.variable);
    restore(merge);
    copyRange(otherwise);
    out_.locate(opener);
    for (const Phi& phi : phisOf(merge)) {
      current_[phi.variable] = out_.alu(Op::Select, {condition, phi.common, valueOf(phi.variable)});
    }
    phis_.resize(merge.first);
  }

  const Function& function_;
  Rewrites rewrites_;
  ConstructSummary summary_;
  TripCounter trips_;
  Builder out_;
  /// What each value became, what each variable holds now, and each open Block's place in `blocks_`.
  std::vector<Value> current_;
  std::vector<Phi> phis_;
  std::vector<OpenBlock> blocks_;
  std::array<Value, 255> args_{};
};

}  // namespace

Function promoteToSsa(const Function& function, Rewrites rewrites) { return Promoter(function, rewrites).run(); }

}  // namespace pumice::passes
