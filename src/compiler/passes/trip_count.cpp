#include "compiler/passes/trip_count.hpp"

#include "compiler/ir/evaluate.hpp"

namespace pumice::passes {

using namespace ir;

namespace {

constexpr uint32_t kMaxTrips = 64;
// Instructions after unrolling. A loop that indexes arrays may grow more, since they then become registers.
constexpr uint32_t kBudget = 400;
constexpr uint32_t kBudgetWithArrays = 3000;
// What a sample is expected to expand to.
constexpr uint32_t kImageRead = 500;

}  // namespace

uint32_t TripCounter::copiesToUnroll(Value loop, Lookup atEntry) {
  if ((function_[loop].flags & kRolled) != 0) return 0;
  known_.resize(function_.size());
  ++run_;
  atEntry_ = &atEntry;
  size_ = 0;
  indexesArrays_ = false;
  uint32_t trips = 0;
  return runLoop(loop, trips) != kGaveUp && (trips == 1 || !overBudget()) ? trips : 0;
}

bool TripCounter::overBudget() const { return size_ > (indexesArrays_ ? kBudgetWithArrays : kBudget); }

std::optional<uint64_t> TripCounter::known(Value value) const {
  if (function_[value].op == Op::Const) return function_[value].imm;
  return known_[value].run == run_ ? known_[value].bits : (*atEntry_)(value);
}

TripCounter::Outcome TripCounter::runLoop(Value loop, uint32_t& trips) {
  while (++trips <= kMaxTrips + 1) {
    const uint32_t decidedBefore = decidedExits_;
    const Outcome outcome = runRange(loop + 1, function_.endOf(loop));
    if (outcome != kFellThrough) return outcome;
    if (decidedExits_ == decidedBefore || overBudget()) break;
  }
  return kGaveUp;
}

TripCounter::Outcome TripCounter::runRange(Value first, Value limit) {
  for (Value value = first; value < limit; ++value) {
    const Inst& inst = function_[value];
    if (inst.op == Op::Break) return inst.imm;
    if (!opensConstruct(inst.op)) {
      step(value);
      continue;
    }
    const Outcome outcome = runConstruct(value);
    if (outcome != kFellThrough) return outcome;
    value = function_.endOf(value);
  }
  return kFellThrough;
}

TripCounter::Outcome TripCounter::runConstruct(Value opener) {
  const Inst& inst = function_[opener];
  const Value end = function_.endOf(opener);
  if (inst.op == Op::Loop) {
    uint32_t trips = 0;
    return overBudget() ? kGaveUp : runLoop(opener, trips);
  }
  if (inst.op == Op::If) {
    const std::optional<uint64_t> condition = known(function_.arg(opener, 0));
    if (!condition) {
      skip(opener);
      return kFellThrough;
    }
    ++decidedExits_;
    return *condition != 0 ? runRange(opener + 1, inst.imm) : runRange(inst.imm + 1, end);
  }
  // A Block counts as "known" while no skipped Break may have gone to it.
  learn(opener, 1);
  const Outcome outcome = runRange(opener + 1, end);
  if (outcome == kGaveUp && !overBudget()) {
    skip(opener);
  } else if (!known(opener)) {
    forget(opener);
  } else if (outcome != opener) {
    return outcome;
  }
  return kFellThrough;
}

void TripCounter::step(Value value) {
  const Inst& inst = function_[value];
  const std::span<const Value> args = function_.args(value);
  std::optional<uint64_t> result;
  if (inst.op == Op::Set) {
    learn(args[0], isPromotable(function_[args[0]]) ? known(args[1]) : std::nullopt);
  } else if (inst.op == Op::Get) {
    result = known(args[0]);
  } else if (has(inst.op, kAlu)) {
    std::array<uint64_t, 3> bits{};
    size_t count = 0;
    for (std::optional<uint64_t> arg; count < args.size() && (arg = known(args[count])); ++count) bits[count] = *arg;
    if (count == args.size()) {
      result = evaluate(inst.op, function_[args[typedOperand(inst.op)]].type, bits[0], bits[1], bits[2], inst.imm);
    }
  }
  learn(value, result);
  if (!result) charge(value);
}

void TripCounter::charge(Value value) {
  const Inst& inst = function_[value];
  if (inst.op == Op::LoadArray || inst.op == Op::StoreArray) {
    const Value slot = function_.arg(value, 1);
    indexesArrays_ |= function_[slot].op != Op::Const && known(slot).has_value();
  } else if (inst.op == Op::ImageRead) {
    size_ += kImageRead;
  } else if (!isFree(inst.op)) {
    ++size_;
  }
}

void TripCounter::skip(Value opener) {
  for (Value value = opener, end = function_.endOf(opener); value < end; ++value) {
    const Inst& inst = function_[value];
    if (inst.op == Op::Break) learn(inst.imm, std::nullopt);
    if (inst.op == Op::LoadArray || inst.op == Op::StoreArray) {
      indexesArrays_ |= function_[function_.arg(value, 1)].op != Op::Const;
    }
    charge(value);
  }
  forget(opener);
}

void TripCounter::forget(Value opener) {
  summary_.forEachChanged(opener, [&](Value variable) { learn(variable, std::nullopt); });
}

}  // namespace pumice::passes
