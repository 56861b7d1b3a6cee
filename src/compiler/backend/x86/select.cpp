// Instruction selection for x86: selects fold into masked operations, negations into multiply-adds, and pairs of
// bitwise operations into one. One operand of an instruction may be memory.
#include "compiler/backend/jit/selector.hpp"
#include "compiler/backend/x86/targets.hpp"
#include "compiler/ir/evaluate.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// AVX2 compares only for "equal" and "greater". With a minimum or maximum, "equal" gives "at most".
MaskPolarity::Form compareOnAvx2(const Function& linear, Value comparison) {
  const Op op = linear[comparison].op;
  const Value left = linear.arg(comparison, 0);
  const Value right = linear.arg(comparison, 1);
  if (op == Op::Ne) return {Op::Eq, left, right, true};
  if (op == Op::ULt) return {Op::ULe, right, left, true};
  if (op == Op::SLe) return {Op::SLt, right, left, true};
  return {op, left, right, false};
}

/// Whether one AVX-512 instruction does it, on 32-bit elements.
bool takesMask(Op op) {
  return op == Op::Splat ||
         (has(op, kAlu) && !has(op, kPacked) && op != Op::Select && op != Op::Not && op != Op::UMulHi &&
          op != Op::PopCount && op != Op::HalfToF && op != Op::FToHalf && op != Op::Fma);
}

class X86Selector final : public Selector {
 public:
  X86Selector(const Function& linear, const TargetInfo& target)
      : Selector(linear, target, target.jit->registers.hasMaskRegisters() ? nullptr : compareOnAvx2),
        isAvx512_(!polarity_) {}

 private:
  /// x86 takes memory as its last source, which for AndNot is the first operand.
  void useForm(MachineInst& m, const MaskPolarity::Form& form) override {
    m.op = form.op;
    m.inverted = form.inverted;
    use(m, form.a, kShare | kOrHome);
    use(m, form.b, kShare | (form.op == Op::AndNot ? kRegister : kOrHome));
  }

  void useBlended(MachineInst& m, Value chosen, Value other) override {
    use(m, chosen, kShare | kOrHome);
    use(m, other, kShare);
  }

  void useCompared(MachineInst& m, Value scalar) override { use(m, scalar, kShare | kOrHome); }

  void selectAcrossLanes(MachineInst& m, Value value) override {
    const std::span<const Value> args = in_.args(value);
    switch (m.op) {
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
      case Op::Ballot: return selectBallot(m, args[0]);
      default: break;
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

  void selectScalar(MachineInst& m, Value value) override {
    const std::span<const Value> args = in_.args(value);
    if (m.op == Op::Select) {
      selectTest(m, args[0], value);
      for (const Value arg : args.subspan(1)) use(m, arg, kShare | (isConstant(arg) ? kHome : kRegister));
      return;
    }
    if (extendsSign(value)) return use(m, args[0], kShare | kOrHome);
    // The encoder has spare registers, so any operand may be anywhere. These are the cheap choices.
    const bool swaps = has(m.op, kCommutative) || isComparison(m.op);
    for (size_t i = 0; i < args.size(); ++i) {
      use(m, args[i], (isConstant(args[i]) ? kHome : kOrHome) | (i == 0 || swaps ? kShare : kRegister));
    }
  }

  void selectMask(MachineInst& m, Value value) override {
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

  void selectBlend(MachineInst& m, Value value) {
    const std::span<const Value> args = in_.args(value);
    if (polarity_) return selectBlendByVector(m, value);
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

  void selectVector(MachineInst& m, Value value) override {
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

  bool isAvx512_;
};

}  // namespace

MachineFunction selectX86(const Function& linear, const TargetInfo& target) {
  return X86Selector(linear, target).run();
}

}  // namespace pumice::backend
