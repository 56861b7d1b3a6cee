// Instruction selection for x86. It runs backwards, so that a value is dropped once its users have absorbed it:
// comparisons fold into branches, selects into masked operations and negations into multiply-adds.
#include <algorithm>
#include <cassert>
#include <optional>

#include "compiler/backend/linear.hpp"
#include "compiler/backend/x86/mask_polarity.hpp"
#include "compiler/backend/x86/targets.hpp"
#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/reorder.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

bool isComparison(Op op) { return info(op).result == ResultRule::Bool; }

/// Whether one AVX-512 instruction does it, on 32-bit elements.
bool takesMask(Op op) {
  return op == Op::Splat ||
         (has(op, kAlu) && !has(op, kPacked) && op != Op::Select && op != Op::Not && op != Op::UMulHi &&
          op != Op::PopCount && op != Op::HalfToF && op != Op::FToHalf && op != Op::Fma);
}

class Selector {
 public:
  Selector(const Function& function, const TargetInfo& target)
      : in_(function),
        target_(target),
        isAvx512_(target.jit->registers.hasMaskRegisters()),
        uses_(countUses(function)),
        phiOf_(function.size(), kNoValue) {
    if (!isAvx512_) polarity_.emplace(function);
  }

  MachineFunction run() {
    for (Value value = 0; value < in_.size(); ++value) {
      if (in_[value].op == Op::Get) phiOf_[in_.arg(value, 0)] = value;
    }
    out_.reserve(in_.size());
    for (Value value = in_.size(); value-- > 0;) {
      const Inst& inst = in_[value];
      if (has(inst.op, kUnscoped) || inst.op == Op::Var) continue;
      if (inst.op == Op::Set && in_[in_.arg(value, 1)].op == Op::Undef) continue;
      for (const Value arg : in_.args(value)) --uses_[arg];
      if (uses_[value] != 0 || !has(inst.op, kPure | kReads) || inst.op == Op::Get) add(value);
    }
    std::reverse(out_.begin(), out_.end());
    linkControl();
    return {&in_, std::move(out_)};
  }

 private:
  void add(Value value) {
    const Inst& inst = in_[value];
    MachineInst& m =
        out_.emplace_back(MachineInst{.op = inst.op, .type = inst.type, .flags = inst.flags, .imm = inst.imm});
    if (inst.type != Type::Void) m.result.value = value;
    if (has(inst.op, kControl)) {
      // For now, which instruction of the source it is.
      m.live = value;
    }
    select(m, value);
    for (uint32_t i = 0; i < m.count; ++i) ++uses_[m.args[i].value];
    if (inst.op == Op::End && in_[inst.imm].op == Op::If && in_[inst.imm].imm == value)
      out_.push_back({.op = Op::Else});
  }

  void linkControl() {
    std::vector<uint32_t> positionOf(in_.size());
    std::vector<uint32_t> markers;
    for (uint32_t position = 0; position < out_.size(); ++position) {
      MachineInst& m = out_[position];
      if (m.op == Op::Break || m.op == Op::End) m.imm = positionOf[m.imm];
      if (m.op == Op::Else || m.op == Op::End) {
        out_[markers.back()].imm = position;
        markers.pop_back();
      }
      if (opensConstruct(m.op)) positionOf[m.live] = position;
      if (opensConstruct(m.op) || m.op == Op::Else) markers.push_back(position);
    }
  }

  // How an operand is used.
  static constexpr uint32_t kRegister = 0, kOrHome = 1, kHome = 2, kShare = 4;

  static void use(MachineInst& m, Value value, uint32_t how) {
    assert(m.count < MachineInst::kMaxArgs);
    const uint32_t bit = 1u << m.count;
    m.args[m.count++].value = value;
    if ((how & kOrHome) != 0) m.mayBeHome |= bit;
    if ((how & kHome) != 0) m.mustBeHome |= bit;
    if ((how & kShare) != 0) m.mayShare |= bit;
  }

