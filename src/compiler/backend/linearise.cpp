// Turns divergent control flow into masks. Uniform constructs stay as they are. A divergent If runs one arm after
// the other; a Break out of it only records its lanes, which wait at the Block's End. Whenever the mask becomes
// empty, control jumps to the nearest place where lanes may be waiting, so nothing with an effect runs without an
// active lane.
//
// The mask and the partly written phis are ordinary variables here, and promotion makes SSA values of them.
#include <cassert>

#include "compiler/backend/group_address.hpp"
#include "compiler/backend/legalise.hpp"
#include "compiler/passes/passes.hpp"
#include "util/deep_stack.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

Function toSsa(const Function& function) {
  return passes::removeDeadCode(passes::promoteToSsa(function, passes::Rewrites::KeepControlFlow));
}

/// What a divergent If spends on its masks.
constexpr uint32_t kMaskInstructions = 2;

class Lineariser {
 public:
  Lineariser(const Function& function, const LaneAnalysis& shapes, const TargetInfo& target, bool hasFibers)
      : in_(function), shapes_(shapes), l_(function, shapes, target), groups_(function), hasFibers_(hasFibers) {}

  LinearFunction run() {
    findDefaults();
    lowerRange({0, in_.size()});
    assert(l_.divergence == 0 && reconvergencePoints_.empty());
    const Function linear = l_.out.finish();
    return {l_.needsPromotion ? toSsa(linear) : passes::removeDeadCode(linear), l_.privateBytes()};
  }

 private:
  // Each lane takes one edge into a merge. So a divergent phi can start as the value of one edge, if that is known
  // beforehand, and the edge then has nothing to do.
  void findDefaults() {
    for (Value value = 0; value < in_.size(); ++value) {
      if (in_[value].op != Op::Set || !shapes_.isDivergent(in_.arg(value, 0))) continue;
      const Value var = in_.arg(value, 0);
      const Value incoming = in_.arg(value, 1);
      const Op op = in_[incoming].op;
      if (op != Op::Undef && (incoming < var || has(op, kUnscoped))) defaults_.try_emplace(var, incoming);
    }
  }

  void lowerRange(Range range) {
    checkStack();
    for (Value value = range.first; value < range.limit; ++value) {
      const Op op = in_[value].op;
      out_.locate(value);
      switch (op) {
        case Op::Block: lowerBlock(value); break;
        case Op::If: lowerIf(value); break;
        case Op::Loop:
          out_.beginLoop(in_[value].flags);
          lowerRange({value + 1, in_.endOf(value)});
          out_.end();
          break;
        case Op::Break:
          arrive(value);
          out_.breakTo(shapes_.isDivergent(in_[value].imm) ? reconvergencePoints_.back() : l_[in_[value].imm].scalar);
          break;
        default: lowerPlain(value);
      }
      if (opensConstruct(op)) value = in_.endOf(value);
    }
  }

  void lowerPlain(Value value) {
    const Op op = in_[value].op;
    if (has(op, kUnscoped)) return;
    switch (op) {
      case Op::Var: return declare(value);
      case Op::Get: return get(value);
      case Op::Set: return set(in_.arg(value, 0), in_.arg(value, 1));
      case Op::Load: return lowerLoad(l_, groups_.of(value), value);
      case Op::Store: return lowerStore(l_, groups_.of(value), value);
      case Op::Array:
      case Op::LoadArray:
      case Op::StoreArray:
      case Op::Call:
      case Op::Result: return lowerPrivate(l_, value);
      case Op::Barrier:
        // Fibers share a thread, so only other threads need the processor to order anything.
        if (MemoryOrder::decode(in_[value].imm).ordersThreads()) out_.emit(Op::Fence, Type::Void, {}, in_[value].imm);
        if (hasFibers_) out_.emit(op, Type::Void);
        return;
      default: return lowerOperation(l_, value);
    }
  }

  void declare(Value var) {
    const Type type = in_[var].type;
    if (shapes_.isZipped(var)) {
      // Its two vector forms are the zipped halves.
      l_[var] = {.vector = out_.declare(Type::Vec), .high = out_.declare(Type::Vec)};
    } else if (shapes_.hasScalarBase(var) && !shapes_[var].inVector && (type != Type::Bool || shapes_.isUniform(var))) {
      l_[var].scalar = out_.declare(type);
    } else {
      l_[var].vector = out_.declare(type == Type::Bool ? Type::Mask : Type::Vec);
      if (const auto found = defaults_.find(var); found != defaults_.end())
        out_.set(l_[var].vector, l_.vectorOf(found->second));
    }
  }

