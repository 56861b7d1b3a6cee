// Where values are, as AArch64 operands, and the moves between those places.
#include <algorithm>

#include "compiler/backend/arm/encoder.hpp"

namespace pumice::backend {

using namespace ir;
using namespace a64;

namespace {

bool fitsOffset(int64_t offset, int64_t bytes, uint32_t count) {
  if (count == 0) return offset == 0;
  const bool isScaled = offset % bytes == 0;
  if (count == 2) return isScaled && offset >= -64 * bytes && offset < 64 * bytes;
  return (offset >= -256 && offset < 256) || (isScaled && offset >= 0 && offset < 4096 * bytes);
}

uint32_t wordOf(const ir::Inst& constant) { return constant.type == Type::Mask ? -constant.imm : constant.imm; }

}  // namespace

// A phi takes over its value's registers without a move, so what flows into one fills both.
void NeonEncoder::findSingles() {
  const Function& linear = *function_->linear;
  std::vector<bool> flowsIntoPhi(linear.size());
  for (const MachineInst& inst : function_->insts) {
    if (inst.op == Op::Set) flowsIntoPhi[inst.args[0].value] = true;
  }
  std::vector<bool> isAlike(linear.size());
  for (Value value = 0; value < linear.size(); ++value) {
    const ir::Inst& inst = linear[value];
    const auto repeats = [](const Pattern& lanes) { return std::equal(lanes.begin(), &lanes[4], &lanes[4]); };
    if (has(inst.op, kAlu) || inst.op == Op::Double || inst.op == Op::Zip || inst.op == Op::Unzip) {
      isAlike[value] = std::ranges::all_of(linear.args(value), [&](Value arg) { return isAlike[arg]; });
    } else {
      isAlike[value] = isUnscopedSplat(inst.op) || inst.op == Op::Splat || inst.op == Op::LoadScalar ||
                       ((inst.op == Op::Pattern || inst.op == Op::Permute) && repeats(linear.patterns[inst.imm]));
    }
  }
  isSingle_.resize(linear.size());
  for (Value value = 0; value < linear.size(); ++value) isSingle_[value] = isAlike[value] && !flowsIntoPhi[value];
}

// The allocator takes the lowest numbers first. They are the highest registers, as the lowest are taken first as
// spares.
NeonEncoder::Pair NeonEncoder::pairNumbered(uint32_t number) { return {v(30 - 2 * number), v(31 - 2 * number)}; }

void NeonEncoder::offerSpareRegisters(const MachineInst& inst) {
  RegisterSet busy = inst.live;
  const auto note = [&](Allocation where) { busy |= where.inRegister() ? RegisterSet{1} << where.reg : 0; };
  note(inst.result);
  std::for_each_n(inst.args.begin(), inst.count, note);
  uint32_t spare = UINT32_MAX;
  for (const uint32_t number : SetBits(busy >> kFirstPair)) spare &= ~(3u << pairNumbered(number)[0].id());
  vectors_.offer(spare);
}

Gp NeonEncoder::gp(Allocation where) const {
  const ir::Inst& inst = instOf(where);
  if (where.reg != Allocation::kHome) return sized(where.inRegister() ? x(where.reg) : x17, inst.type);
  switch (inst.op) {
    case Op::Constants: return kTable;
    case Op::Work: return kWork;
    case Op::Frame: return kFrame;
    default: assert(inst.op == Op::Const && inst.imm == 0); return sized(xzr, inst.type);
  }
}

NeonEncoder::Pair NeonEncoder::pair(Allocation where) const {
  const Pair both = where.inRegister() ? pairNumbered(where.reg - kFirstPair) : Pair{v0, v1};
  return {both[0], both[isSingle_[where.value] ? 0 : 1]};
}

NeonEncoder::Pair NeonEncoder::wholePair(Allocation where) {
  Pair both = pairNumbered(where.reg - kFirstPair);
  copy(both[1], pair(where)[1]);
  return both;
}

NeonEncoder::Pair NeonEncoder::source(Allocation where) {
  if (where.inRegister()) return pair(where);
  const ir::Inst& inst = instOf(where);
  const auto splat = [&](const Vec& to) {
    const Vec lane = wordInLane(where);
    as_.dup(to.s4(), lane);
    vectors_.release(lane.id());
  };
  const Vec reg = inst.op == Op::Table ? cached({Held::TableSplat, inst.imm}, splat) : constantSplat(wordOf(inst));
  return {reg, reg};
}

// One load brings four words, and the others are likely to be wanted next.
Vec NeonEncoder::wordInLane(Allocation where) {
  Address row = home(where);
  const auto lane = static_cast<uint32_t>(row.displacement / 4 % 4);
  row.displacement -= 4 * int64_t{lane};
  const Held held{row.base == kTable ? Held::TableRow : Held::PoolRow, static_cast<uint64_t>(row.displacement)};
  return cached(held, [&](const Vec& to) { as_.ldr(to.q(), reach(row, 16)); }).s(lane);
}

Vec NeonEncoder::cached(Held held, FunctionRef<void(const Vec&)> fill) {
  if (const auto found = vectors_.find([&](const Held& other) { return other == held; })) return v(*found);
  const Vec reg = v(vectors_.takeFor(held));
  fill(reg);
  return reg;
}

Vec NeonEncoder::constant(const Row& row) {
  const Address address = inPool(row);
  return cached({Held::PoolRow, static_cast<uint64_t>(address.displacement)},
                [&](const Vec& to) { row == Row{} ? as_.movi(to.b16(), 0) : as_.ldr(to.q(), reach(address, 16)); });
}

NeonEncoder::Address NeonEncoder::inPool(std::span<const uint32_t> words) {
  const auto [entry, isNew] = poolOffsets_.try_emplace({words.begin(), words.end()}, 4 * pool_.size());
  if (isNew) pool_.insert(pool_.end(), words.begin(), words.end());
  return {kPool, entry->second};
}

// Words fill rows of four, in the order of their first use.
NeonEncoder::Address NeonEncoder::wordInPool(uint32_t bits) {
  const auto [entry, isNew] = wordOffsets_.try_emplace(bits);
  if (isNew) {
    if (nextWordOffset_ % sizeof(Row) == 0) {
      nextWordOffset_ = 4 * pool_.size();
      pool_.resize(pool_.size() + 4);
    }
    pool_[nextWordOffset_ / 4] = bits;
    entry->second = nextWordOffset_;
    nextWordOffset_ += 4;
  }
  return {kPool, entry->second};
}

// `adr` reaches only 1 MiB, so functions call one that stands beside the constants.
void NeonEncoder::encodeConstants() {
  const Label pool = newLabel();
  as_.bind(findPool_);
  as_.adr(kPool, pool);
  as_.ret(x30);
  as_.align(asmjit::AlignMode::kZero, 64);
  as_.bind(pool);
  as_.embed(pool_.data(), 4 * pool_.size());
}

NeonEncoder::Address NeonEncoder::home(Allocation where) {
  const ir::Inst& inst = instOf(where);
  switch (inst.op) {
    case Op::Undef:
    case Op::Const: return wordInPool(wordOf(inst));
    case Op::Pattern: return inPool(std::span(function_->linear->patterns[inst.imm]).first(target_.lanes));
    case Op::Table: return {kTable, static_cast<int64_t>(inst.imm)};
    case Op::Fiber: return {kFrame, kFiberSlot};
    default: return {kFrame, function_->slots[where.value]};
  }
}

// It may use x30, and leaves the flags alone.
void NeonEncoder::addConstant(const Gp& to, const Gp& from, int64_t amount) {
  const int64_t size = std::abs(amount);
  if (amount == 0) {
    if (to != from) as_.mov(to, from);
  } else if (isArithmeticImmediate(size % 4096 == 0 ? size / 4096 : size)) {
    amount < 0 ? as_.sub(to, from, size) : as_.add(to, from, size);
  } else {
    as_.mov(x30, amount);
    as_.add(to, from, to.isGpX() ? Gp(x30) : Gp(w30));
  }
}

// What an instruction cannot add by itself goes into a spare register, which then serves the neighbours too. That
// register lasts until two more addresses have been made.
Mem NeonEncoder::reach(const Address& address, uint32_t bytes, uint32_t count) {
  const bool isIndexed = address.index.inRegister();
  const auto at = [&](const Gp& base, int64_t held) {
    return ptr(base, static_cast<int32_t>(address.displacement - held));
  };
  if (!isIndexed && fitsOffset(address.displacement, bytes, count)) return at(address.base, 0);
  if (isIndexed && count == 1 && address.displacement == 0) return ptr(address.base, gp(address.index).x());

  addresses_.offer(kAddressRegisters);
  const auto serves = [&](const Address& held) {
    return held.differsByConstant(address) && fitsOffset(address.displacement - held.displacement, bytes, count);
  };
  if (const auto found = addresses_.find(serves)) return at(x(*found), addresses_.contentsOf(*found).displacement);

  Address wanted = address;
  constexpr int64_t kPairReach = 1024;
  if (isIndexed && fitsOffset(address.displacement, bytes, count)) {
    wanted.displacement = 0;
  } else if (count == 2 && bytes == 16 && address.displacement % 16 == 0) {
    wanted.displacement = (address.displacement + kPairReach) & -(2 * kPairReach);
  }
  const auto isAkin = [&](const Address& held) { return isIndexed && held.differsByConstant(address); };
  const std::optional<uint32_t> akin = addresses_.find(isAkin);
  const Gp reg = x(addresses_.takeFor(wanted));
  if (akin) {
    addConstant(reg, x(*akin), wanted.displacement - addresses_.contentsOf(*akin).displacement);
  } else {
    if (isIndexed) as_.add(reg, address.base, gp(address.index).x());
    addConstant(reg, isIndexed ? reg : address.base, wanted.displacement);
  }
  return at(reg, wanted.displacement);
}

void NeonEncoder::copy(const Vec& to, const Vec& from) {
  if (to.id() != from.id()) as_.mov(to.b16(), from.b16());
}

// This leaves the flags alone.
void NeonEncoder::loadScalar(const Gp& to, Allocation from) {
  const ir::Inst& inst = instOf(from);
  const Gp reg = sized(to, inst.type);
  if (from.reg != Allocation::kHome || inst.op == Op::Constants || inst.op == Op::Work || inst.op == Op::Frame) {
    if (gp(from) != reg) as_.mov(reg, gp(from));
  } else if (inst.op == Op::Const || inst.op == Op::Undef) {
    as_.mov(reg, inst.imm);
  } else {
    as_.ldr(reg, reach(home(from), reg.size()));
  }
}

void NeonEncoder::loadVector(const Pair& to, Allocation from) {
  const ir::Inst& inst = instOf(from);
  if (from.reg != Allocation::kHome) {
    if (to[1] != to[0]) copy(to[1], pair(from)[1]);
    copy(to[0], pair(from)[0]);
    return;
  }
  if (inst.op == Op::Undef) return;
  if (inst.op == Op::Table) {
    as_.ldr(to[0].s(), reach(home(from), 4));
    if (to[1] != to[0]) as_.dup(to[1].s4(), to[0].s(0));
    as_.dup(to[0].s4(), to[0].s(0));
    return;
  }
  const bool isOne = to[1] == to[0];
  const Address address = inst.op == Op::Const ? inPool(std::vector(isOne ? 4 : 8, wordOf(inst))) : home(from);
  isOne ? as_.ldr(to[0].q(), reach(address, 16)) : as_.ldp(to[0].q(), to[1].q(), reach(address, 16, 2));
}

// The spare place of a cycle of moves is x17, or v0 and v1.
void NeonEncoder::encodeMove(Allocation to, Allocation from) {
  const bool fromRegister = from.reg != Allocation::kHome;
  const bool toRegister = to.reg != Allocation::kHome;
  if (classOf(to) == RegisterClass::Scalar) {
    if (toRegister) return loadScalar(gp(to), from);
    if (!fromRegister) loadScalar(x16, from);
    const Gp value = fromRegister ? gp(from) : sized(x16, instOf(from).type);
    as_.str(value, reach(home(to), value.size()));
    return;
  }
  const Pair value = toRegister ? pair(to) : fromRegister ? pair(from) : Pair{v2, v3};
  if (toRegister || !fromRegister) {
    vectors_.forget(3u << value[0].id());
    loadVector(value, from);
  }
  if (!toRegister) as_.stp(value[0].q(), value[1].q(), reach(home(to), 16, 2));
}

}  // namespace pumice::backend
