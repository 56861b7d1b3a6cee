// Afterwards a 64-bit value that differs by lane is only ever a Pack64, a zipped variable, or the operand or result of
// a floating-point opcode; pointers are uniform, but for plain loads at a constant offset; arrays hold only 32-bit
// words; and there is no Atomic.
#include "compiler/backend/legalise.hpp"

#include <algorithm>

#include "compiler/backend/access_groups.hpp"
#include "compiler/backend/emulation.hpp"
#include "compiler/ir/memory_access.hpp"
#include "compiler/ir/reorder.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// Whether each lane can simply read at its own address.
bool isPlainLoad(const MemoryAccess& memory) {
  return memory.op == Op::Load && !memory.isChecked() &&
         !memory.access.has(kVolatile | kAnyLane | kShared | kInvariant);
}

/// Of a plain load: whether only a displacement comes on top of its pointer, and it gives one word.
bool isDisplacedWord(const Function& function, const MemoryAccess& load) {
  constexpr uint64_t kMaxDisplacement = 1 << 30;
  return load.access.bytes <= 4 && function[load.offset].op == Op::Const &&
         function[load.offset].imm < kMaxDisplacement;
}

/// Whether the pointers' low words have a pattern, as those of `base + 16 * uint64_t(i)` do.
bool isPatterned(const Function& function, const LaneAnalysis& shapes, const MemoryAccess& load) {
  constexpr uint32_t kShortestRun = 4;
  return function[load.pointer].op == Op::Pack64 && shapes[function.arg(load.pointer, 0)].group >= kShortestRun &&
         !load.access.has(kHuge);
}

class Legaliser {
 public:
  Legaliser(const Function& function, const LaneAnalysis& shapes, const TargetInfo& target)
      : function_(function),
        shapes_(shapes),
        target_(target),
        b_(target.lanes),
        copier_(function, b_),
        second_(function.size(), kNoValue) {}

  static bool isIllegal(const Function& function, const LaneAnalysis& shapes, const TargetInfo& target, Value value) {
    const Inst& inst = function[value];
    const auto isVaryingWide = [&](Value v) { return function[v].type == Type::I64 && !shapes.isUniform(v); };
    switch (inst.op) {
      case Op::Atomic: return true;
      case Op::LoadArray: return inst.type != Type::I32;
      case Op::StoreArray: return function[function.arg(value, 2)].type != Type::I32;
      case Op::Var:
      case Op::Get:
      case Op::Set:
        if (shapes.isZipped(inst.op == Op::Var ? value : function.arg(value, 0))) return false;
        break;
      case Op::Pack64:
      case Op::Low32:
      case Op::High32: return false;
      case Op::PopCount: return !target.hasVectorPopCount && !shapes.isUniform(value);
      case Op::Clz:
      case Op::Ctz: return !target.hasVectorZeroCounts && !shapes.isUniform(value);
      case Op::UDiv: return !shapes.isUniform(value);
      case Op::Load: {
        const MemoryAccess load = MemoryAccess::of(function, value);
        if (!shapes.isUniform(load.pointer) && isPlainLoad(load))
          return !isDisplacedWord(function, load) || isPatterned(function, shapes, load);
        break;
      }
      case Op::Store: {
        const MemoryAccess store = MemoryAccess::of(function, value);
        if (store.access.bytes == 8 && !shapes.isUniform(store.offset)) return true;
        break;
      }
      default: break;
    }
    const std::span<const Value> args = function.args(value);
    return !has(inst.op, kFloat) && (isVaryingWide(value) || std::any_of(args.begin(), args.end(), isVaryingWide));
  }

  Function run() {
    b_.reserve(2 * function_.size());
    for (Value value = 0; value < function_.size(); ++value) {
      const Op op = function_[value].op;
      if (op != Op::LoadArray && op != Op::StoreArray) continue;
      const Value element = op == Op::LoadArray ? value : function_.arg(value, 2);
      if (function_[element].type == Type::I64) second_[function_.arg(value, 0)] = 0;
    }
    for (Value value = 0; value < function_.size(); ++value) {
      const Inst& inst = function_[value];
      if (inst.op == Op::Array && second_[value] != kNoValue)
        second_[value] = b_.emit(inst.op, inst.type, {}, inst.imm, inst.flags);
      if (!isIllegal(function_, shapes_, target_, value)) {
        copier_.copy(value);
        continue;
      }
      b_.locate(value);
      const Operand result = accessesMemory(inst.op) ? access(value) : rewrite(value);
      if (result.type != Type::Void) copier_[value] = result.in(b_);
    }
    return b_.finish();
  }

