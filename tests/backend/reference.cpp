#include "reference.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/backend/kernel.hpp"
#include "compiler/ir/evaluate.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"

namespace pumice::test {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

/// Empty where the IR promises no particular value.
using Bits = std::optional<uint64_t>;
using Lanes = std::array<Bits, ir::kMaxLanes>;

constexpr uint64_t kMaxSteps = 1'000'000;

uint64_t defined(Bits bits) {
  if (!bits) throw IllDefined("an undefined value matters");
  return *bits;
}

uint64_t combine(ir::AtomicOp atomic, Type type, uint64_t old, uint64_t value, uint64_t comparator) {
  constexpr std::array kOps = {Op::Add,  Op::And,  Op::Or,   Op::Xor,  Op::UMin, Op::UMax,
                               Op::SMin, Op::SMax, Op::FAdd, Op::FMin, Op::FMax};
  if (atomic == ir::AtomicOp::Exchange) return value;
  if (atomic == ir::AtomicOp::CompareExchange) return old == comparator ? value : old;
  return ir::evaluate(kOps[static_cast<size_t>(atomic)], type, old, value, 0, 0);
}

/// The launch's memory, and who has touched each byte of it since the last barrier.
class Memory {
 public:
  enum class Use : uint8_t { Read, Write, Atomic };

  explicit Memory(const Launch& launch) : launch_(launch), touches_(divideRoundingUp(launch.work.size(), kPageBytes)) {}

  uint64_t read(uint64_t address, uint32_t bytes) const {
    uint64_t value = 0;
    const std::byte* source = find(launch_.constants, address, bytes);
    std::memcpy(&value, source != nullptr ? source : writable(address, bytes), bytes);
    return value;
  }
  void write(uint64_t address, uint32_t bytes, uint64_t value) { std::memcpy(writable(address, bytes), &value, bytes); }

  /// Gives whether the invocation is alone in using these bytes.
  bool touch(uint64_t address, uint32_t bytes, Use use, uint32_t invocation) {
    if (use == Use::Read && find(launch_.constants, address, bytes) != nullptr) return true;
    bool alone = true;
    const auto offset = static_cast<size_t>(writable(address, bytes) - launch_.work.data());
    std::vector<Touch>& page = touches_[offset / kPageBytes];
    page.resize(kPageBytes);
    for (Touch& touch : std::span(page).subspan(offset % kPageBytes, bytes)) {
      if (touch.epoch != epoch_) touch = {.epoch = epoch_, .first = invocation};
      touch.several |= touch.first != invocation;
      touch.uses |= 1 << static_cast<int>(use);
      const bool races = !std::has_single_bit(touch.uses) || use == Use::Write;
      if (touch.several && races) throw IllDefined("invocations race");
      alone &= !touch.several;
    }
    return alone;
  }
  void passBarrier() { ++epoch_; }

 private:
  static constexpr size_t kPageBytes = 256;

  struct Touch {
    uint32_t epoch = 0;
    uint32_t first = 0;
    uint8_t uses = 0;
    bool several = false;
  };

  template <typename Byte>
  static Byte* find(std::span<Byte> memory, uint64_t address, uint32_t bytes) {
    const uint64_t offset = address - reinterpret_cast<uintptr_t>(memory.data());
    return offset < memory.size() && offset + bytes <= memory.size() ? &memory[offset] : nullptr;
  }
  std::byte* writable(uint64_t address, uint32_t bytes) const {
    std::byte* found = find(launch_.work, address, bytes);
    if (found == nullptr || address % bytes != 0) throw IllDefined("an access is stray or misaligned");
    return found;
  }

  const Launch& launch_;
  std::vector<std::vector<Touch>> touches_;
  uint32_t epoch_ = 1;
};

class Fiber {
 public:
  Fiber(const ir::Function& function, const Launch& launch, Memory& memory, uint32_t index)
      : function_(function),
        launch_(launch),
        memory_(memory),
        index_(index),
        active_(lowBits(launch.lanes)),
        own_(function.size()),
        latest_(function.size()) {}

  /// Gives the Barrier at which it stopped, or kNoValue at the end.
  Value resume() {
    while (next_ < function_.size()) {
      if (++steps_ > kMaxSteps) throw IllDefined("it does not end");
      const Value value = next_++;
      const Op op = function_[value].op;
      if (has(op, ir::kControl)) {
        followControl(value);
      } else if (op == Op::Barrier && active_ != 0) {
        return value;
      } else if (has(op, ir::kUnscoped) || active_ != 0) {
        execute(value);
      }
    }
    return ir::kNoValue;
  }

