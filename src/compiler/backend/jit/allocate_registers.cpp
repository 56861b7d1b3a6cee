// Register allocation in one forward walk over SSA form. When registers run out, the value whose next use is
// furthest away goes (Belady's rule). Evicting costs no code: a value that is ever wanted from its stack slot is
// stored there once, right after its definition. Where paths meet, the likely path decides where things are, and
// the others are made to agree by parallel moves.
#include <algorithm>
#include <cassert>
#include <optional>

#include "compiler/backend/jit/liveness.hpp"
#include "util/bits.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

constexpr RegisterSet bit(int reg) { return RegisterSet{1} << reg; }
int8_t lowest(RegisterSet registers) { return static_cast<int8_t>(std::countr_zero(registers)); }

template <typename Visit>
void forEach(RegisterSet registers, Visit visit) {
  for (const uint32_t reg : SetBits(registers)) visit(static_cast<int8_t>(reg));
}

/// What each register holds. A live value that none holds is at home.
struct RegisterFile {
  RegisterSet occupied = 0;
  std::array<Value, kMaxRegisters> holder{};

  bool holds(int8_t reg, Value value) const { return (occupied & bit(reg)) != 0 && holder[reg] == value; }
  void put(int8_t reg, Value value) {
    occupied |= bit(reg);
    holder[reg] = value;
  }
  Allocation find(Value value) const {
    Allocation where{value};
    forEach(occupied, [&](int8_t reg) {
      if (holder[reg] == value) where.reg = reg;
    });
    return where;
  }
};

struct Edge {
  uint32_t position;
  uint32_t firstSet;  ///< Its Sets lie between here and `position`.
  bool isCold;
  RegisterFile registers;
};

struct Construct {
  uint32_t opener;
  RegisterFile atStart;  ///< If: for the other arm. Loop: for the back edge, with the phis.
  std::vector<Edge> edges;
  uint32_t coldDepth;
  RegisterSet outerReserved;
};

class Allocator {
 public:
  Allocator(MachineFunction& function, const RegisterInfo& target)
      : function_(function),
        insts_(function.insts),
        target_(target),
        liveness_(function, target),
        values_(function.linear->size()) {}

  void run() {
    for (const MachineInst& inst : insts_) {
      if (inst.op == Op::Set) values_[inst.args[0].value].flowsTo = inst.result.value;
    }
    // A value that is changed in place wants the register of what it becomes.
    for (size_t position = insts_.size(); position-- > 0;) {
      const MachineInst& inst = insts_[position];
      if (inst.masking != Masking::Merge && inst.op != Op::Fma && !inst.accumulates) continue;
      Value& flowsTo = values_[inst.args[inst.count - 1].value].flowsTo;
      if (flowsTo == kNoValue) flowsTo = values_[inst.result.value].flowsTo;
    }
    for (position_ = 0; position_ < insts_.size(); ++position_) {
      MachineInst& inst = insts_[position_];
      if (has(inst.op, kControl)) {
        control(inst);
        firstSet_ = position_ + 1;
      } else if (inst.op == Op::Barrier) {
        load({});
      } else if (inst.op != Op::Set && inst.op != Op::Get) {
        allocate(inst);
      }
    }
    placeSpills();
  }

 private:
  struct ValueInfo {
    Value flowsTo = kNoValue;  ///< A phi.
    int8_t reg = Allocation::kHome;
    int8_t preferred = Allocation::kHome;  ///< Of a phi: its register, or the likely one.
    bool needsSlot = false;
    uint32_t slotFrom = UINT32_MAX;  ///< Of a phi that lives in its slot: the first and last edge that write it.
    uint32_t slotTo = 0;
  };

  RegisterSet registersFor(Value value) const {
    return target_.allocatable[static_cast<size_t>(target_.classOf(function_.typeOf(value)))];
  }
  void occupy(int8_t reg, Value value) {
    registers_.put(reg, value);
    values_[value].reg = reg;
  }
  void release(int8_t reg) {
    registers_.occupied &= ~bit(reg);
    values_[registers_.holder[reg]].reg = Allocation::kHome;
  }
  void load(const RegisterFile& file) {
    forEach(registers_.occupied, [&](int8_t reg) { release(reg); });
    forEach(file.occupied, [&](int8_t reg) {
      if (liveness_.endOf(file.holder[reg]) > position_) occupy(reg, file.holder[reg]);
    });
  }
  void addMove(uint32_t before, Allocation to, Allocation from) {
    if (from.reg == Allocation::kHome) values_[from.value].needsSlot = true;
    function_.moves.push_back({before, to, from});
  }

