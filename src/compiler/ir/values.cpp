#include "compiler/ir/values.hpp"

#include <cassert>

#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/memory_access.hpp"
#include "util/error.hpp"

namespace pumice::ir {
namespace {

/// `access` has what is particular to its opcode.
Value emitAt(Builder& b, MemoryAccess access, const Address& address) {
  assert(std::has_single_bit(access.access.bytes) && access.access.bytes <= 8);
  access.access.flags = address.flags;
  access.access.order = address.order;
  access.pointer = address.pointer.in(b);
  access.offset = address.offset.in(b);
  if (address.size) access.size = address.size->in(b);
  return access.emit(b);
}

uint8_t bytesOf(Type type) { return type == Type::I64 ? 8 : 4; }

template <typename Signed, typename Unsigned>
Operand divideSigned(Signed a, Signed b) {
  constexpr uint32_t kTopBit = Signed::kType == Type::I64 ? 63 : 31;
  const std::optional<uint64_t> divisor = b.constant();
  if (divisor && std::has_single_bit(*divisor) && *divisor >> kTopBit == 0) {
    // A shift rounds down, so a negative number is first raised by b - 1: -5 / 4 is (-5 + 3) >> 2.
    return (a + ((a >> kTopBit) & (b - 1))) >> std::countr_zero(*divisor);
  }
  // With a sign of -1, `(q ^ sign) - sign` is -q.
  const Signed sign = (a ^ b) >> kTopBit;
  return (Signed(Unsigned(abs(a)) / Unsigned(abs(b))) ^ sign) - sign;
}

void branch(Bool condition, uint8_t flags, Body then, const Body* otherwise) {
  if (const std::optional<uint64_t> known = condition.constant()) {
    if (*known != 0) return then();
    if (otherwise != nullptr) (*otherwise)();
    return;
  }
  Builder& b = *condition.builder;
  b.beginIf(condition.in(b), flags);
  then();
  if (otherwise != nullptr) {
    b.beginElse();
    (*otherwise)();
  }
  b.end();
}

}  // namespace

Operand apply(Op op, std::initializer_list<Operand> operands, uint64_t imm) {
  const Operand* const list = operands.begin();
  Builder* builder = nullptr;
  for (const Operand& operand : operands) {
    assert(builder == nullptr || operand.builder == nullptr || operand.builder == builder);
    if (operand.builder != nullptr) builder = operand.builder;
  }
  const Type worksOn = list[typedOperand(op)].type;
  const Type type = resultType(op, worksOn);
  if (builder == nullptr) {
    if (op == Op::Any || op == Op::Shuffle) return list[0];
    const auto bits = [&](size_t index) { return index < operands.size() ? list[index].payload : 0; };
    return {nullptr, evaluate(op, worksOn, bits(0), bits(1), bits(2), imm), type};
  }
  std::array<Value, 3> args{};
  for (size_t i = 0; i < operands.size(); ++i) args[i] = list[i].in(*builder);
  return {builder, builder->emit(op, type, std::span(args).first(operands.size()), imm), type};
}

Operand divide(Operand a, Operand b, bool isSigned) {
  if (!isSigned) return apply(Op::UDiv, {a, b});
  return a.type == Type::I64 ? divideSigned<I64, U64>(I64(a), I64(b)) : divideSigned<I32, U32>(I32(a), I32(b));
}

F32 polynomial(F32 x, std::initializer_list<float> coefficients) {
  auto coefficient = std::rbegin(coefficients);
  F32 sum = *coefficient;
  while (++coefficient != std::rend(coefficients)) sum = fma(sum, x, F32(*coefficient));
  return sum;
}

Operand loadBytes(Builder& b, const Address& address, uint32_t bytes) {
  const MemoryAccess load{.op = Op::Load, .access = {.bytes = static_cast<uint8_t>(bytes)}};
  return {&b, emitAt(b, load, address), load.elementType()};
}

void store(Builder& b, const Address& address, Operand value, uint32_t bytes) {
  const Access access{.bytes = bytes != 0 ? static_cast<uint8_t>(bytes) : bytesOf(value.type)};
  emitAt(b, {.op = Op::Store, .access = access, .value = value.in(b)}, address);
}

Operand atomic(Builder& b, AtomicOp op, const Address& address, Operand value, std::optional<Operand> comparator) {
  const MemoryAccess update{.op = Op::Atomic,
                            .access = {.bytes = bytesOf(value.type), .atomic = op},
                            .value = value.in(b),
                            .comparator = comparator.value_or(value).in(b)};
  return {&b, emitAt(b, update, address), value.type};
}

void call(Builder& b, Pointer callable, Pointer context, std::span<const Operand> args, std::span<U32> results) {
  std::vector<Value> operands{callable.in(b), context.in(b)};
  for (const Operand& arg : args) operands.push_back(arg.in(b));
  const Value tuple = b.emit(Op::Call, Type::Tuple, operands, results.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = {b, b.emit(Op::Result, Type::I32, {tuple}, i)};
}

void when(Bool condition, Body then) { branch(condition, 0, then, nullptr); }
void when(Bool condition, Body then, Body otherwise) { branch(condition, 0, then, &otherwise); }
void rarely(Bool condition, Body then) { branch(condition, kCold, then, nullptr); }
void rarely(Bool condition, Body then, Body otherwise) { branch(condition, kCold, then, &otherwise); }

// The condition always holds. It depends on the fiber, which is what parts twins in lockstep.
void inTurn(Builder& b, Body body) {
  b.beginIf((fiberIndex(b) != 0xffff).in(b), kInTurn);
  body();
  b.end();
}

void block(Builder& b, FunctionRef<void(Exit)> body) {
  body({&b, b.beginBlock()});
  b.end();
}

void loop(Builder& b, FunctionRef<void(Exit)> body) {
  block(b, [&](Exit exit) {
    b.beginLoop(kBounded);
    body(exit);
    b.end();
  });
}

void forRange(Builder& b, U32 first, U32 limit, U32 step, FunctionRef<void(U32)> body) {
  const Variable<U32> counter(b, first);
  loop(b, [&](Exit exit) {
    const U32 index = counter.get();
    exit.takeIf(index >= limit);
    body(index);
    counter.set(index + step);
  });
}

void repeat(Builder& b, U32 first, U32 step, FunctionRef<Bool(U32)> body, uint8_t flags) {
  const Variable<U32> counter(b, first);
  block(b, [&](Exit exit) {
    b.beginLoop(kRolled | flags);
    const U32 index = counter.get();
    exit.takeIf(!body(index));
    counter.set(index + step);
    b.end();
  });
}

void forEachDistinct(Builder& b, U32 value, FunctionRef<void(U32)> body) {
  if (value.constant()) return body(value);
  loop(b, [&](Exit exit) {
    const U32 chosen = shuffle(value, firstActiveLane(b));
    when(value == chosen, [&] {
      body(chosen);
      exit.take();
    });
  });
}

}  // namespace pumice::ir