 private:
  struct Construct {
    Value opener;
    uint32_t waiting = 0;  ///< The lanes that take the Else.
    uint32_t done = 0;     ///< The lanes that have reached the End.
  };

  bool isActive(uint32_t lane) const { return (active_ >> lane & 1) != 0; }
  /// An invocation sees what it computed itself. An inactive lane has what pure opcodes last left in it.
  Bits at(Value value, uint32_t lane) const { return (isActive(lane) ? own_ : latest_)[value][lane]; }
  Bits arg(Value value, uint32_t index, uint32_t lane) const { return at(function_.arg(value, index), lane); }

  void followControl(Value value) {
    const ir::Inst& inst = function_[value];
    if (ir::opensConstruct(inst.op)) open_.push_back({value});
    if (inst.op == Op::If) {
      for (uint32_t lane = 0; lane < launch_.lanes; ++lane) {
        if (isActive(lane) && defined(arg(value, 0, lane)) == 0) open_.back().waiting |= 1U << lane;
      }
      active_ &= ~open_.back().waiting;
    } else if (inst.op == Op::Else) {
      open_.back().done = std::exchange(active_, std::exchange(open_.back().waiting, 0));
    } else if (inst.op == Op::Break) {
      std::find_if(open_.begin(), open_.end(), [&](const Construct& c) { return c.opener == inst.imm; })->done |=
          std::exchange(active_, 0);
    } else if (inst.op == Op::End && function_[open_.back().opener].op == Op::Loop && active_ != 0) {
      next_ = open_.back().opener + 1;
    } else if (inst.op == Op::End) {
      active_ |= open_.back().waiting | open_.back().done;
      open_.pop_back();
    }
  }

  void execute(Value value) {
    const Op op = function_[value].op;
    if (op == Op::Call) call(value);
    const bool everyLane = has(op, ir::kPure) || op == Op::Active;
    for (uint32_t lane = 0; lane < launch_.lanes; ++lane) {
      latest_[value][lane] = everyLane ? compute(value, lane) : isActive(lane) ? perform(value, lane) : Bits();
      if (isActive(lane) || has(op, ir::kUnscoped)) own_[value][lane] = latest_[value][lane];
    }
  }

  Bits compute(Value value, uint32_t lane) {
    const ir::Inst& inst = function_[value];
    switch (inst.op) {
      case Op::Const: return inst.imm;
      case Op::Undef:
      case Op::Tuple: return {};
      case Op::Constants: return reinterpret_cast<uintptr_t>(launch_.constants.data());
      case Op::Work: return reinterpret_cast<uintptr_t>(launch_.work.data());
      case Op::Fiber: return index_;
      case Op::LaneId: return lane;
      case Op::Active: return isActive(lane);
      case Op::Result: return member(function_.arg(value, 0), static_cast<uint32_t>(inst.imm), lane);
      case Op::Ballot: return ballot(function_.arg(value, 0));
      case Op::Any: return ballot(function_.arg(value, 0)) ? Bits(ballot(function_.arg(value, 0)) != 0) : Bits();
      case Op::LaneBit: return arg(value, 0, lane) ? Bits(defined(arg(value, 0, lane)) >> lane & 1) : Bits();
      case Op::Shuffle:
      case Op::Shuffle2: return shuffle(value, lane);
      default: return alu(value, lane);
    }
  }

  Bits member(Value tuple, uint32_t index, uint32_t lane) {
    return function_[tuple].op == Op::Tuple ? arg(tuple, index, lane) : slots_[{tuple, index}][lane];
  }

  Bits ballot(Value condition) const {
    uint64_t bits = 0;
    for (uint32_t lane = 0; lane < launch_.lanes; ++lane) {
      if (!at(condition, lane)) return {};
      bits |= defined(at(condition, lane)) << lane;
    }
    return bits;
  }

  Bits shuffle(Value value, uint32_t lane) const {
    const uint32_t sources = function_[value].argCount - 1;
    const Bits from = arg(value, sources, lane);
    return from ? arg(value, *from / launch_.lanes % sources, *from % launch_.lanes) : Bits();
  }

  Bits alu(Value value, uint32_t lane) const {
    const ir::Inst& inst = function_[value];
    if (!has(inst.op, ir::kAlu)) fail("the reference cannot run ", info(inst.op).name);
    std::array<Bits, 3> in{0, 0, 0};
    for (uint32_t index = 0; index < inst.argCount; ++index) in[index] = arg(value, index, lane);
    if (inst.op == Op::Select && in[0]) return in[0] != 0 ? in[1] : in[2];
    if (inst.op == Op::And && (in[0] == 0 || in[1] == 0)) return 0;
    if (!in[0] || !in[1] || !in[2]) return {};
    const Type type = function_[function_.arg(value, has(inst.op, ir::kShift) ? 0 : inst.argCount - 1)].type;
    return ir::evaluate(inst.op, type, defined(in[0]), defined(in[1]), defined(in[2]), inst.imm);
  }