  int8_t preferenceOf(Value value) const {
    constexpr int kMaxHops = 4;
    for (int hop = 0; hop < kMaxHops && value != kNoValue; ++hop, value = values_[value].flowsTo) {
      if (values_[value].preferred >= 0) return values_[value].preferred;
    }
    return Allocation::kHome;
  }

  int8_t chooseFree(RegisterSet free, Value value) const {
    const int8_t preferred = preferenceOf(value);
    if (preferred >= 0 && (free & bit(preferred)) != 0) return preferred;
    return lowest((free & ~reserved_) != 0 ? free & ~reserved_ : free);
  }

  /// Finds a register for `value` that is not `locked`, evicting if it must.
  int8_t take(Value value, RegisterSet locked) {
    const RegisterSet candidates = registersFor(value) & ~locked;
    if (const RegisterSet free = candidates & ~registers_.occupied; free != 0) return chooseFree(free, value);
    int8_t victim = Allocation::kHome;
    uint64_t furthest = 0;
    forEach(candidates, [&](int8_t reg) {
      const Value held = registers_.holder[reg];
      // A value that is already at home costs no store.
      const bool isAtHome = values_[held].needsSlot || function_.isUnscoped(held);
      const uint64_t distance = uint64_t{liveness_.nextUse(held, position_) - position_ + 1} * (isAtHome ? 2 : 1);
      if (distance > furthest) {
        furthest = distance;
        victim = reg;
      }
    });
    assert(victim != Allocation::kHome && "one instruction needs more registers than the target has");
    release(victim);
    return victim;
  }

  /// Whether to load an operand that could stay in memory: only into a spare register, for a use that comes soon.
  bool isWorthLoading(Value value) {
    constexpr uint32_t kSoon = 24;
    constexpr int kSpareRegisters = 4;
    if (function_.isUnscoped(value) && target_.classOf(function_.typeOf(value)) == RegisterClass::Scalar) return false;
    const uint32_t next = liveness_.nextUse(value, position_);
    return next > position_ && next < position_ + kSoon &&
           std::popcount(registersFor(value) & ~registers_.occupied) > kSpareRegisters;
  }

  void allocate(MachineInst& inst) {
    RegisterSet locked = 0;
    const auto mustBeHome = [&](uint32_t i) { return (inst.mustBeHome >> i & 1) != 0; };
    for (uint32_t i = 0; i < inst.count; ++i) {
      const int8_t reg = values_[inst.args[i].value].reg;
      if (reg >= 0 && !mustBeHome(i)) locked |= bit(reg);
    }
    RegisterSet unshared = 0;
    bool homeIsTaken = false;
    for (uint32_t i = inst.count; i-- > 0;) {
      Allocation& arg = inst.args[i];
      ValueInfo& info = values_[arg.value];
      const bool staysHome = info.reg < 0 && (inst.mayBeHome >> i & 1) != 0 &&
                             (target_.encoderKeepsConstants || (!homeIsTaken && !isWorthLoading(arg.value)));
      if (mustBeHome(i) || staysHome) {
        homeIsTaken |= staysHome;
        info.needsSlot = true;
        continue;
      }
      if (info.reg < 0) {
        occupy(take(arg.value, locked), arg.value);
        addMove(position_, {arg.value, info.reg}, {arg.value});
        locked |= bit(info.reg);
      }
      arg.reg = info.reg;
      if ((inst.mayShare >> i & 1) == 0) unshared |= bit(arg.reg);
    }

    RegisterSet freed = 0;
    for (uint32_t i = 0; i < inst.count; ++i) {
      const Value value = inst.args[i].value;
      if (values_[value].reg < 0 || liveness_.endOf(value) > position_) continue;
      freed |= bit(values_[value].reg);
      release(values_[value].reg);
    }
    inst.live = registers_.occupied;
    if (inst.result.value != kNoValue) allocateResult(inst, freed & ~unshared, unshared);
  }

  void allocateResult(MachineInst& inst, RegisterSet reusable, RegisterSet locked) {
    const Value value = inst.result.value;
    reusable &= registersFor(value);
    const int8_t preferred = preferenceOf(value);
    const bool preferredIsFree = preferred >= 0 && ((registers_.occupied | locked) & bit(preferred)) == 0;
    inst.result.reg = reusable != 0 && !preferredIsFree ? chooseFree(reusable, value) : take(value, locked);
    if (liveness_.endOf(value) > position_) occupy(inst.result.reg, value);
  }