  /// Uses a mask, or whatever holds its opposite.
  void useEither(MachineInst& m, Value mask, uint32_t how) const {
    const MaskPolarity::Held held = polarity_ ? polarity_->held(mask) : MaskPolarity::Held{mask, false};
    m.invertsMask = held.inverted;
    use(m, held.value, how);
  }

  /// x86 takes memory as its last source, which for AndNot is the first operand.
  static void useForm(MachineInst& m, const MaskPolarity::Form& form) {
    m.op = form.op;
    m.inverted = form.inverted;
    use(m, form.a, kShare | kOrHome);
    use(m, form.b, kShare | (form.op == Op::AndNot ? kRegister : kOrHome));
  }

  bool isConstant(Value value) const { return in_[value].op == Op::Const; }
  bool is(Value value, uint64_t bits) const { return isConstant(value) && in_[value].imm == bits; }
  /// Whether `user` may do the work of `value` without moving it far.
  bool isBeside(Value value, Value user) const {
    constexpr Value kReach = 8;
    if (user - value > kReach) return false;
    for (Value between = value; between < user; ++between) {
      if (has(in_[between].op, kControl) || in_[between].op == Op::Barrier) return false;
    }
    return true;
  }

  void select(MachineInst& m, Value value) {
    const std::span<const Value> args = in_.args(value);
    if (has(m.op, kAlu)) {
      m.type = in_[args[typedOperand(m.op)]].type;
      if (polarity_ && polarity_->hasForm(value)) return useForm(m, polarity_->formOf(value));
      if (m.type == Type::Vec) return selectVector(m, value);
      return m.type == Type::Mask ? selectMask(m, value) : selectScalar(m, value);
    }
    switch (m.op) {
      case Op::If: return selectTest(m, args[0], value);
      case Op::Get: return;
      case Op::Set: m.result.value = phiOf_[args[0]]; return use(m, args[1], kRegister);
      case Op::Extract: {
        const bool isFirst = is(args[1], 0);
        use(m, args[0], isFirst ? kOrHome : kHome);
        return use(m, args[1], isConstant(args[1]) ? kHome : kShare);
      }
      case Op::Splat:
      case Op::LaneBit: return use(m, args[0], kOrHome);
      case Op::Shuffle: use(m, args[0], kOrHome | kShare); return use(m, args[1], kShare);
      case Op::Shuffle2:
        use(m, args[0], isAvx512_ ? kShare : kRegister);
        use(m, args[1], kOrHome);
        return use(m, args[2], isAvx512_ ? kShare : kRegister);
      case Op::Permute:
        use(m, args[0], kShare);
        if (args[1] != args[0]) use(m, args[1], kOrHome);
        return;
      case Op::Zip:
      case Op::Unzip: use(m, args[0], kShare); return use(m, args[1], kOrHome | kShare);
      case Op::Double:
        for (size_t i = 0; i < args.size(); ++i)
          use(m, args[i], kShare | (args.size() == 3 || i == 1 ? kOrHome : kRegister));
        return;
      case Op::Call:
        for (const Value arg : args) use(m, arg, kOrHome);
        return;
      case Op::Any: return useEither(m, args[0], kRegister);
      case Op::Ballot: return selectBallot(m, args[0]);
      default:
        if (has(m.op, kLinear) || m.op == Op::Prefetch) selectAccess(m, args);
    }
  }

  /// Where masks are vectors, a ballot reads sign bits, so a comparison with zero needs no instruction.
  void selectBallot(MachineInst& m, Value mask) {
    const Op op = in_[mask].op;
    const bool isNegative = op == Op::SLt && is(in_.arg(mask, 1), 0);
    const bool isNotNegative = op == Op::SLe && is(in_.arg(mask, 0), 0);
    if (isAvx512_ || !(isNegative || isNotNegative)) return useEither(m, mask, kRegister);
    m.invertsMask = isNotNegative;
    use(m, in_.arg(mask, isNegative ? 0 : 1), kRegister);
  }

