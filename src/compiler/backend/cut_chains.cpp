// Cuts long chains of dependent instructions with barriers, so that fibers take turns on the pieces.
//
// A processor overlaps only what fits its scheduler, some 70 vector instructions. A shader's chain is far longer, so
// the next vector's work starts only when this one's is nearly over, and most units idle. With pieces of about 70
// cycles, the same piece of the next fiber is in sight while this one's still runs. Unlike lockstep that needs no more
// registers and no more code, and each fiber takes its own branches. It costs a store and a load for each value that
// lives across a cut, so cuts go where few do.
#include <algorithm>
#include <utility>

#include "compiler/backend/linear.hpp"
#include "compiler/ir/builder.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// A piece ends once its longest chain takes so many cycles, unless it has work for this many units meanwhile.
constexpr uint32_t kChainCycles = 70;
constexpr uint32_t kBusyUnits = 3;
/// It also ends after so many instructions, which the next fiber then finds decoded, however large the kernel.
constexpr uint32_t kLongPiece = 500;
/// The cut may come so many instructions later, where fewer values are live.
constexpr uint32_t kReach = 12;

/// In cycles, roughly, on any processor of the last ten years.
uint32_t latencyOf(const Inst& inst) {
  if (isFree(inst.op) || has(inst.op, kControl)) return 0;
  switch (inst.op) {
    case Op::LoadChunks: return 22;
    case Op::FDiv:
    case Op::FSqrt: return 12;
    case Op::LoadScalar:
    case Op::LoadVector:
    case Op::Splat:
    case Op::LaneBit:
    case Op::Any:
    case Op::Ballot:
    case Op::Extract:
    case Op::HalfToF:
    case Op::FToHalf: return 7;
    case Op::Fma:
    case Op::Double: return 4;
    default: return !hasLanes(inst.type) ? 1 : has(inst.op, kFloat) || inst.op == Op::Mul ? 3 : 2;
  }
}

/// How many values are live just before each instruction, not counting those that only a loop keeps alive.
std::vector<int> countLive(const Function& function) {
  std::vector<Value> lastUse(function.size());
  for (Value value = 0; value < function.size(); ++value) {
    lastUse[value] = value;
    for (const Value arg : function.args(value)) lastUse[arg] = value;
  }
  std::vector<int> live(function.size() + 1);
  for (Value value = 0; value < function.size(); ++value) {
    if (!has(function[value].op, kUnscoped) && function[value].op != Op::Var) {
      ++live[value + 1];
      --live[lastUse[value] + 1];
    }
    live[value + 1] += live[value];
  }
  return live;
}

/// Runs the function in thought, on a processor with no end of units.
class CutPlanner {
 public:
  explicit CutPlanner(const Function& function)
      : function_(function), live_(countLive(function)), ready_(function.size()), cuts_(function.size()) {}

  std::vector<bool> run() {
    for (Value value = 0; value < function_.size(); ++value) {
      const Inst& inst = function_[value];
      if (planned_ == kNoValue && loops_ > 0 && piece_.isLong(loops_ > 1) && mayCutBefore(value)) plan(value);
      if (value == planned_) cutBefore(value);
      if (inst.op == Op::If && (inst.flags & kInTurn) != 0) {
        value = function_.endOf(value);
      } else if (has(inst.op, kControl)) {
        control(value);
        if (inst.op == Op::If && (inst.flags & kCold) != 0) value = static_cast<Value>(inst.imm) - 1;
      } else {
        execute(value);
      }
    }
    return std::move(cuts_);
  }

 private:
  /// The code since the last cut, with times in cycles.
  struct Piece {
    uint32_t start = 0;
    uint32_t end = 0;  ///< When its last result is ready.
    uint32_t vectorInstructions = 0;

    uint32_t cycles() const { return end - start; }
    /// Fibers enter and leave an inner loop at different times, so each cut in it makes switches harder to predict.
    bool isLong(bool inInnerLoop) const {
      const bool waits = cycles() >= kChainCycles * (inInnerLoop ? 2 : 1) && cycles() * kBusyUnits > vectorInstructions;
      return waits || vectorInstructions >= kLongPiece;
    }
  };
  struct Construct {
    Piece atOpener;
    Piece atElse;
    uint32_t cutsBefore;
  };

  /// The Sets of an edge and the Gets of a merge stay beside their control instruction.
  bool mayCutBefore(Value value) const {
    const Op previous = function_[value - 1].op;
    return function_[value].op != Op::Get && previous != Op::Set && previous != Op::Break;
  }

  void plan(Value first) {
    planned_ = first;
    for (Value next = first + 1; next < first + kReach && !has(function_[next - 1].op, kControl) && mayCutBefore(next);
         ++next) {
      if (live_[next] < live_[planned_]) planned_ = next;
    }
  }

  void cutBefore(Value value) {
    cuts_[value] = true;
    ++cutCount_;
    planned_ = kNoValue;
    piece_ = {piece_.end, piece_.end};
  }

  void execute(Value value) {
    const Inst& inst = function_[value];
    uint32_t time = piece_.start;
    for (const Value arg : function_.args(value)) time = std::max(time, ready_[arg]);
    ready_[inst.op == Op::Set ? function_.arg(value, 0) : value] = time + latencyOf(inst);
    piece_.end = std::max(piece_.end, time + latencyOf(inst));
    piece_.vectorInstructions += hasLanes(inst.type) && latencyOf(inst) != 0 ? 1 : 0;
  }

  void control(Value value) {
    const Inst& inst = function_[value];
    if (opensConstruct(inst.op)) {
      open_.push_back({piece_, piece_, cutCount_});
      loops_ += inst.op == Op::Loop ? 1 : 0;
    } else if (inst.op == Op::Else) {
      open_.back().atElse = std::exchange(piece_, open_.back().atOpener);
    } else if (inst.op == Op::End) {
      close(static_cast<Value>(inst.imm), open_.back());
      open_.pop_back();
    }
  }

  void close(Value opener, const Construct& construct) {
    if (function_[opener].op == Op::If) {
      // The arm whose piece is longer decides.
      const uint32_t cycles = std::max(piece_.cycles(), construct.atElse.cycles());
      piece_.end = std::max(piece_.end, construct.atElse.end);
      piece_.start = piece_.end - cycles;
    }
    if (function_[opener].op != Op::Loop) return;
    --loops_;
    // The rounds of a loop are one chain, however short each is.
    if (cutCount_ != construct.cutsBefore || piece_.end - construct.atOpener.end < kChainCycles / 2) return;
    Value top = opener + 1;
    while (function_[top].op == Op::Get) ++top;
    cuts_[top] = true;
    ++cutCount_;
    piece_.start = construct.atOpener.end;
  }

  const Function& function_;
  std::vector<int> live_;
  std::vector<uint32_t> ready_;
  std::vector<bool> cuts_;
  std::vector<Construct> open_;
  Piece piece_;
  Value planned_ = kNoValue;
  uint32_t loops_ = 0;
  uint32_t cutCount_ = 0;
};

}  // namespace

Function cutChains(const Function& function) {
  const std::vector<bool> cuts = CutPlanner(function).run();
  Builder out;
  out.reserve(function.size());
  for (const Pattern& pattern : function.patterns) out.addPattern(pattern);
  Copier copier(function, out);
  for (Value value = 0; value < function.size(); ++value) {
    if (cuts[value]) out.emit(Op::Barrier, Type::Void);
    copier.copy(value);
  }
  return out.finish();
}

}  // namespace pumice::backend