  Edge edgeHere(uint32_t coldDepth) {
    forEachSet({position_, firstSet_}, [&](Value phi, Value value) {
      if (preferenceOf(phi) < 0) values_[phi].preferred = values_[value].reg;
    });
    return {position_, firstSet_, coldDepth_ > coldDepth, registers_};
  }

  template <typename Visit>
  void forEachSet(std::pair<uint32_t, uint32_t> edge, Visit visit) const {
    for (uint32_t position = edge.second; position < edge.first; ++position) {
      if (insts_[position].op == Op::Set) visit(insts_[position].result.value, insts_[position].args[0].value);
    }
  }

  void control(MachineInst& inst) {
    if (inst.op == Op::If) allocate(inst);
    if (opensConstruct(inst.op)) constructs_.push_back({position_, registers_, {}, coldDepth_, reserved_});
    Construct& innermost = constructs_.back();
    switch (inst.op) {
      case Op::If: coldDepth_ += (inst.flags & kCold) != 0 ? 1 : 0; break;
      case Op::Loop: enterLoop(innermost); break;
      case Op::Else:
        if (reachable_) innermost.edges.push_back(edgeHere(innermost.coldDepth));
        coldDepth_ = innermost.coldDepth;
        load(innermost.atStart);
        reachable_ = true;
        break;
      case Op::Break: {
        Construct& block = *std::partition_point(constructs_.begin(), constructs_.end(),
                                                 [&](const Construct& open) { return open.opener < inst.imm; });
        if (reachable_) block.edges.push_back(edgeHere(block.coldDepth));
        reachable_ = false;
        break;
      }
      case Op::End:
        if (reachable_) innermost.edges.push_back(edgeHere(innermost.coldDepth));
        leave(innermost);
        constructs_.pop_back();
        break;
      default: break;
    }
  }

  void leave(const Construct& construct) {
    reserved_ = construct.outerReserved;
    const bool isLoop = insts_[construct.opener].op == Op::Loop;
    reachable_ = !isLoop && !construct.edges.empty();
    const RegisterFile merged = isLoop ? construct.atStart : reachable_ ? merge(construct.edges) : RegisterFile{};
    const uint32_t mergePoint = isLoop ? construct.opener : position_;
    for (const Edge& edge : construct.edges) connect(edge, merged, mergePoint);
    load(reachable_ ? merged : RegisterFile{});
  }

  RegisterFile merge(std::span<const Edge> edges) {
    const auto lastWarm = std::find_if(edges.rbegin(), edges.rend(), [](const Edge& edge) { return !edge.isCold; });
    const Edge& likely = lastWarm != edges.rend() ? *lastWarm : edges.back();
    RegisterFile merged;
    forEach(likely.registers.occupied, [&](int8_t reg) {
      const Value value = likely.registers.holder[reg];
      const auto hasIt = [&](const Edge& edge) {
        return edge.isCold || edge.registers.holds(reg, value) || edge.registers.find(value).inRegister();
      };
      if (liveness_.endOf(value) > position_ && std::all_of(edges.begin(), edges.end(), hasIt)) merged.put(reg, value);
    });
    placePhis(likely, merged, {});
    return merged;
  }

  /// Gives the phis that follow this position their places: where `edge` has their values, if that can be.
  void placePhis(const Edge& edge, RegisterFile& merged, std::array<int, kRegisterClasses> leaveFree) {
    forEachSet({edge.position, edge.firstSet}, [&](Value phi, Value value) {
      const Allocation source = edge.registers.find(value);
      if (source.inRegister() && (merged.occupied & bit(source.reg)) == 0) values_[phi].preferred = source.reg;
    });
    // Those whose wish can be met go first.
    for (const bool byWish : {true, false}) {
      for (uint32_t position = position_ + 1; position < insts_.size() && insts_[position].op == Op::Get; ++position) {
        Allocation& phi = insts_[position].result;
        const RegisterSet free = registersFor(phi.value) & ~merged.occupied;
        const auto registers = static_cast<size_t>(target_.classOf(function_.typeOf(phi.value)));
        if (phi.inRegister() || std::popcount(free) <= leaveFree[registers]) continue;
        const int8_t reg = chooseFree(free, phi.value);
        if (byWish && reg != preferenceOf(phi.value)) continue;
        phi.reg = values_[phi.value].preferred = reg;
        merged.put(reg, phi.value);
      }
    }
  }

