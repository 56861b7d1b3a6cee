// Runs two fibers in lockstep, instruction by instruction. One vector's work is mostly a chain of dependent
// instructions that is longer than the processor can see past, so a second chain beside it comes almost free.
//
// What does not depend on Fiber is done once for both twins. They take a branch together if its condition is
// common, or is an inexact Any, which then asks about both. So a twin may run with an empty mask. A construct in
// which that could do harm, or in which the twins may part, is run whole by one and then by the other.
#include <algorithm>
#include <cassert>

#include "compiler/backend/linear.hpp"
#include "compiler/ir/builder.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// The Any that an If tests, perhaps inverted.
struct AnyTest {
  Value any = kNoValue;
  AnyKind kind = AnyKind::Exact;
  bool inverted = false;

  AnyTest(const Function& function, Value opener) {
    if (function[opener].op != Op::If) return;
    const Value condition = function.arg(opener, 0);
    inverted = function[condition].op == Op::Not;
    any = inverted ? function.arg(condition, 0) : condition;
    if (function[any].op == Op::Any) kind = static_cast<AnyKind>(function[any].imm);
  }
};

class TwinAnalysis {
 public:
  explicit TwinAnalysis(const Function& function) : function_(function), facts_(function.size()) {
    while (sweep()) {
    }
  }

  /// Whether each twin has its own copy of the instruction.
  bool differs(Value value) const { return facts_[value].differs; }
  bool runsInTurn(Value opener) const { return facts_[opener].inTurn; }
  bool hasBarrierInTurn() const { return barrierInTurn_; }

 private:
  struct Facts {
    bool differs = false;
    bool inTurn = false;
    bool mayBeEmpty = false;  ///< Of a construct: one twin may run it without an active lane.
  };

  void raise(bool& fact) {
    changed_ |= !fact;
    fact = true;
  }

  bool sweep() {
    changed_ = false;
    Value inTurnUntil = 0;
    for (Value value = 0; value < function_.size(); ++value) {
      const Inst& inst = function_[value];
      const std::span<const Value> args = function_.args(value);
      const bool isOwn = inst.op == Op::Fiber || inst.op == Op::Frame || inst.op == Op::Call ||
                         inst.op == Op::FetchAdd || inst.op == Op::CompareSwap ||
                         (value < inTurnUntil && !has(inst.op, kUnscoped));
      facts_[value].differs |= isOwn || (!numbersPairs(value) && std::any_of(args.begin(), args.end(),
                                                                             [&](Value arg) { return differs(arg); }));
      barrierInTurn_ |= inst.op == Op::Barrier && value < inTurnUntil;

      if (inst.op == Op::Set && differs(value)) raise(facts_[args[0]].differs);
      if (inst.op == Op::If && differs(args[0])) {
        const AnyKind kind = AnyTest(function_, value).kind;
        facts_[value].inTurn |= kind == AnyKind::Exact;
        facts_[value].mayBeEmpty = kind == AnyKind::Guard;
      }
      if (inst.op == Op::Break) visitBreak(inst.imm);
      if (differs(value) && (needsActiveLane(inst) || readsThroughOwnPointer(value))) protect();
      if (opensConstruct(inst.op)) {
        open_.push_back(value);
        if (runsInTurn(value)) inTurnUntil = std::max(inTurnUntil, function_.endOf(value));
      }
      if (inst.op == Op::End) open_.pop_back();
    }
    return changed_;
  }

  /// Twins agree on `Fiber >> 1`.
  bool numbersPairs(Value value) const {
    if (function_[value].op != Op::LShr || function_[function_.arg(value, 0)].op != Op::Fiber) return false;
    const Inst& count = function_[function_.arg(value, 1)];
    return count.op == Op::Const && count.imm == 1;
  }

  static bool needsActiveLane(const Inst& inst) {
    // Ctz finds the first active lane.
    return inst.op == Op::StoreScalar || inst.op == Op::FetchAdd || inst.op == Op::CompareSwap || inst.op == Op::Ctz ||
           (inst.flags & kNeedsLane) != 0;
  }

  /// A twin without lanes may have picked a descriptor that nothing uses, and whose buffer is long gone.
  bool readsThroughOwnPointer(Value value) const {
    const Op op = function_[value].op;
    if (op != Op::LoadScalar && op != Op::LoadVector && op != Op::LoadChunks) return false;
    const Value pointer = function_.arg(value, 0);
    return differs(pointer) && function_[pointer].op != Op::Frame;
  }

