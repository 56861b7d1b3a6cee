// Handlers are plain loops over the lanes, made from the opcode table, which the C++ compiler vectorises. ALU
// handlers always compute kMaxLanes; lanes beyond the kernel's width are never looked at.
#include "compiler/backend/interpreter_steps.hpp"

#include <atomic>
#include <cstring>
#include <utility>

#include "compiler/backend/kernel.hpp"
#include "compiler/backend/linear.hpp"
#include "compiler/backend/targets.hpp"
#include "compiler/ir/alu.hpp"
#include "compiler/ir/evaluate.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/unaligned.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// One step in one fiber.
struct Context {
  const Step& step;
  FiberState& state;

  const Pattern& lanes(uint32_t arg) const { return state.reg(step.args[arg]).lanes; }
  uint64_t scalar(uint32_t arg) const { return state.reg(step.args[arg]).scalar; }
  void give(uint64_t value) const { state.reg(step.result).scalar = value; }
  template <typename Lane>
  void giveLanes(Lane lane) const {
    Pattern& result = state.reg(step.result).lanes;
    // A result never shares a register with an operand.
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (uint32_t l = 0; l < kMaxLanes; ++l) result[l] = static_cast<uint32_t>(lane(l));
  }
  void copy(uint32_t to, const Register& from) const {
    Context{{.result = to}, state}.giveLanes([&](uint32_t l) { return from.lanes[l]; });
  }
  void broadcast(uint32_t value) const {
    giveLanes([&](uint32_t) { return value; });
  }

  LinearAccess access() const { return LinearAccess::decode(step.imm); }
  std::byte* address(uint64_t pointer, uint32_t offset) const {
    return std::bit_cast<std::byte*>(pointer + offset) + access().displacement;
  }
  std::byte* address(uint32_t offset) const { return address(scalar(0), offset); }
  std::byte* address() const { return address(static_cast<uint32_t>(scalar(1))); }
};

using Body = void (*)(Context);

// Each handler calls the next, as a jump, so that each has its own entry in the branch predictor.
template <Body body>
[[gnu::flatten]] const Step* portable(const Step* step, FiberState& state) {
  body({*step, state});
  return step[1].run(step + 1, state);
}

#if defined(PUMICE_HOST_VECTORS)
template <Body body>
[[gnu::flatten, PUMICE_HOST_VECTORS]] const Step* withHostVectors(const Step* step, FiberState& state) {
  body({*step, state});
  return step[1].run(step + 1, state);
}
#endif

/// For handlers that gain from the best vectors this CPU has.
template <Body body>
Step::Handler vectorised() {
#if defined(PUMICE_HOST_VECTORS)
  if (hasHostVectors()) return withHostVectors<body>;
#endif
  return portable<body>;
}

uint32_t maskOf(bool holds) { return holds ? UINT32_MAX : 0; }

template <Op op>
void vectorAlu(Context c) {
  const Pattern& x = c.lanes(0);
  const Pattern& y = c.lanes(1);
  const Pattern& z = c.lanes(2);
  const uint64_t imm = c.step.imm;
  c.giveLanes([&](uint32_t l) {
    const auto result = static_cast<uint32_t>(alu::Semantics<op>::template apply<uint32_t>(x[l], y[l], z[l], imm));
    return info(op).result == ResultRule::Bool ? -result : result;
  });
}

template <Op op, Type type>
void scalarAlu(Context c) {
  using Word = std::conditional_t<type == Type::I64, uint64_t, uint32_t>;
  const uint64_t result = alu::Semantics<op>::template apply<Word>(c.scalar(0), c.scalar(1), c.scalar(2), c.step.imm);
  c.give(result & allOnes(resultType(op, type)));
}

template <Op op>
void doubleAlu(Context c) {
  using Word = std::conditional_t<has(op, k64 | kOnly64), uint64_t, uint32_t>;
  const auto pair = [&](uint32_t arg, size_t i) {
    return read<uint64_t>(reinterpret_cast<const std::byte*>(c.lanes(arg).data()) + 8 * i);
  };
  std::array<uint64_t, kMaxLanes / 2> results;
  for (size_t i = 0; i < results.size(); ++i) {
    const uint64_t result = alu::Semantics<op>::template apply<Word>(pair(0, i), pair(1, i), pair(2, i), 0);
    results[i] = info(op).result == ResultRule::Bool ? -result : result & allOnes(resultType(op, Type::I64));
  }
  c.giveLanes([&](size_t l) { return read<uint32_t>(reinterpret_cast<const std::byte*>(results.data()) + 4 * l); });
}