  void selectAccess(MachineInst& m, std::span<const Value> args) {
    const bool isByLane = in_[args[1]].type == Type::Vec;
    const bool isHardwareScatter =
        isByLane && m.op == Op::Scatter && target_.scatterTakesMask(LinearAccess::decode(m.imm).bytes);
    const uint32_t share = m.op == Op::LoadScalar ? kShare : kRegister;
    use(m, args[0], in_[args[0]].op == Op::Frame || in_[args[0]].type == Type::Vec ? kHome : share);
    const bool isNear = isConstant(args[1]) && in_[args[1]].imm < 1u << 30;
    use(m, args[1], !isHardwareScatter && (isByLane || isNear) ? kHome : share);
    for (size_t i = 2; i < args.size(); ++i) {
      if (in_[args[i]].type == Type::Mask) {
        useEither(m, args[i], is(args[i], 1) ? kHome : kRegister);
      } else {
        use(m, args[i], kRegister);
      }
    }
    if (m.op == Op::StoreScalar || m.op == Op::FetchAdd || m.op == Op::CompareSwap) m.type = in_[args[2]].type;
  }

  void selectTest(MachineInst& m, Value condition, Value user) {
    for (; in_[condition].op == Op::Not; condition = in_.arg(condition, 0)) m.inverted = !m.inverted;
    const Op op = in_[condition].op;
    const std::span<const Value> args = in_.args(condition);
    const auto isUnscoped = [&](Value arg) { return has(in_[arg].op, kUnscoped); };
    const bool isCheap = isBeside(condition, user) || std::all_of(args.begin(), args.end(), isUnscoped);
    if (!isCheap || (op != Op::Any && !isComparison(op))) return use(m, condition, kShare);
    m.test = op;
    if (op == Op::Any) return useEither(m, args[0], kShare);
    for (const Value arg : args) use(m, arg, kShare | kOrHome);
  }

  void selectScalar(MachineInst& m, Value value) {
    const std::span<const Value> args = in_.args(value);
    if (m.op == Op::Select) {
      selectTest(m, args[0], value);
      for (const Value arg : args.subspan(1)) use(m, arg, kShare | (isConstant(arg) ? kHome : kRegister));
      return;
    }
    const bool extendsSign = m.op == Op::Pack64 && in_[args[1]].op == Op::AShr && in_.arg(args[1], 0) == args[0] &&
                             is(in_.arg(args[1], 1), 31);
    if (extendsSign) return use(m, args[0], kShare | kOrHome);
    // The encoder has spare registers, so any operand may be anywhere. These are the cheap choices.
    const bool swaps = has(m.op, kCommutative) || isComparison(m.op);
    for (size_t i = 0; i < args.size(); ++i) {
      use(m, args[i], (isConstant(args[i]) ? kHome : kOrHome) | (i == 0 || swaps ? kShare : kRegister));
    }
  }

  void selectMask(MachineInst& m, Value value) {
    const std::span<const Value> args = in_.args(value);
    if (m.op == Op::And && isAvx512_) {
      for (uint32_t i = 0; i < 2; ++i) {
        if (!isComparison(in_[args[i]].op) || !absorb(m, args[i], value)) continue;
        m.masking = Masking::Zero;
        return use(m, args[1 - i], kShare);
      }
    }
    for (const Value arg : args) use(m, arg, kShare);
  }

  /// Makes `m` the vector operation `operand`, if `user` alone wants that.
  bool absorb(MachineInst& m, Value operand, Value user) {
    const Inst& inst = in_[operand];
    if (uses_[operand] != 0 || !isBeside(operand, user)) return false;
    m.op = inst.op;
    m.imm = inst.imm;
    select(m, operand);
    return true;
  }