  void enterLoop(Construct& loop) {
    constexpr int kTemporaries = 2;
    const Edge entry = edgeHere(coldDepth_);
    const auto end = static_cast<uint32_t>(insts_[position_].imm);
    std::array<int, kRegisterClasses> room{};
    for (size_t c = 0; c < kRegisterClasses; ++c) {
      const uint32_t pressure = liveness_.pressureIn(position_, static_cast<RegisterClass>(c));
      room[c] = std::popcount(target_.allocatable[c]) - static_cast<int>(pressure) - 1;
    }

    // Values from outside keep or get a register while there is room: first those that the loop reads.
    RegisterFile header;
    std::vector<Value> toLoad;
    const auto keep = [&](Value value) {
      int& left = room[static_cast<size_t>(target_.classOf(function_.typeOf(value)))];
      const int8_t reg = values_[value].reg;
      if (left <= 0 || (reg >= 0 ? header.holds(reg, value) : std::count(toLoad.begin(), toLoad.end(), value) != 0))
        return;
      --left;
      if (reg >= 0) return header.put(reg, value);
      toLoad.push_back(value);
    };
    if (const std::optional<std::vector<Value>> inputs = inputsOf(end)) {
      for (const Value value : *inputs) keep(value);
      forEach(registers_.occupied, [&](int8_t reg) {
        if (liveness_.endOf(registers_.holder[reg]) > position_ && !function_.isUnscoped(registers_.holder[reg]))
          keep(registers_.holder[reg]);
      });
    }
    const RegisterSet withoutPhis = header.occupied;
    placePhis(entry, header, {kTemporaries, kTemporaries, kTemporaries});
    reserved_ = header.occupied & ~withoutPhis;
    for (const Value value : toLoad) {
      const RegisterSet free = registersFor(value) & ~header.occupied;
      if (free != 0) header.put(lowest(free), value);
    }
    connect(entry, header, position_);
    load(header);
    loop.atStart = header;
  }

  /// The values from outside that the loop wants in registers, most wanted first; nothing if a Barrier in it would
  /// empty the registers anyway.
  std::optional<std::vector<Value>> inputsOf(uint32_t end) const {
    std::vector<Value> inputs;
    std::vector<Value> optional;
    bool isInnermost = true;
    for (uint32_t position = position_ + 1; position < end; ++position) {
      const MachineInst& inst = insts_[position];
      if (inst.op == Op::Barrier) return std::nullopt;
      isInnermost = isInnermost && inst.op != Op::Loop;
      if (inst.op == Op::If && (inst.flags & kCold) != 0) position = static_cast<uint32_t>(inst.imm);
      for (uint32_t i = 0; i < inst.count && inst.op != Op::Set; ++i) {
        const Value value = inst.args[i].value;
        const bool isOutside = function_.isUnscoped(value) || liveness_.definedAt(value) < position_;
        if (!isOutside || (inst.mustBeHome >> i & 1) != 0) continue;
        const bool mayBeHome = (inst.mayBeHome >> i & 1) != 0;
        const bool isScalar = target_.classOf(function_.typeOf(value)) == RegisterClass::Scalar;
        if (!(mayBeHome && isScalar && function_.isUnscoped(value))) (mayBeHome ? optional : inputs).push_back(value);
      }
    }
    inputs.insert(inputs.end(), optional.begin(), optional.end());
    // An inner loop has first call on the registers, and whatever it evicts would be loaded again each time round.
    if (!isInnermost)
      std::erase_if(inputs, [&](Value value) { return function_.isUnscoped(value) || values_[value].reg < 0; });
    return inputs;
  }

  /// Adds the moves that turn what `edge` has into `merged`, whose phis follow `mergePoint`.
  void connect(const Edge& edge, const RegisterFile& merged, uint32_t mergePoint) {
    pending_.clear();
    forEach(merged.occupied, [&](int8_t reg) {
      const Value value = merged.holder[reg];
      const bool isPhi = liveness_.definedAt(value) > mergePoint;
      if (!isPhi && !edge.registers.holds(reg, value))
        pending_.push_back({0, {value, reg}, edge.registers.find(value)});
    });
    forEachSet({edge.position, edge.firstSet}, [&](Value phi, Value value) {
      const Move move{0, insts_[liveness_.definedAt(phi)].result, edge.registers.find(value)};
      if (!move.to.inRegister()) {
        values_[phi].needsSlot = true;
        values_[phi].slotFrom = std::min(values_[phi].slotFrom, edge.position);
        values_[phi].slotTo = std::max(values_[phi].slotTo, edge.position);
      }
      if (!isSame(move.to, move.from)) pending_.push_back(move);
    });
    emitParallelMoves(edge.position);
  }