/// `type` is what the opcode works on, or Void if it stands in a Double.
template <Op op>
Step::Handler aluHandler(Type type) {
  if constexpr (has(op, kFloat) && (has(op, k64 | kOnly64) || info(op).result == ResultRule::I64)) {
    if (type == Type::Void) return vectorised<doubleAlu<op>>();
  }
  if constexpr (!has(op, kFloat | kPacked)) {
    if (type == Type::Bool) return portable<scalarAlu<op, Type::Bool>>;
    if (type == Type::I32) return portable<scalarAlu<op, Type::I32>>;
    if constexpr (has(op, k64 | kOnly64)) {
      if (type == Type::I64) return portable<scalarAlu<op, Type::I64>>;
    }
  }
  return vectorised<vectorAlu<op>>();
}

Step::Handler aluHandler(Op op, Type type) {
  switch (op) {
#define OP(...)
#define ALU(name, ...) \
  case Op::name:       \
    return aluHandler<Op::name>(type);
#include "compiler/ir/opcodes.def"
#undef ALU
#undef OP
    default: fail(info(op).name, " is not an ALU opcode");
  }
}

/// Four lanes, which every processor has in one register.
using Quad [[gnu::vector_size(16)]] = uint32_t;

Quad quadOf(const Pattern& lanes, uint32_t first) {
  return read<Quad>(reinterpret_cast<const std::byte*>(&lanes[first]));
}

template <typename Make>
void giveQuads(Context c, Make make) {
  Pattern& result = c.state.reg(c.step.result).lanes;
#pragma GCC unroll 2
  for (uint32_t first = 0; first < kMaxLanes; first += 8) {
    // In one store, from which the next handler's load can be forwarded.
    const auto both = __builtin_shufflevector(make(first), make(first + 4), 0, 1, 2, 3, 4, 5, 6, 7);
    std::memcpy(&result[first], &both, sizeof both);
  }
}

constexpr Pattern kLaneBits = {1,     2,     4,     8,     0x10,   0x20,   0x40,   0x80,
                               0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};

template <uint32_t lanes>
uint32_t bitsOf(const Pattern& mask) {
  uint32_t bits = 0;
  for (uint32_t l = 0; l < lanes; ++l) bits |= mask[l] & kLaneBits[l];
  return bits;
}

/// Picks from the first `sources` operands, eight lanes at a time.
template <uint32_t lanes, uint32_t sources>
void shuffleFrom(Context c, const Pattern& indices) {
  using Octet [[gnu::vector_size(32)]] = uint32_t;
#pragma GCC unroll 2
  for (uint32_t first = 0; first < lanes; first += 8) {
    Octet wanted;
    std::memcpy(&wanted, &indices[first], sizeof wanted);
    wanted %= sources * lanes;
    Octet result{};
#pragma GCC unroll 4
    for (uint32_t from = 0; from < sources * lanes; from += 8) {
      Octet part;
      std::memcpy(&part, &c.lanes(from / lanes)[from % lanes], sizeof part);
#if defined(__clang__)
      const Octet whole = part;
      for (uint32_t l = 0; l < 8; ++l) part[l] = whole[wanted[l] % 8];
#else
      part = __builtin_shuffle(part, wanted);
#endif
      result = wanted / 8 == from / 8 ? part : result;
    }
    std::memcpy(&c.state.reg(c.step.result).lanes[first], &result, sizeof result);
  }
}

/// The handlers that depend on the kernel's width.
template <uint32_t lanes>
struct Across {
  static void any(Context c) { c.give(bitsOf<lanes>(c.lanes(0)) != 0 ? 1 : 0); }
  static void ballot(Context c) { c.give(bitsOf<lanes>(c.lanes(0))); }
  static void shuffle(Context c) { shuffleFrom<lanes, 1>(c, c.lanes(1)); }
  static void shuffle2(Context c) { shuffleFrom<lanes, 2>(c, c.lanes(2)); }
  template <uint32_t sources>
  static void permute(Context c) {
    shuffleFrom<lanes, sources>(c, c.state.patterns[c.step.imm]);
  }