  /// Where the mask is a vector, a choice of zero or of all ones is plain logic.
  void selectBlendByVector(MachineInst& m, Value value, MaskPolarity::Held mask) {
    const Value chosen = in_.arg(value, mask.inverted ? 2 : 1);
    const Value other = in_.arg(value, mask.inverted ? 1 : 2);
    if (is(other, 0)) return useForm(m, {Op::And, mask.value, chosen, false});
    if (is(chosen, 0)) return useForm(m, {Op::AndNot, other, mask.value, false});
    if (is(chosen, UINT32_MAX)) return useForm(m, {Op::Or, mask.value, other, false});
    use(m, mask.value, kShare);
    use(m, chosen, kShare | kOrHome);
    use(m, other, kShare);
  }

  void selectBlend(MachineInst& m, Value value) {
    const std::span<const Value> args = in_.args(value);
    if (polarity_) return selectBlendByVector(m, value, polarity_->held(args[0]));
    const bool zeroes = is(args[2], 0);
    const Inst& chosen = in_[args[1]];
    const bool addsToOther = chosen.op == Op::Fma && in_.arg(args[1], 2) == args[2];
    if ((takesMask(chosen.op) || addsToOther) && absorb(m, args[1], value)) {
      m.masking = zeroes && !addsToOther ? Masking::Zero : Masking::Merge;
      use(m, args[0], kRegister);
      if (m.masking == Masking::Zero) return;
      // The result starts as a copy of the merged value, so it may share with nothing else.
      m.mayShare = 0;
      for (uint32_t i = 0; i < m.count; ++i) m.mayShare |= m.args[i].value == args[2] ? 1u << i : 0;
      m.mayBeHome &= ~m.mayShare;
      return use(m, args[2], kShare);
    }
    use(m, args[0], kShare);
    use(m, args[1], kShare | kOrHome);
    use(m, args[2], zeroes ? kHome : kShare);
  }

  /// Joins two bitwise operations into one.
  bool selectTernary(MachineInst& m, Value value) {
    const auto isLogic = [](Op op) { return op == Op::And || op == Op::Or || op == Op::Xor || op == Op::AndNot; };
    if (!isLogic(m.op) || !isAvx512_) return false;
    for (uint32_t side = 0; side < 2; ++side) {
      const Value inner = in_.arg(value, side);
      if (!isLogic(in_[inner].op) || uses_[inner] != 0 || inner == in_.arg(value, 1 - side) || !isBeside(inner, value))
        continue;
      // 0xf0, 0xcc and 0xaa are the truth tables of the three operands, so `(a & b) | c` has 0xc0 | 0xaa.
      std::array<uint64_t, 2> tables{};
      tables[side] = evaluate(in_[inner].op, Type::I32, 0xf0, 0xcc, 0, 0);
      tables[1 - side] = 0xaa;
      m.imm = evaluate(m.op, Type::I32, tables[0], tables[1], 0, 0);
      m.isTernary = true;
      for (const Value arg : {in_.arg(inner, 0), in_.arg(inner, 1), in_.arg(value, 1 - side)})
        use(m, arg, kShare | kOrHome);
      return true;
    }
    return false;
  }

  /// Makes one PickBytes of `x >> 8 & 0xff` and the like.
  bool selectField(MachineInst& m, Value value) {
    if (m.op != Op::And) return false;
    const Value shifted = in_.arg(value, 0);
    if (in_[shifted].op != Op::LShr || uses_[shifted] != 0 || !isBeside(shifted, value)) return false;
    const Value count = in_.arg(shifted, 1);
    const Value mask = in_.arg(value, 1);
    if (!(is(count, 8) || is(count, 16)) || !(is(mask, 0xff) || is(mask, 0xffff) || is(mask, 0xff00ff))) return false;
    // The bytes' own numbers move as the bytes would, and 0x80 marks what is cleared: that example gives 0x80808001.
    const auto kept = static_cast<uint32_t>(in_[mask].imm & UINT32_MAX >> in_[count].imm);
    m.op = Op::PickBytes;
    m.imm = (0x03020100 >> in_[count].imm & kept) | (0x80808080 & ~kept);
    use(m, in_.arg(shifted, 0), kShare);
    return true;
  }

