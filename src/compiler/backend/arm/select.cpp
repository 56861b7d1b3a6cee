// Instruction selection for AArch64. No arithmetic takes memory, so operands are registers or immediates. The exception
// is a vector with one constant word in every lane, which the encoder keeps in a single register, or in a lane of one.
#include <sys/auxv.h>

#include <algorithm>

#include "compiler/backend/arm/float_facts.hpp"
#include "compiler/backend/arm/forms.hpp"
#include "compiler/backend/arm/targets.hpp"
#include "compiler/backend/jit/selector.hpp"
#include "compiler/backend/linear.hpp"
#include "compiler/ir/alu.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// There is no "not equal", but there is "has a bit in common", which a Form calls Ne.
MaskPolarity::Form compareOnNeon(const Function& linear, Value comparison) {
  const Op op = linear[comparison].op;
  const Value left = linear.arg(comparison, 0);
  const Value right = linear.arg(comparison, 1);
  const bool isWithZero = linear[right].op == Op::Const && linear[right].imm == 0;
  if ((op == Op::Eq || op == Op::Ne) && isWithZero && linear[left].op == Op::And)
    return {Op::Ne, linear.arg(left, 0), linear.arg(left, 1), op == Op::Eq};
  if (op == Op::FNe) return {Op::FEq, left, right, true};
  if (op != Op::Ne) return {op, left, right, false};
  return isWithZero ? MaskPolarity::Form{Op::Ne, left, left, false} : MaskPolarity::Form{Op::Eq, left, right, true};
}

class NeonSelector final : public Selector {
 public:
  NeonSelector(const Function& linear, const TargetInfo& target)
      : Selector(linear, target, compareOnNeon), floats_(linear) {}

 private:
  static void choose(MachineInst& m, NeonVariant variant) { m.variant = static_cast<uint8_t>(variant); }

  void useVector(MachineInst& m, Value value, uint32_t how = kShare) const {
    use(m, value, is(value, 0) ? kHome : how | (isUnscopedSplat(in_[value].op) ? kOrHome : kRegister));
  }

  /// The result starts as a copy of `sum`, so it may share with nothing else.
  void accumulate(MachineInst& m, std::initializer_list<Value> terms, Value sum) const {
    for (const Value term : terms) useVector(m, term, kRegister);
    // One load fills both registers, where a copy takes two instructions.
    use(m, sum, isConstant(sum) || in_[sum].op == Op::Pattern ? kHome : kShare | kOrHome);
    m.accumulates = true;
  }

  void useScalar(MachineInst& m, Value value, bool isImmediate) const {
    const Op op = in_[value].op;
    const bool hasOwnRegister = op == Op::Constants || op == Op::Work || op == Op::Frame;
    use(m, value, isImmediate || hasOwnRegister ? kHome : kShare);
  }
  bool isSmall(Value value) const { return isConstant(value) && isArithmeticImmediate(signedValue(in_[value])); }

  void useCompared(MachineInst& m, Value scalar) override { useScalar(m, scalar, m.count == 1 && isSmall(scalar)); }

  void useForm(MachineInst& m, const MaskPolarity::Form& form) override {
    m.op = form.op;
    m.inverted = form.inverted;
    if (form.op == Op::Ne) choose(m, NeonVariant::TestBits);
    useVector(m, form.a);
    useVector(m, form.b);
  }

  void useBlended(MachineInst& m, Value chosen, Value other) override {
    useVector(m, chosen);
    useVector(m, other);
  }

  void selectScalar(MachineInst& m, Value value) override {
    const std::span<const Value> args = in_.args(value);
    if (m.op == Op::Select) {
      selectTest(m, args[0], value);
      for (const Value arg : args.subspan(1)) useScalar(m, arg, is(arg, 0));
      return;
    }
    if (isComparison(m.op)) {
      for (const Value arg : args) useCompared(m, arg);
      return;
    }
    useScalar(m, args[0], false);
    if (args.size() == 1 || extendsSign(value)) return;
    const bool isLogic = m.op == Op::And || m.op == Op::Or || m.op == Op::Xor;
    const bool fits = isLogic                              ? isLogicalImmediate(in_[args[1]].imm, m.type)
                      : m.op == Op::Add || m.op == Op::Sub ? isSmall(args[1])
                                                           : has(m.op, kShift) || is(args[1], 0);
    useScalar(m, args[1], isConstant(args[1]) && fits);
  }