  Bits perform(Value value, uint32_t lane) {
    switch (function_[value].op) {
      case Op::Var: return slots_[{value, 0}][lane] = {};
      case Op::Get: return slots_[{function_.arg(value, 0), 0}][lane];
      case Op::Set: return slots_[{function_.arg(value, 0), 0}][lane] = arg(value, 1, lane);
      case Op::LoadArray: return inArray(value, lane) ? arraySlot(value, lane) : Bits();
      case Op::StoreArray:
        if (!inArray(value, lane)) throw IllDefined("a store misses its array");
        return arraySlot(value, lane) = arg(value, 2, lane);
      case Op::Load: return access(value, lane, 0, Memory::Use::Read);
      case Op::Store: return access(value, lane, 1, Memory::Use::Write);
      case Op::Atomic: return access(value, lane, 2, Memory::Use::Atomic);
      default: return {};
    }
  }

  bool inArray(Value value, uint32_t lane) const {
    return defined(arg(value, 1, lane)) < function_[function_.arg(value, 0)].imm;
  }
  Bits& arraySlot(Value value, uint32_t lane) {
    return slots_[{function_.arg(value, 0), defined(arg(value, 1, lane))}][lane];
  }

  Bits access(Value value, uint32_t lane, uint32_t pointerOperand, Memory::Use use) {
    const ir::Inst& inst = function_[value];
    const auto [bytes, flags, atomic, order] = ir::Access::decode(inst.imm);
    const auto operand = [&](uint32_t index) { return defined(arg(value, index, lane)); };
    const uint64_t offset = operand(pointerOperand + 1);
    if (inst.argCount == pointerOperand + 3 && offset + bytes > operand(pointerOperand + 2)) {
      return use == Memory::Use::Read && (flags & ir::kRobust) != 0 ? Bits(0) : Bits();
    }
    const uint64_t address = operand(pointerOperand) + offset;
    const bool alone = memory_.touch(address, bytes, use, index_ * launch_.lanes + lane);
    const uint64_t old = memory_.read(address, bytes);
    if (use == Memory::Use::Write) memory_.write(address, bytes, operand(0));
    if (use == Memory::Use::Atomic)
      memory_.write(address, bytes, combine(atomic, inst.type, old, operand(0), operand(1)));
    return alone || use == Memory::Use::Read ? Bits(old) : Bits();
  }

  void call(Value value) {
    const ir::Inst& inst = function_[value];
    std::vector<ir::Pattern> io(std::max<size_t>(inst.argCount, inst.imm));
    for (uint32_t lane = 0; lane < launch_.lanes; ++lane) {
      for (uint32_t index = 2; index < inst.argCount && isActive(lane); ++index) {
        io[index - 2][lane] = static_cast<uint32_t>(defined(arg(value, index, lane)));
      }
    }
    const auto pointer = [&](uint32_t index) { return defined(arg(value, index, std::countr_zero(active_))); };
    std::bit_cast<const backend::Callable*>(pointer(0))->run(std::bit_cast<const void*>(pointer(1)), io.data());
    for (uint32_t lane = 0; lane < launch_.lanes; ++lane) {
      for (uint32_t index = 0; index < inst.imm && isActive(lane); ++index)
        slots_[{value, index}][lane] = io[index][lane];
    }
  }

  const ir::Function& function_;
  const Launch& launch_;
  Memory& memory_;
  uint32_t index_;
  uint32_t active_;
  Value next_ = 0;
  uint64_t steps_ = 0;
  std::vector<Construct> open_;
  std::vector<Lanes> own_;
  std::vector<Lanes> latest_;
  /// Of each Var, Array and Call.
  std::map<std::pair<Value, uint64_t>, Lanes> slots_;
};

}  // namespace

void runReference(const ir::Function& function, const Launch& launch) {
  const FloatMode mode;
  Memory memory(launch);
  std::vector<Fiber> fibers;
  fibers.reserve(launch.fibers);
  for (uint32_t index = 0; index < launch.fibers; ++index) fibers.emplace_back(function, launch, memory, index);
  for (bool running = true; running; memory.passBarrier()) {
    running = false;
    for (Fiber& fiber : fibers) running |= fiber.resume() != ir::kNoValue;
  }
}

}  // namespace pumice::test
