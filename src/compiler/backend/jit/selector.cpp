#include "compiler/backend/jit/selector.hpp"

#include <algorithm>
#include <cassert>

#include "compiler/backend/linear.hpp"
#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/reorder.hpp"

namespace pumice::backend {

using namespace ir;

Selector::Selector(const Function& linear, const TargetInfo& target, MaskPolarity::Compare compare)
    : in_(linear), target_(target), uses_(countUses(linear)), phiOf_(linear.size(), kNoValue) {
  if (compare != nullptr) polarity_.emplace(linear, compare);
}

MachineFunction Selector::run() {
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

void Selector::add(Value value) {
  const Inst& inst = in_[value];
  MachineInst& m =
      out_.emplace_back(MachineInst{.op = inst.op, .type = inst.type, .flags = inst.flags, .imm = inst.imm});
  if (inst.type != Type::Void) m.result.value = value;
  if (has(inst.op, kControl)) {
    // Until linkControl has read it, this says which instruction of the source it is.
    m.live = value;
  }
  select(m, value);
  for (uint32_t i = 0; i < m.count; ++i) ++uses_[m.args[i].value];
  if (inst.op == Op::End && in_[inst.imm].op == Op::If && in_[inst.imm].imm == value) out_.push_back({.op = Op::Else});
}

void Selector::linkControl() {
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

void Selector::use(MachineInst& m, Value value, uint32_t how) {
  assert(m.count < MachineInst::kMaxArgs);
  const uint32_t bit = 1u << m.count;
  m.args[m.count++].value = value;
  if ((how & kOrHome) != 0) m.mayBeHome |= bit;
  if ((how & kHome) != 0) m.mustBeHome |= bit;
  if ((how & kShare) != 0) m.mayShare |= bit;
}

void Selector::useEither(MachineInst& m, Value mask, uint32_t how) const {
  const MaskPolarity::Held held = polarity_ ? polarity_->held(mask) : MaskPolarity::Held{mask, false};
  m.invertsMask = held.inverted;
  use(m, held.value, how);
}

bool Selector::isBeside(Value value, Value user) const {
  constexpr Value kReach = 8;
  if (user - value > kReach) return false;
  for (Value between = value; between < user; ++between) {
    if (has(in_[between].op, kControl) || in_[between].op == Op::Barrier) return false;
  }
  return true;
}

void Selector::select(MachineInst& m, Value value) {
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
    case Op::Call:
      for (const Value arg : args) use(m, arg, kOrHome);
      return;
    case Op::Any: return useEither(m, args[0], kRegister);
    default:
      if (has(m.op, kPure)) return selectAcrossLanes(m, value);
      if (has(m.op, kLinear) || m.op == Op::Prefetch) selectAccess(m, args);
  }
}

void Selector::selectAccess(MachineInst& m, std::span<const Value> args) {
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

void Selector::selectTest(MachineInst& m, Value condition, Value user) {
  for (; in_[condition].op == Op::Not; condition = in_.arg(condition, 0)) m.inverted = !m.inverted;
  const Op op = in_[condition].op;
  const std::span<const Value> args = in_.args(condition);
  const auto isUnscoped = [&](Value arg) { return has(in_[arg].op, kUnscoped); };
  const bool isCheap = isBeside(condition, user) || std::all_of(args.begin(), args.end(), isUnscoped);
  if (!isCheap || (op != Op::Any && !isComparison(op))) return use(m, condition, kShare);
  m.test = op;
  if (op == Op::Any) return useEither(m, args[0], kShare);
  for (const Value arg : args) useCompared(m, arg);
}

bool Selector::selectField(MachineInst& m, Value value) {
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

bool Selector::extendsSign(Value value) const {
  if (in_[value].op != Op::Pack64) return false;
  const Value high = in_.arg(value, 1);
  return in_[high].op == Op::AShr && in_.arg(high, 0) == in_.arg(value, 0) && is(in_.arg(high, 1), 31);
}

void Selector::selectBlendByVector(MachineInst& m, Value value) {
  const MaskPolarity::Held mask = polarity_->held(in_.arg(value, 0));
  const Value chosen = in_.arg(value, mask.inverted ? 2 : 1);
  const Value other = in_.arg(value, mask.inverted ? 1 : 2);
  if (is(other, 0)) return useForm(m, {Op::And, mask.value, chosen, false});
  if (is(chosen, 0)) return useForm(m, {Op::AndNot, other, mask.value, false});
  if (is(chosen, UINT32_MAX)) return useForm(m, {Op::Or, mask.value, other, false});
  use(m, mask.value, kShare);
  useBlended(m, chosen, other);
}

}  // namespace pumice::backend