  void visitBreak(Value target) {
    bool parts = false;
    for (auto opener = open_.rbegin(); *opener != target; ++opener) {
      if (facts_[*opener].mayBeEmpty) raise(facts_[target].mayBeEmpty);
      parts |= runsInTurn(*opener);
    }
    if (!parts) return;
    raise(facts_[target].inTurn);
    // A twin without lanes has nonsense in its scalars, which must not decide how long a loop runs.
    protect();
  }

  /// Makes sure that a twin gets here only with an active lane.
  void protect() {
    for (size_t depth = open_.size(); depth-- > 0;) {
      const Value opener = open_[depth];
      if (!facts_[opener].mayBeEmpty) continue;
      raise(facts_[opener].inTurn);
      if (function_[opener].op == Op::If && !AnyTest(function_, opener).inverted) return;
    }
  }

  const Function& function_;
  std::vector<Facts> facts_;
  std::vector<Value> open_;
  bool changed_ = false;
  bool barrierInTurn_ = false;
};

class Interleaver {
 public:
  Interleaver(const LinearFunction& linear, const TwinAnalysis& twins, uint32_t lanes, uint32_t fibers)
      : in_(linear.function), twins_(twins), out_(lanes), privateBytes_(linear.privateBytes), isOnlyPair_(fibers == 2) {
    out_.reserve(2 * in_.size());
    for (const Pattern& pattern : in_.patterns) out_.addPattern(pattern);
  }

  Function run() {
    for (Value value = 0; value < in_.size(); ++value) {
      const Op op = in_[value].op;
      out_.locate(value);
      if (opensConstruct(op) && twins_.runsInTurn(value)) {
        Value last = in_.endOf(value);
        while (last + 1 < in_.size() && in_[last + 1].op == Op::Get) ++last;
        copyInTurn(value, last);
        value = last;
      } else if (op == Op::If && twins_.differs(value)) {
        const AnyTest test(in_, value);
        const Value lanes = in_.arg(test.any, 0);
        const Value either =
            out_.emit(Op::Any, Type::Bool, {out_.alu(Op::Or, {copiers_[0][lanes], copiers_[1][lanes]})});
        out_.beginIf(test.inverted ? out_.alu(Op::Not, {either}) : either, in_[value].flags);
      } else if (twins_.differs(value)) {
        copyInTurn(value, value);
      } else if (op != Op::Barrier || !isOnlyPair_) {
        copiers_[1][value] = copiers_[0].copy(value);
      }
    }
    return out_.finish();
  }

 private:
  void copyInTurn(Value first, Value last) {
    for (uint32_t twin = 0; twin < 2; ++twin) {
      for (Value value = first; value <= last; ++value) copiers_[twin][value] = copyFor(twin, value);
    }
  }

  // The second twin's private memory lies below the first's.
  Value copyFor(uint32_t twin, Value value) {
    const Inst& inst = in_[value];
    Copier& copier = copiers_[twin];
    out_.locate(value);
    if (inst.op == Op::Fiber) {
      const Value pair = isOnlyPair_ ? out_.constant(Type::I32, 0) : copier.copy(value);
      return out_.alu(Op::Add, {out_.alu(Op::Add, {pair, pair}), out_.constant(Type::I32, twin)});
    }
    const bool isInFrame = inst.op == Op::Call || (inst.argCount > 0 && in_[in_.arg(value, 0)].op == Op::Frame);
    if (!isInFrame) return copier.copy(value);
    LinearAccess access = LinearAccess::decode(inst.imm);
    access.displacement -= static_cast<int32_t>(twin * privateBytes_);
    return out_.emit(inst.op, inst.type, copier.args(value), access.encode(), inst.flags);
  }

  const Function& in_;
  const TwinAnalysis& twins_;
  Builder out_;
  std::array<Copier, 2> copiers_{Copier(in_, out_), Copier(in_, out_)};
  uint32_t privateBytes_;
  bool isOnlyPair_;
};

}  // namespace

bool interleaveFibers(LinearFunction& linear, uint32_t lanes, uint32_t fibers) {
  assert(fibers % 2 == 0);
  const TwinAnalysis twins(linear.function);
  if (twins.hasBarrierInTurn()) return false;
  linear = {Interleaver(linear, twins, lanes, fibers).run(), 2 * linear.privateBytes};
  return true;
}

}  // namespace pumice::backend