 private:
  Operand rewrite(Value value) {
    const Inst& inst = function_[value];
    args_.clear();
    for (const Value arg : function_.args(value)) args_.push_back(copyOf(arg));
    const auto second = [&] { return second_[function_.arg(value, 0)]; };
    switch (inst.op) {
      case Op::Var: second_[value] = b_.declare(Type::I32); return U32(b_, b_.declare(Type::I32));
      case Op::Get: return pack64({b_, b_.get(args_[0].in(b_))}, {b_, b_.get(second())});
      case Op::Set:
        b_.set(args_[0].in(b_), low32(U64(args_[1])).in(b_));
        b_.set(second(), high32(U64(args_[1])).in(b_));
        return {};
      case Op::LoadArray: {
        const auto word = [&](Value array) { return U32(b_, b_.emit(inst.op, Type::I32, {array, args_[1].in(b_)})); };
        if (inst.type == Type::Bool) return word(args_[0].in(b_)) != 0;
        return pack64(word(args_[0].in(b_)), word(second()));
      }
      case Op::StoreArray: {
        const auto put = [&](Value array, U32 word) {
          b_.emit(inst.op, Type::Void, {array, args_[1].in(b_), word.in(b_)});
        };
        const bool isWide = args_[2].type == Type::I64;
        put(args_[0].in(b_), isWide ? low32(U64(args_[2])) : select(Bool(args_[2]), U32(1), U32(0)));
        if (isWide) put(second(), high32(U64(args_[2])));
        return {};
      }
      case Op::Shuffle: return readLane(args_[0], U32(args_[1]));
      default: break;
    }
    if (!has(inst.op, kAlu)) fail(info(inst.op).name, " needs uniform pointers");
    const bool isWide = args_[inst.op == Op::Select ? 1 : 0].type == Type::I64;
    if (inst.op == Op::UDiv && !isWide && shapes_.isUniform(function_.arg(value, 1))) {
      return divideByUniform(U32(args_[0]), U32(args_[1]));
    }
    return isWide ? emulateWide(inst.op, args_) : emulateNarrow(inst.op, args_);
  }

  Operand copyOf(Value old) { return {&b_, copier_[old], function_[old].type}; }

  Operand access(Value value) {
    const MemoryAccess memory = MemoryAccess::of(function_, value);
    const Op op = memory.op;
    Address address{Pointer(copyOf(memory.pointer)), U32(copyOf(memory.offset)), memory.access.flags};
    if (memory.isChecked()) address.size = U32(copyOf(memory.size));
    if (shapes_.isUniform(memory.pointer)) return accessAt(value, address, shapes_.isUniform(memory.offset));

    if (op == Op::Atomic) {
      accessByPointer(address, std::array{AccessGroup::Member{value, 0}});
      return {};
    }
    if (!groups_) groups_.emplace(function_);
    const AccessGroup& group = groups_->of(value);
    if (op == Op::Load ? copier_[value] == kNoValue : value == group.last) {
      address.offset = (group.root == kNoValue ? U32(0) : U32(copyOf(group.root))) + group.lowest;
      if (!isPlainLoad(memory)) {
        accessByPointer(address, group.members);
      } else if (isDisplacedWord(function_, memory)) {
        loadPatterned(address, group.members);
      } else {
        const Address own{sumOf(address), 0};
        for (const auto [inst, at] : group.members) copier_[inst] = accessAt(inst, own + at, false).in(b_);
      }
    }
    return {};
  }

  using Members = std::span<const AccessGroup::Member>;

  static Operand wide(Op op, Operand a, Operand b) { return emulateWide(op, std::array{a, b}); }
  static Pointer sumOf(const Address& address) {
    return Pointer(wide(Op::Add, address.pointer, widen(address.offset)));
  }

  /// The same addresses with a uniform pointer, for the lanes that are near the first active one.
  struct Neighbourhood {
    Address address;
    Bool holdsLane;
  };

  /// Unless there is a size, `target` includes the offset.
  Neighbourhood findNeighbourhood(const Address& lowest, Pointer target) {
    const U32 leader = firstActiveLane(b_);
    Address address{Pointer(readLane(target, leader)), lowest.offset,
                    static_cast<uint8_t>(lowest.flags & (kVolatile | kRobust | kHuge))};
    if (lowest.size) {
      // These are buffers, and so they are few.
      address.size = shuffle(*lowest.size, leader);
      return {address, Bool(wide(Op::Eq, target, address.pointer)) & (*lowest.size == *address.size)};
    }
    // These may all differ. Those within a gigabyte of each other go together, as offsets from a common base.
    address.pointer -= 1u << 30;
    const U64 distance(wide(Op::Sub, target, address.pointer));
    address.offset = low32(distance);
    return {address, (high32(distance) | low32(distance) >> 31) == 0};
  }