  template <size_t bytes, bool pointersDiffer = false>
  static void loadChunks(Context c) {
    uint32_t left = c.access().lanes;
    const std::byte* chunk = nullptr;
    const auto next = [&] {
      const uint32_t lane = std::countr_zero(std::exchange(left, left & (left - 1)));
      return c.address(pointersDiffer ? uint64_t{c.lanes(0)[lane]} << 32 : c.scalar(0), c.lanes(1)[lane]);
    };
    std::array<Quad, kMaxLanes / 4> quads{};
#pragma GCC unroll 4
    for (uint32_t i = 0; i < lanes / 4; ++i) {
      if constexpr (bytes == 4) {
        quads[i] = Quad{read<uint32_t>(next()), read<uint32_t>(next()), read<uint32_t>(next()), read<uint32_t>(next())};
      } else if constexpr (bytes == 8) {
        using Pair [[gnu::vector_size(16)]] = uint64_t;
        quads[i] = std::bit_cast<Quad>(Pair{read<uint64_t>(next()), read<uint64_t>(next())});
      } else {
        chunk = i % (bytes / 16) == 0 ? next() : chunk + 16;
        quads[i] = read<Quad>(chunk);
      }
    }
    giveQuads(c, [&](uint32_t first) { return quads[first / 4]; });
  }

  template <size_t bytes>
  static void scatter(Context c) {
    for (const uint32_t lane : SetBits(bitsOf<lanes>(c.lanes(2)))) {
      const ChunkPosition chunk = ChunkPosition::of(lane, bytes);
      std::memcpy(c.address(c.lanes(1)[lane]), &c.lanes(3 + chunk.vector)[chunk.word], bytes);
    }
  }