  void get(Value value) {
    const Lowering::Forms& var = l_[in_.arg(value, 0)];
    if (var.high != kNoValue) {
      const Value first = out_.get(var.vector);
      const Value second = out_.get(var.high);
      l_[value] = l_.unzip(first, second);
      // Until promotion has gathered them, the Gets of a merge are not side by side.
      l_.needsPromotion = true;
    } else if (var.scalar != kNoValue) {
      l_[value].scalar = out_.get(var.scalar);
    } else {
      l_[value].vector = out_.get(var.vector);
    }
  }

  void set(Value var, Value value) {
    const Lowering::Forms& forms = l_[var];
    if (in_[value].op == Op::Undef) return;
    if (forms.high != kNoValue) {
      out_.set(forms.vector, l_.zippedOf(value, 0));
      return out_.set(forms.high, l_.zippedOf(value, 1));
    }
    if (forms.scalar != kNoValue) return out_.set(forms.scalar, l_.scalarOf(value));
    if (const auto found = defaults_.find(var); found != defaults_.end() && found->second == value) return;
    const Value vector = l_.vectorOf(value);
    out_.set(forms.vector,
             shapes_.isDivergent(var) ? out_.alu(Op::Select, {l_.mask(), vector, out_.get(forms.vector)}) : vector);
  }

  Value declareNoLanes() {
    const Value var = out_.declare(Type::Mask);
    out_.set(var, out_.constant(Type::Mask, 0));
    return var;
  }
  void addActiveLanes(Value var) { out_.set(var, out_.alu(Op::Or, {out_.get(var), l_.mask()})); }

  // The scalar form of a Block is its label, and the vector form the variable of lanes that have arrived.
  void arrive(Value jump) {
    if (shapes_.isDivergent(in_[jump].imm)) addActiveLanes(l_[in_[jump].imm].vector);
  }

  /// Runs `range`, and adds the lanes that reach its end to `arrived`.
  void lowerUntilEmpty(Range range, Value arrived) {
    reconvergencePoints_.push_back(out_.beginBlock());
    lowerRange(range);
    addActiveLanes(arrived);
    reconvergencePoints_.pop_back();
    out_.end();
  }

  void reconverge(Value opener, Value entered, Value arrived) {
    --l_.divergence;
    l_.needsPromotion = true;
    if (!shapes_.losesLanes(opener)) return l_.setMask(entered);
    const Value remaining = out_.get(arrived);
    l_.setMask(remaining);
    if (unguardedArms_ > 0 || mayPutOffTest(in_.endOf(opener) + 1)) return;
    untested_ = 0;
    assert(!reconvergencePoints_.empty());
    out_.breakIf(out_.alu(Op::Not, {l_.any(remaining, AnyKind::Guard)}), reconvergencePoints_.back());
  }

  /// Whether control goes on from this Break, Else or End just where a test for an empty mask would send it.
  bool reconverges(Value marker) const {
    if (in_[marker].op == Op::Else) marker = in_[marker].imm;
    return (in_[marker].op == Op::Break || in_[marker].op == Op::End) && shapes_.isDivergent(in_[marker].imm);
  }

  /// Whether the test for an empty mask can be left to the next If that loses lanes, or to the next reconvergence. Only
  /// pure instructions and phis may lie between, and an If's arms are guarded or may run empty. So none of that does
  /// anything without a lane.
  bool mayPutOffTest(Value value) {
    const uint32_t limit = l_.target.costs.maxUntestedInstructions;
    for (; value < in_.size() && untested_ <= limit; ++value) {
      const Op op = in_[value].op;
      if (op == Op::If && shapes_.isDivergent(value) && shapes_.losesLanes(value)) {
        for (const Range arm : in_.armsOf(value)) untested_ += unguardedCost(arm).value_or(0);
        untested_ += kMaskInstructions;
        return untested_ <= limit;
      }
      if (isFree(op)) continue;
      if (!has(op, kPure)) return reconverges(value);
      ++untested_;
    }
    return false;
  }