  static bool isSame(Allocation a, Allocation b) {
    return a.reg == b.reg && (a.reg != Allocation::kHome || a.value == b.value);
  }

  void emitParallelMoves(uint32_t before) {
    while (!pending_.empty()) {
      const size_t count = pending_.size();
      for (size_t i = pending_.size(); i-- > 0;) {
        const Move move = pending_[i];
        const auto readsIt = [&](const Move& other) { return isSame(other.from, move.to); };
        if (std::any_of(pending_.begin(), pending_.end(), readsIt)) continue;
        addMove(before, move.to, move.from);
        pending_[i] = pending_.back();
        pending_.pop_back();
      }
      if (pending_.size() != count) continue;
      // Only cycles are left.
      const Allocation blocked = pending_.back().from;
      const Allocation spare{blocked.value, Allocation::kSpare};
      addMove(before, spare, blocked);
      for (Move& move : pending_) {
        if (isSame(move.from, blocked)) move.from = spare;
      }
    }
  }

  /// Stores each value that needs a slot, and shares slots between values whose lives do not overlap.
  void placeSpills() {
    struct SpillRange {
      uint32_t from;
      uint32_t to;
      Value value;
    };
    std::array<std::vector<SpillRange>, 2> ranges;
    std::vector<Move> moves;
    for (uint32_t position = 0; position < insts_.size(); ++position) {
      const Allocation result = insts_[position].result;
      if (result.value == kNoValue || insts_[position].op == Op::Set || !values_[result.value].needsSlot) continue;
      if (result.inRegister()) moves.push_back({position + 1, {result.value}, result});
      const ValueInfo& info = values_[result.value];
      const bool isVector = target_.classOf(function_.typeOf(result.value)) == RegisterClass::Vector;
      ranges[isVector ? 1 : 0].push_back(
          {std::min(position, info.slotFrom), std::max(liveness_.endOf(result.value), info.slotTo), result.value});
    }
    moves.insert(moves.end(), function_.moves.begin(), function_.moves.end());
    std::stable_sort(moves.begin(), moves.end(), [](const Move& a, const Move& b) { return a.before < b.before; });
    function_.moves = std::move(moves);

    function_.slots.resize(values_.size());
    uint32_t bytes = kFrameHeaderBytes;
    for (const uint32_t slotBytes : {8u, target_.vectorBytes}) {
      std::vector<SpillRange>& list = ranges[slotBytes == 8 ? 0 : 1];
      std::sort(list.begin(), list.end(), [](const SpillRange& a, const SpillRange& b) { return a.from < b.from; });
      const auto endsLater = [](const SpillRange& a, const SpillRange& b) { return a.to > b.to; };
      std::vector<SpillRange> active;
      for (const SpillRange& range : list) {
        if (!active.empty() && active.front().to < range.from) {
          function_.slots[range.value] = function_.slots[active.front().value];
          std::pop_heap(active.begin(), active.end(), endsLater);
          active.pop_back();
        } else {
          function_.slots[range.value] = bytes;
          bytes += slotBytes;
        }
        active.push_back(range);
        std::push_heap(active.begin(), active.end(), endsLater);
      }
      bytes = alignUp(bytes, 64);
    }
    function_.frameBytes = bytes;
  }

  MachineFunction& function_;
  std::vector<MachineInst>& insts_;
  const RegisterInfo& target_;
  Liveness liveness_;
  std::vector<ValueInfo> values_;
  RegisterFile registers_;
  RegisterSet reserved_ = 0;  ///< The innermost loop's phis, which other values had better avoid.
  std::vector<Construct> constructs_;
  std::vector<Move> pending_;
  uint32_t position_ = 0;
  uint32_t firstSet_ = 0;
  uint32_t coldDepth_ = 0;
  bool reachable_ = true;
};

}  // namespace

void allocateRegisters(MachineFunction& function, const RegisterInfo& target) { Allocator(function, target).run(); }

}  // namespace pumice::backend