  static void scatterStrided(Context c) {
    const LinearAccess access = c.access();
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      const ChunkPosition chunk = ChunkPosition::of(lane, access.bytes);
      std::memcpy(c.address() + size_t{lane} * access.lanes, &c.lanes(3 + chunk.vector)[chunk.word], access.bytes);
    }
  }

  static void loadQuads(Context c) {
    Pattern& result = c.state.reg(c.step.result).lanes;
    for (size_t quad = 0; quad < lanes / 4; ++quad)
      std::memcpy(&result[4 * quad], c.address() + quad * c.access().lanes, sizeof(Quad));
  }

  template <typename Word>
  struct Of {
    static void loadScalar(Context c) { c.give(read<Word>(c.address())); }
    static void loadSplat(Context c) { c.broadcast(read<Word>(c.address())); }
    static void loadVector(Context c) {
      // Loads may read a whole Register, whatever the width.
      const std::byte* const address = c.address();
      c.giveLanes([&](uint32_t l) { return read<Word>(address + l * sizeof(Word)); });
    }
    static void storeScalar(Context c) { write<Word>(c.address(), c.scalar(2)); }
    static void storeLane(Context c) { write<Word>(c.address(), c.lanes(2)[0]); }
    static void storeVector(Context c) {
      const uint32_t run = c.access().lanes;
      std::byte* const address = c.address() - (run == 0 ? 0 : std::countr_zero(run) * sizeof(Word));
      const Pattern values = c.lanes(2);
      const uint32_t bits = bitsOf<lanes>(c.lanes(3)) & (run == 0 ? UINT32_MAX : run);
      if (std::popcount(bits) == lanes) {
        for (uint32_t l = 0; l < lanes; ++l) write<Word>(address + l * sizeof(Word), values[l]);
        return;
      }
      for (const uint32_t lane : SetBits(bits)) write<Word>(address + lane * sizeof(Word), values[lane]);
    }
    static std::atomic_ref<Word> cell(Context c) { return std::atomic_ref(*reinterpret_cast<Word*>(c.address())); }
    static void fetchAdd(Context c) { c.give(cell(c).fetch_add(c.scalar(2))); }
    static void compareSwap(Context c) {
      auto expected = static_cast<Word>(c.scalar(3));
      cell(c).compare_exchange_strong(expected, c.scalar(2));
      c.give(expected);
    }

    static Step::Handler handler(Op op, bool onVector) {
      switch (op) {
        case Op::LoadScalar: return onVector ? vectorised<loadSplat>() : portable<loadScalar>;
        case Op::LoadVector: return vectorised<loadVector>();
        case Op::StoreScalar: return onVector ? portable<storeLane> : portable<storeScalar>;
        case Op::StoreVector: return vectorised<storeVector>();
        case Op::FetchAdd: return portable<fetchAdd>;
        case Op::CompareSwap: return portable<compareSwap>;
        default: fail(info(op).name, " is not linear IR");
      }
    }
  };

  static Step::Handler handler(const Function& function, Value value) {
    const Inst& inst = function[value];
    const uint32_t bytes = LinearAccess::decode(inst.imm).bytes;
    switch (inst.op) {
      case Op::Any: return vectorised<any>();
      case Op::Ballot: return vectorised<ballot>();
      case Op::Shuffle: return vectorised<shuffle>();
      case Op::Shuffle2: return vectorised<shuffle2>();
      case Op::Permute:
        return function.arg(value, 0) == function.arg(value, 1) ? vectorised<permute<1>>() : vectorised<permute<2>>();
      case Op::LoadVector:
        if (LinearAccess::decode(inst.imm).lanes != 0) return portable<loadQuads>;
        break;
      case Op::Scatter: {
        if (function[function.arg(value, 1)].type != Type::Vec) return portable<scatterStrided>;
        constexpr Step::Handler kBySize[] = {portable<scatter<1>>, portable<scatter<2>>, portable<scatter<4>>,
                                             portable<scatter<8>>, portable<scatter<16>>};
        return kBySize[std::countr_zero(bytes)];
      }
      case Op::LoadChunks: {
        const Step::Handler kBySize[] = {vectorised<loadChunks<4>>(), vectorised<loadChunks<8>>(),
                                         vectorised<loadChunks<16>>(), vectorised<loadChunks<32>>(),
                                         vectorised<loadChunks<64>>()};
        const Step::Handler kByPointers[] = {vectorised<loadChunks<4, true>>(), vectorised<loadChunks<8, true>>(),
                                             vectorised<loadChunks<16, true>>()};
        return (function[function.arg(value, 0)].type == Type::Vec ? kByPointers
                                                                   : kBySize)[std::countr_zero(bytes) - 2];
      }
      default: break;
    }
    const bool onVector = function[inst.op == Op::StoreScalar ? function.arg(value, 2) : value].type == Type::Vec;
    constexpr Step::Handler (*kBySize[])(Op, bool) = {Of<uint8_t>::handler, Of<uint16_t>::handler,
                                                      Of<uint32_t>::handler, Of<uint64_t>::handler};
    return kBySize[std::countr_zero(bytes) % 4](inst.op, onVector);
  }
};

template <uint32_t widest>
Step::Handler handlerOfWidth(const Function& function, Value value, uint32_t lanes) {
  if constexpr (widest > kMinLanes) {
    if (lanes < widest) return handlerOfWidth<widest / 2>(function, value, lanes);
  }
  return Across<widest>::handler(function, value);
}

const std::byte* tableEntry(Context c) { return static_cast<const std::byte*>(c.state.table) + c.step.imm; }

void scalarConstant(Context c) { c.give(c.step.imm); }
void vectorConstant(Context c) { c.broadcast(c.step.imm); }
void maskConstant(Context c) { c.broadcast(maskOf(c.step.imm != 0)); }
void pattern(Context c) { c.state.reg(c.step.result).lanes = c.state.patterns[c.step.imm]; }
void table32(Context c) { c.give(read<uint32_t>(tableEntry(c))); }
void table64(Context c) { c.give(read<uint64_t>(tableEntry(c))); }
void tableSplat(Context c) { c.broadcast(read<uint32_t>(tableEntry(c))); }
void constants(Context c) { c.give(std::bit_cast<uint64_t>(c.state.table)); }
void work(Context c) { c.give(std::bit_cast<uint64_t>(c.state.work)); }
void frame(Context c) { c.give(std::bit_cast<uint64_t>(&c.state)); }
void fiber(Context c) { c.give(c.state.index); }
void get(Context c) { c.copy(c.step.result, c.state.reg(c.step.args[0])); }
void set(Context c) { c.copy(c.step.args[0], c.state.reg(c.step.args[1])); }
void getScalar(Context c) { c.give(c.scalar(0)); }
void setScalar(Context c) { c.state.reg(c.step.args[0]).scalar = c.scalar(1); }
void splat(Context c) { c.broadcast(c.scalar(0)); }
void splatMask(Context c) { c.broadcast(maskOf(c.scalar(0) != 0)); }
void extract(Context c) { c.give(c.lanes(0)[c.scalar(1) % kMaxLanes]); }
void fence(Context /*unused*/) { std::atomic_thread_fence(std::memory_order_acq_rel); }

