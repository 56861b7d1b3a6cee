#include "compiler/backend/jit/mask_polarity.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

bool isLogic(Op op) { return op == Op::And || op == Op::Or || op == Op::AndNot; }
bool takesEither(Op user) {
  return isLogic(user) || user == Op::Select || user == Op::Any || user == Op::Ballot || user == Op::StoreVector;
}

}  // namespace

MaskPolarity::MaskPolarity(const Function& linear, Compare compare)
    : linear_(linear), compare_(compare), isInverted_(linear.size()) {
  std::vector<bool> mustBeUpright(linear.size());
  for (Value value = 0; value < linear.size(); ++value) {
    if (takesEither(linear[value].op)) continue;
    for (const Value arg : linear.args(value)) mustBeUpright[arg] = true;
  }
  for (Value value = 0; value < linear.size(); ++value) {
    if (hasForm(value) && !mustBeUpright[value]) isInverted_[value] = cheapestForm(value).inverted;
  }
}

MaskPolarity::Held MaskPolarity::held(Value mask) const {
  if (linear_[mask].op == Op::Not) return {linear_.arg(mask, 0), true};
  return {mask, isInverted_[mask]};
}

bool MaskPolarity::hasForm(Value value) const {
  const Inst& inst = linear_[value];
  if (inst.type != Type::Mask) return false;
  if (info(inst.op).result != ResultRule::Bool) return isLogic(inst.op);
  return !has(inst.op, kFloat) || compare_(linear_, value).inverted;
}

MaskPolarity::Form MaskPolarity::formOf(Value mask) const {
  Form form = cheapestForm(mask);
  form.inverted = form.inverted != isInverted_[mask];
  return form;
}

MaskPolarity::Form MaskPolarity::cheapestForm(Value mask) const {
  const Op op = linear_[mask].op;
  if (!isLogic(op)) return compare_(linear_, mask);

  // All three are an And with something negated: `a | b` is `~(~a & ~b)`.
  const Held a = held(linear_.arg(mask, 0));
  const Held b = held(linear_.arg(mask, 1));
  const bool isOr = op == Op::Or;
  const bool negatesA = a.inverted != isOr;
  const bool negatesB = b.inverted != (op != Op::And);
  if (negatesA && negatesB) return {Op::Or, a.value, b.value, !isOr};
  if (negatesA) return {Op::AndNot, b.value, a.value, isOr};
  return {negatesB ? Op::AndNot : Op::And, a.value, b.value, isOr};
}

}  // namespace pumice::backend