  void selectMask(MachineInst& m, Value value) override {
    for (const Value arg : in_.args(value)) useVector(m, arg);
  }

  void selectAcrossLanes(MachineInst& m, Value value) override {
    const std::span<const Value> args = in_.args(value);
    switch (m.op) {
      case Op::Extract:
        use(m, args[0], isConstant(args[1]) ? kRegister : kHome);
        return use(m, args[1], isConstant(args[1]) ? kHome : kShare);
      case Op::Splat: return use(m, args[0], kRegister);
      case Op::LaneBit: return use(m, args[0], isConstant(args[0]) ? kHome : kRegister);
      case Op::Ballot: return useEither(m, args[0], kRegister);
      case Op::Double:
      case Op::Zip:
      case Op::Unzip:
        if (m.op == Op::Double && static_cast<Op>(m.imm) == Op::Fma) return accumulate(m, {args[0], args[1]}, args[2]);
        if (m.op == Op::Unzip && selectStructure(m, value)) return;
        for (const Value arg : args) useVector(m, arg);
        return;
      default:
        // Each half of a shuffle's result may come from either half of a source.
        for (const Value arg : args) use(m, arg, kRegister);
    }
  }

  /// Whether the load gives the same if it is made where `user` stands.
  bool maySink(Value load, Value user) const {
    constexpr Value kReach = 64;
    if (user - load > kReach) return false;
    return std::none_of(&in_[load], &in_[user], [](const Inst& inst) { return has(inst.op, kEffect | kControl); });
  }

  /// Lowering transposes structures with one level of Unzip over two loads, or with two levels over four.
  bool selectStructure(MachineInst& m, Value unzip) {
    std::vector<Value> loads(in_.args(unzip).begin(), in_.args(unzip).end());
    auto word = static_cast<uint32_t>(m.imm);
    const Value left = loads[0];
    const Value right = loads[1];
    if (in_[left].op == Op::Unzip && in_[right].op == Op::Unzip && in_[left].imm == in_[right].imm) {
      loads = {in_.arg(left, 0), in_.arg(left, 1), in_.arg(right, 0), in_.arg(right, 1)};
      word = 2 * word + in_[left].imm;
    }
    if (in_[loads[0]].op != Op::LoadVector) return false;
    LinearAccess expected = LinearAccess::decode(in_[loads[0]].imm);
    const uint32_t words = expected.lanes / 16;
    if (expected.lanes % 16 != 0 || std::bit_ceil(words) != loads.size() || word >= words) return false;
    for (const Value load : loads) {
      const bool isNext = in_[load].op == Op::LoadVector && in_[load].imm == expected.encode() &&
                          std::ranges::equal(in_.args(load), in_.args(loads[0]));
      if (!isNext || !maySink(load, unzip)) return false;
      expected.displacement += static_cast<int32_t>(expected.lanes / loads.size());
    }
    m.op = Op::LoadVector;
    m.imm = std::bit_cast<uint64_t>(StructureWord{loads[0], word});
    choose(m, NeonVariant::Structure);
    selectAccess(m, in_.args(loads[0]));
    return true;
  }

  /// Whether `inner` is that opcode, and only `user` wants it.
  bool absorbs(Value user, Value inner, Op op) const {
    const auto wants = [&](Value arg) { return arg == inner; };
    return in_[inner].op == op && uses_[inner] == 0 && std::ranges::count_if(in_.args(user), wants) == 1 &&
           isBeside(inner, user);
  }
  /// Whether it is that opcode with a constant on the right.
  bool matches(Value value, Op op, uint32_t constant) const {
    return in_[value].op == op && is(in_.arg(value, 1), constant);
  }

  /// The bits that may be set in it, as far as a few instructions show.
  uint32_t possibleBits(Value value, uint32_t depth = 4) const {
    const Inst& inst = in_[value];
    if (inst.op == Op::Const) return inst.imm;
    if (depth == 0) return UINT32_MAX;
    const auto of = [&](uint32_t index) { return possibleBits(in_.arg(value, index), depth - 1); };
    switch (inst.op) {
      case Op::And: return of(0) & of(1);
      case Op::Or: return of(0) | of(1);
      case Op::Shl: return isConstant(in_.arg(value, 1)) ? of(0) << of(1) % 32 : UINT32_MAX;
      case Op::LShr: return isConstant(in_.arg(value, 1)) ? of(0) >> of(1) % 32 : UINT32_MAX;
      case Op::PickBytes: return alu::pickBytes(of(0), inst.imm);
      case Op::Shl16: return alu::Semantics<Op::Shl16>::apply(of(0), 0u, 0u, inst.imm);
      default: return UINT32_MAX;
    }
  }