  /// Makes one blend of `x & 0xffff | y << 16`, and of `x >> 16 | y & 0xffff0000`.
  bool selectJoin(MachineInst& m, Value value) {
    if (m.op != Op::Or || isAvx512_) return false;
    const auto has = [&](Value half, Op op, uint32_t operand) {
      return in_[half].op == op && is(in_.arg(half, 1), operand);
    };
    for (uint32_t side = 0; side < 2; ++side) {
      const Value low = in_.arg(value, side);
      const Value high = in_.arg(value, 1 - side);
      const bool masksLow = has(low, Op::And, 0xffff) && uses_[low] == 0 && has(high, Op::Shl, 16);
      const bool masksHigh = has(high, Op::And, 0xffff0000) && uses_[high] == 0 && has(low, Op::LShr, 16);
      if (!masksLow && !masksHigh) continue;
      m.joinsHalves = true;
      use(m, masksLow ? in_.arg(low, 0) : low, kShare | kOrHome);
      use(m, masksHigh ? in_.arg(high, 0) : high, kShare | kOrHome);
      return true;
    }
    return false;
  }

  void selectVector(MachineInst& m, Value value) {
    const std::span<const Value> args = in_.args(value);
    if (m.op == Op::Select) return selectBlend(m, value);
    if (m.result.value == value && (selectField(m, value) || selectJoin(m, value) || selectTernary(m, value))) return;
    if (m.op == Op::HalfToF && in_[args[0]].op == Op::FToHalf) {
      m.roundsToHalf = true;
      return use(m, in_.arg(args[0], 0), kShare);
    }
    if (m.op == Op::HalfToF && !isAvx512_ && in_[args[0]].op == Op::LShr && is(in_.arg(args[0], 1), 16)) {
      m.takesHighHalf = true;
      return use(m, in_.arg(args[0], 0), kShare);
    }
    if (m.op == Op::Fma) {
      for (uint32_t i = 0; i < 3; ++i) {
        const bool negated = in_[args[i]].op == Op::FNeg;
        (i < 2 ? m.negatesProduct : m.negatesAddend) ^= negated;
        use(m, negated ? in_.arg(args[i], 0) : args[i], kShare | kOrHome);
      }
      return;
    }
    // x86 takes memory as its last source, which for AndNot is the first operand.
    const bool takesSeveral = m.op == Op::UMulHi || m.op == Op::UToF || m.op == Op::FNeg || m.op == Op::Not ||
                              m.op == Op::PickBytes || m.op == Op::Shl16 || m.op == Op::LShr16 || m.op == Op::HalfToF ||
                              m.op == Op::FToHalf || m.op == Op::PopCount || m.op == Op::BitReverse;
    const size_t last = m.op == Op::AndNot ? 0 : args.size() - 1;
    const bool swaps = has(m.op, kCommutative) || isComparison(m.op);
    for (size_t i = 0; i < args.size(); ++i) {
      const bool isImmediate = has(m.op, kShift) && i == 1 && isConstant(args[i]);
      use(m, args[i], isImmediate ? kHome : kShare | (!takesSeveral && (i == last || swaps) ? kOrHome : kRegister));
    }
  }

  const Function& in_;
  const TargetInfo& target_;
  bool isAvx512_;
  std::vector<uint32_t> uses_;
  std::vector<Value> phiOf_;
  std::optional<MaskPolarity> polarity_;  ///< Where masks are vectors.
  std::vector<MachineInst> out_;
};

}  // namespace

MachineFunction selectX86(const Function& linear, const TargetInfo& target) { return Selector(linear, target).run(); }

}  // namespace pumice::backend