void laneBit(Context c) {
  const auto bits = static_cast<uint32_t>(c.scalar(0));
  c.giveLanes([&](uint32_t l) { return maskOf((bits & kLaneBits[l]) != 0); });
}

/// Picks from four lanes of each operand, the same way in every four.
template <int... picks>
void pickInQuads(Context c) {
  const Pattern& a = c.lanes(0);
  const Pattern& b = c.lanes(1);
  giveQuads(c, [&](uint32_t first) { return __builtin_shufflevector(quadOf(a, first), quadOf(b, first), picks...); });
}

void call(Context c) {
  std::byte* const io = reinterpret_cast<std::byte*>(&c.state) + c.access().displacement;
  std::bit_cast<const Callable*>(c.scalar(0))->run(std::bit_cast<const void*>(c.scalar(1)), io);
}

const Step* jump(const Step* step, FiberState& /*unused*/) { return step + static_cast<int64_t>(step->imm); }

const Step* branch(const Step* step, FiberState& state) {
  return state.reg(step->args[0]).scalar != 0 ? step + 1 : jump(step, state);
}

const Step* repeat(const Step* step, FiberState& state) {
  return state.cancel != nullptr && *state.cancel != 0 ? nullptr : jump(step, state);
}

const Step* barrier(const Step* step, FiberState& state) {
  state.resume = step + 1;
  return nullptr;
}

}  // namespace

Step::Handler handlerFor(const Function& function, Value value, uint32_t lanes) {
  const Inst& inst = function[value];
  const Type type = inst.op == Op::Set ? function[function.arg(value, 0)].type : inst.type;
  if (has(inst.op, kAlu)) return aluHandler(inst.op, function[function.arg(value, typedOperand(inst.op))].type);
  switch (inst.op) {
    case Op::Const:
      return !hasLanes(type)     ? portable<scalarConstant>
             : type == Type::Vec ? vectorised<vectorConstant>()
                                 : vectorised<maskConstant>();
    case Op::Table:
      return hasLanes(type) ? vectorised<tableSplat>() : type == Type::I64 ? portable<table64> : portable<table32>;
    case Op::Pattern: return vectorised<pattern>();
    case Op::Constants: return portable<constants>;
    case Op::Work: return portable<work>;
    case Op::Frame: return portable<frame>;
    case Op::Fiber: return portable<fiber>;
    case Op::Get: return hasLanes(type) ? vectorised<get>() : portable<getScalar>;
    case Op::Set: return hasLanes(type) ? vectorised<set>() : portable<setScalar>;
    case Op::Splat: return type == Type::Vec ? vectorised<splat>() : vectorised<splatMask>();
    case Op::Extract: return portable<extract>;
    case Op::LaneBit: return vectorised<laneBit>();
    case Op::Zip: return inst.imm == 0 ? vectorised<pickInQuads<0, 4, 1, 5>>() : vectorised<pickInQuads<2, 6, 3, 7>>();
    case Op::Unzip:
      return inst.imm == 0 ? vectorised<pickInQuads<0, 2, 4, 6>>() : vectorised<pickInQuads<1, 3, 5, 7>>();
    case Op::Double: return aluHandler(static_cast<Op>(inst.imm), Type::Void);
    case Op::Call: return portable<call>;
    case Op::Fence: return portable<fence>;
    case Op::Barrier: return barrier;
    case Op::If: return branch;
    case Op::Else:
    case Op::Break: return jump;
    case Op::End: return (function[inst.imm].flags & kBounded) == 0 ? repeat : jump;
    default: return handlerOfWidth<kMaxLanes>(function, value, lanes);
  }
}

}  // namespace pumice::backend