  /// Of `low | high`, where `high` is a shift or a mask that leaves room for `low`.
  bool selectJoin(MachineInst& m, Value value, Value low, Value high) {
    const bool areLow = matches(low, Op::And, 0xffff) && matches(high, Op::Shl, 16);
    if (areLow || (matches(low, Op::LShr, 16) && matches(high, Op::And, 0xffff0000))) {
      choose(m, areLow ? NeonVariant::LowHalves : NeonVariant::HighHalves);
      useVector(m, in_.arg(low, 0));
      useVector(m, in_.arg(high, 0));
      return true;
    }
    if (!absorbs(value, high, Op::Shl) || !isConstant(in_.arg(high, 1))) return false;
    const uint32_t count = in_[in_.arg(high, 1)].imm % 32;
    if (possibleBits(low) >> count != 0) return false;
    choose(m, NeonVariant::ShiftInsert);
    m.imm = count;
    const bool masksLow = matches(low, Op::And, (1u << count) - 1) && absorbs(value, low, Op::And);
    accumulate(m, {in_.arg(high, 0)}, masksLow ? in_.arg(low, 0) : low);
    return true;
  }

  /// The word whose even or odd bytes `halves` holds, extended to 16 bits as the front end does it; or kNoValue.
  Value wordOfBytes(Value halves, bool odd, bool isSigned) const {
    if (isSigned) {
      if (!matches(halves, Op::Sub16, 0x00800080) || !matches(in_.arg(halves, 0), Op::Xor, 0x00800080)) return kNoValue;
      halves = in_.arg(in_.arg(halves, 0), 0);
    }
    if (!matches(halves, Op::And, 0x00ff00ff)) return kNoValue;
    const Value word = in_.arg(halves, 0);
    return !odd ? word : matches(word, Op::LShr, 8) ? in_.arg(word, 0) : kNoValue;
  }

  /// Makes one dot product of `sum`, if that adds those of two words' even and odd bytes.
  bool selectDotOfBytes(MachineInst& m, Value sum, Value addend) {
    if (!armFeatures().dotProducts || in_[sum].op != Op::Add) return false;
    for (uint32_t choice = 0; choice < 4; ++choice) {
      const bool isSigned = choice >= 2;
      const Value even = in_.arg(sum, choice % 2);
      const Value odd = in_.arg(sum, 1 - choice % 2);
      if (in_[even].op != Op::Dot16 || in_[odd].op != Op::Dot16) return false;
      const auto wordsOf = [&](Value dot) {
        return std::minmax(
            {wordOfBytes(in_.arg(dot, 0), dot == odd, isSigned), wordOfBytes(in_.arg(dot, 1), dot == odd, isSigned)});
      };
      const auto [a, b] = wordsOf(even);
      if (b == kNoValue || even == odd || wordsOf(odd) != wordsOf(even)) continue;
      choose(m, isSigned ? NeonVariant::SignedDot : NeonVariant::UnsignedDot);
      if (addend != kNoValue) {
        accumulate(m, {a, b}, addend);
      } else {
        for (const Value word : {a, b}) useVector(m, word, kRegister);
      }
      return true;
    }
    return false;
  }

  /// Of `term + addend`.
  bool selectSum(MachineInst& m, Value value, Value term, Value addend) {
    if (uses_[term] == 0 && selectDotOfBytes(m, term, addend)) return true;
    if (absorbs(value, term, Op::Mul)) {
      choose(m, NeonVariant::MultiplyAdd);
      accumulate(m, {in_.arg(term, 0), in_.arg(term, 1)}, addend);
      return true;
    }
    if (absorbs(value, term, Op::Dot16) && absorbs(value, addend, Op::Dot16)) {
      m.op = Op::Dot16;
      choose(m, NeonVariant::SumOfDots);
      for (const Value dot : {term, addend}) {
        for (const Value arg : in_.args(dot)) use(m, arg, kShare);
      }
      return true;
    }
    // Where the addend lives on, it would have to be copied first.
    if (!absorbs(value, term, Op::LShr) || !isConstant(in_.arg(term, 1)) || uses_[addend] != 0) return false;
    m.imm = in_[in_.arg(term, 1)].imm % 32;
    if (m.imm == 0) return false;
    choose(m, NeonVariant::ShiftAdd);
    accumulate(m, {in_.arg(term, 0)}, addend);
    return true;
  }