  /// `generate` is given a function that makes the members' accesses, from the address of the first, in some branch.
  void accessInBranches(Members members, FunctionRef<void(FunctionRef<void(const Address&)>)> generate) {
    std::vector<AnyWidthVariable> results;
    results.reserve(members.size());
    for (const AccessGroup::Member& member : members) results.emplace_back(b_, function_[member.inst].type);
    generate([&](const Address& lowest) {
      for (size_t i = 0; i < members.size(); ++i) {
        const Operand result = accessAt(members[i].inst, lowest + members[i].at, false);
        if (result.type != Type::Void) results[i].set(result);
      }
    });
    for (size_t i = 0; i < members.size(); ++i) copier_[members[i].inst] = results[i].get().in(b_);
  }

  /// Serves the lanes in rounds that each have a uniform pointer. `lowest` is the address of the first member.
  void accessByPointer(const Address& lowest, Members members) {
    const Pointer target = lowest.size ? lowest.pointer : sumOf(lowest);
    accessInBranches(members, [&](FunctionRef<void(const Address&)> accessAll) {
      loop(b_, [&](Exit exit) {
        const Neighbourhood near = findNeighbourhood(lowest, target);
        when(near.holdsLane, [&] {
          accessAll(near.address);
          exit.take();
        });
      });
    });
  }

  /// As offsets from one pointer, patterned addresses are read as whole vectors. That is exact if every active lane is
  /// in one neighbourhood, which is tested at run time. Otherwise kHuge leaves each lane its own address.
  void loadPatterned(const Address& lowest, Members members) {
    const Address own{sumOf(lowest), 0, kHuge};
    const Neighbourhood near = findNeighbourhood(lowest, own.pointer);
    accessInBranches(members, [&](FunctionRef<void(const Address&)> accessAll) {
      rarely(
          anyMay(isActive(b_) & !near.holdsLane), [&] { accessAll(own); }, [&] { accessAll(near.address); });
    });
  }

  /// Makes the access at `address`, instead of at its own. Only a plain load's pointer may differ by lane.
  Operand accessAt(Value inst, const Address& address, bool offsetIsUniform) {
    const MemoryAccess memory = MemoryAccess::of(function_, inst);
    const Access access = memory.access;
    if (memory.op == Op::Atomic) {
      if (uses_.empty()) uses_ = countUses(function_);
      const auto perform = [&] {
        return emulateAtomic(b_, access.atomic, address, offsetIsUniform, copyOf(memory.value),
                             copyOf(memory.comparator), uses_[inst] != 0);
      };
      if (!access.has(kShared | kOwned)) return perform();
      // These are plain loads and stores, which another fiber must not come between.
      const AnyWidthVariable result(b_, memory.elementType());
      inTurn(b_, [&] { result.set(perform()); });
      return result.get();
    }
    if (access.bytes == 8 && access.has(kVolatile)) return accessUntorn(memory, address);
    if (memory.op == Op::Load) {
      if (access.bytes != 8) return loadBytes(b_, address, access.bytes);
      const U32 low = load<U32>(b_, address);
      return pack64(low, load<U32>(b_, address + 4));
    }
    const Operand stored = copyOf(memory.value);
    if (access.bytes == 8) {
      store(b_, address, low32(U64(stored)));
      store(b_, address + 4, high32(U64(stored)));
    } else {
      store(b_, address, stored, access.bytes);
    }
    return {};
  }

  /// Another thread may be watching, so the two halves go as one.
  Operand accessUntorn(const MemoryAccess& memory, const Address& address) {
    const Operand result = forEachLane(b_, true, Type::I64, [&](U32 lane) -> Operand {
      Address own{address.pointer, shuffle(address.offset, lane), address.flags};
      if (address.size) own.size = shuffle(*address.size, lane);
      if (memory.op == Op::Load) return load<U64>(b_, own);
      store(b_, own, readLane(copyOf(memory.value), lane));
      return U64(0);
    });
    return memory.op == Op::Load ? result : Operand{};
  }

  const Function& function_;
  const LaneAnalysis& shapes_;
  const TargetInfo& target_;
  Builder b_;
  Copier copier_;
  std::vector<Value> second_;   ///< The Var or Array that holds the high halves.
  std::vector<uint32_t> uses_;  ///< Counted at the first atomic.
  std::vector<Operand> args_;
  std::optional<AccessGroups> groups_;
};

}  // namespace

bool legalise(Function& function, const LaneAnalysis& shapes, const TargetInfo& target) {
  for (Value value = 0; value < function.size(); ++value) {
    if (Legaliser::isIllegal(function, shapes, target, value)) {
      function = Legaliser(function, shapes, target).run();
      return true;
    }
  }
  return false;
}

}  // namespace pumice::backend