  void lowerBlock(Value opener) {
    const Range body{opener + 1, in_.endOf(opener)};
    if (!shapes_.isDivergent(opener)) {
      l_[opener].scalar = out_.beginBlock();
      lowerRange(body);
      return out_.end();
    }
    const Value entered = l_.mask();
    l_[opener].vector = declareNoLanes();
    ++l_.divergence;
    lowerUntilEmpty(body, l_[opener].vector);
    reconverge(opener, entered, l_[opener].vector);
  }

  void lowerIf(Value opener) {
    const Inst& inst = in_[opener];
    const auto [then, otherwise] = in_.armsOf(opener);
    if (!shapes_.isDivergent(opener)) {
      out_.beginIf(l_.scalarOf(in_.arg(opener, 0)), inst.flags);
      lowerRange(then);
      out_.beginElse();
      lowerRange(otherwise);
      return out_.end();
    }
    const Value entered = l_.mask();
    const Value condition = l_.vectorOf(in_.arg(opener, 0));
    const Value arrived = declareNoLanes();
    ++l_.divergence;
    lowerArm(then, out_.alu(Op::And, {entered, condition}), arrived, inst.flags);
    lowerArm(otherwise, out_.alu(Op::AndNot, {entered, condition}), arrived, 0);
    reconverge(opener, entered, arrived);
  }

  void lowerArm(Range arm, Value mask, Value arrived, uint8_t flags) {
    l_.setMask(mask);
    if ((flags & kCold) != 0 || !unguardedCost(arm)) {
      out_.beginIf(l_.any(mask, AnyKind::Guard), flags);
      lowerUntilEmpty(arm, arrived);
      return out_.end();
    }
    ++unguardedArms_;
    lowerUnguarded(arm, arrived);
    --unguardedArms_;
  }

  void lowerUnguarded(Range arm, Value arrived) {
    for (Value value = arm.first; value < arm.limit; ++value) {
      out_.locate(value);
      if (in_[value].op == Op::Break) return arrive(value);
      if (in_[value].op == Op::If) {
        lowerIf(value);
        value = in_.endOf(value);
      } else {
        lowerPlain(value);
      }
    }
    addActiveLanes(arrived);
  }

  /// A store at a uniform offset takes no mask, whether that offset is proved uniform or found so at run time.
  bool mayBeScalar(const AccessGroup& stores) const {
    if (stores.root == kNoValue || shapes_.isUniform(stores.root)) return true;
    return hasBetterGuess(l_, stores) && l_.guesses().isUniform(stores.root);
  }

  /// The instructions of an arm that is short and may run with an empty mask; nothing for any other.
  std::optional<uint32_t> unguardedCost(Range arm) const {
    const TargetCosts& costs = l_.target.costs;
    uint32_t cost = 0;
    for (Value value = arm.first; value < arm.limit && cost <= costs.maxUnguardedInstructions; ++value) {
      const Inst& inst = in_[value];
      if (isFree(inst.op) || inst.op == Op::Break || inst.op == Op::Else || inst.op == Op::End) continue;
      if (inst.op == Op::If && shapes_.isDivergent(value) && (inst.flags & kCold) == 0) {
        cost += kMaskInstructions;
        continue;
      }
      const bool isMaskedStore = inst.op == Op::Store && !mayBeScalar(groups_.of(value));
      if (!isMaskedStore && !has(inst.op, kPure)) return std::nullopt;
      cost += isMaskedStore ? costs.maskedStoreInstructions : 1;
    }
    return cost <= costs.maxUnguardedInstructions ? std::optional(cost) : std::nullopt;
  }

  const Function& in_;
  const LaneAnalysis& shapes_;
  Lowering l_;
  Builder& out_ = l_.out;
  AccessGroups groups_;
  bool hasFibers_;
  /// How many are open. Control cannot jump out of one, since other lanes wait behind it.
  uint32_t unguardedArms_ = 0;
  uint32_t untested_ = 0;  ///< The instructions that may run with an empty mask, since that was last tested for.
  std::vector<Value> reconvergencePoints_;
  std::unordered_map<Value, Value> defaults_;
};

}  // namespace

LinearFunction linearise(Function function, const TargetInfo& target, bool hasFibers) {
  std::optional<LaneAnalysis> shapes(std::in_place, function, target.lanes);
  while (legalise(function, *shapes, target)) {
    function = toSsa(function);
    shapes.emplace(function, target.lanes);
  }
  return Lineariser(function, *shapes, target, hasFibers).run();
}

}  // namespace pumice::backend