  /// Whether it spreads one lane over each half of a vector, as interpolation does with its triangle's attributes.
  bool spreadsLane(Value value) const {
    if (in_[value].op != Op::Permute) return false;
    const Pattern& indices = in_.patterns[in_[value].imm];
    for (uint32_t lane = 0; lane < target_.lanes; ++lane) {
      if (indices[lane] != (lane & 4) + indices[0] % 4) return false;
    }
    return true;
  }

  /// Of FMul or Fma.
  void selectProduct(MachineInst& m, std::span<const Value> args) {
    std::array factors{args[0], args[1]};
    for (Value& factor : factors) {
      if (m.op != Op::Fma || in_[factor].op != Op::FNeg) continue;
      m.negatesProduct = !m.negatesProduct;
      factor = in_.arg(factor, 0);
    }
    if (spreadsLane(factors[0])) std::swap(factors[0], factors[1]);
    if (spreadsLane(factors[1]) && !isUnscopedSplat(in_[in_.arg(factors[1], 0)].op)) {
      choose(m, NeonVariant::ByLane);
      m.imm = in_.patterns[in_[factors[1]].imm][0];
      factors[1] = in_.arg(factors[1], 0);
    }
    if (m.op == Op::Fma) return accumulate(m, {factors[0], factors[1]}, args[2]);
    for (const Value factor : factors) useVector(m, factor);
  }

  /// Gives whether it has chosen the operands too.
  bool selectVariant(MachineInst& m, Value value) {
    const std::span<const Value> args = in_.args(value);
    switch (m.op) {
      case Op::Add:
        return selectDotOfBytes(m, value, kNoValue) || selectSum(m, value, args[0], args[1]) ||
               selectSum(m, value, args[1], args[0]);
      case Op::Or: return selectJoin(m, value, args[0], args[1]) || selectJoin(m, value, args[1], args[0]);
      case Op::And:
        if (!is(args[1], INT32_MAX)) return selectField(m, value);
        choose(m, NeonVariant::Absolute);
        useVector(m, args[0]);
        return true;
      case Op::HalfToF:
        m.roundsToHalf = in_[args[0]].op == Op::FToHalf;
        m.takesHighHalf = matches(args[0], Op::LShr, 16);
        useVector(m, m.roundsToHalf || m.takesHighHalf ? in_.arg(args[0], 0) : args[0]);
        return true;
      case Op::FToS:
      case Op::FRoundToS:
        if (floats_.fitsInteger(args[0])) choose(m, NeonVariant::CannotSaturate);
        return false;
      case Op::MulQ15:
        // Only -32768 squared saturates.
        if ((possibleBits(args[0]) & possibleBits(args[1]) & 0x80008000) == 0) choose(m, NeonVariant::CannotSaturate);
        return false;
      case Op::FMin:
      case Op::FMax:
        if (!floats_.needsFlush(value)) choose(m, NeonVariant::Unflushed);
        if (floats_.isOfNumbers(value)) choose(m, NeonVariant::OfNumbers);
        return false;
      default: return false;
    }
  }

  void selectVector(MachineInst& m, Value value) override {
    const std::span<const Value> args = in_.args(value);
    if (m.op == Op::Select) return selectBlendByVector(m, value);
    if (m.op == Op::Fma || m.op == Op::FMul) return selectProduct(m, args);
    if (selectVariant(m, value)) return;
    useVector(m, args[0]);
    if (args.size() == 1) return;
    has(m.op, kShift) && isConstant(args[1]) ? use(m, args[1], kHome) : useVector(m, args[1]);
  }

  FloatFacts floats_;
};

}  // namespace

ArmFeatures armFeatures() {
#if defined(__aarch64__)
  const unsigned long bits = getauxval(AT_HWCAP);
  return {.atomics = (bits & HWCAP_ATOMICS) != 0, .dotProducts = (bits & HWCAP_ASIMDDP) != 0};
#else
  return {};
#endif
}

MachineFunction selectNeon(const Function& linear, const TargetInfo& target) {
  return NeonSelector(linear, target).run();
}

}  // namespace pumice::backend
