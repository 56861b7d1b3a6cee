// Each back end against the reference: every opcode, every kind of memory access, and random programs.
#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <thread>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/validate.hpp"
#include "compiler/ir/text/words.hpp"
#include "compiler/passes/passes.hpp"
#include "random_program.hpp"
#include "reference.hpp"
#include "shrink.hpp"
#include "support.hpp"
#include "util/bits.hpp"

namespace pumice::test {
namespace {

using fmt::format;
using ir::Op;
using ir::Type;

constexpr uint32_t kRegion = Testbed::kRegionBytes;

Program program(const std::string& body, uint32_t fibers = 1) {
  Program result{ir::parse("%w = Work.i64\n%c = Constants.i64\n%lane = LaneId.i32\n" + body), fibers};
  ir::validate(result.function);
  return result;
}

/// `for (i = 0; i < limit; i += step) body`
std::string rolledLoop(uint32_t limit, uint32_t step, const std::string& body) {
  return format(R"(
    %counter = Var.i32
    Set %counter 0
    %exit = Block
    Loop rolled
      %i = Get.i32 %counter
      {}
      %next = Add.i32 %i {}
      Set %counter %next
      %done = Eq.bool %next {}
      If %done
        Break %exit
      End
    End
    End
  )",
                body, step, limit);
}

std::string_view word(Type type) { return ir::kTypeWords[static_cast<size_t>(type)]; }

class BackEnd : public testing::TestWithParam<Backend> {
 protected:
  static Settings settings() { return checkedSettings(GetParam()); }
  static uint32_t lanes() { return backend::targetOf(GetParam()).lanes; }
  void expectSame(const std::string& body, uint32_t fibers = 1) {
    EXPECT_EQ(testbed.mismatch(program(body, fibers), settings()), "") << body;
  }

  Testbed testbed;
};

INSTANTIATE_TEST_SUITE_P(Each, BackEnd, testing::ValuesIn(supportedBackends()),
                         [](const auto& backend) { return std::string(nameOf(backend.param)); });

/// Regions 0 and 1 hold every pair of awkward values, and region 2 a third operand.
template <typename Word>
void fillWithPairs(Testbed& testbed, std::span<const Word> values) {
  constexpr size_t kCount = kRegion / sizeof(Word);
  auto* words = reinterpret_cast<Word*>(testbed.initial().data());
  for (size_t index = 0; index < kCount; ++index) {
    words[index] = values[index % values.size()];
    words[kCount + index] = values[index / values.size() % values.size()];
    words[2 * kCount + index] = values[index * 7 / 3 % values.size()];
  }
}

Type resultOf(Op op, Type operand) {
  switch (info(op).result) {
    case ir::ResultRule::Bool: return Type::Bool;
    case ir::ResultRule::I32: return Type::I32;
    case ir::ResultRule::I64: return Type::I64;
    default: return operand;
  }
}

/// Applies an opcode along the regions. `shapes` says of each operand whether it is varying, uniform or a constant.
std::string aluProgram(Op op, Type type, std::string_view shapes, uint32_t lanes) {
  const uint32_t bytes = type == Type::I64 ? 8 : 4;
  const bool varying = shapes.substr(0, info(op).operands).find('v') != std::string_view::npos;
  std::string body = format("%index = Add.i32 %i {}\n%v = Mul.i32 %index {}\n%u = Mul.i32 %i {}\n",
                            varying ? "%lane" : "0", bytes, bytes);
  std::string operands;
  for (int n = 0; n < info(op).operands; ++n) {
    const Type own = op == Op::Select && n == 0 ? Type::Bool : has(op, ir::kShift) && n == 1 ? Type::I32 : type;
    if (shapes[n] == 'c') {
      operands += own == Type::Bool ? " true" : own == Type::I64 ? " 0x4008000000000007L" : " 0x40400007";
      continue;
    }
    body += format("%at{0} = Add.i32 %{1} {2}\n%in{0} = Load.{3} %w %at{0} [{4}]\n", n, shapes[n], n * kRegion,
                   own == Type::I64 ? "i64" : "i32", own == Type::I64 ? 8 : 4);
    if (own == Type::Bool) body += format("%is{0} = SLt.bool %in{0} 3\n", n);
    operands += format(" %{}{}", own == Type::Bool ? "is" : "in", n);
  }
  const Type result = resultOf(op, type);
  body += format("%r = {}.{}{} #{}\n", info(op).name, word(result), operands,
                 op == Op::PickBytes                   ? 0x02800103
                 : op == Op::Shl16 || op == Op::LShr16 ? 5
                                                       : 0);
  if (result == Type::Bool) {
    body += "%out = Select.i32 %r 1 2\n";
  } else if (op == Op::FToHalf) {
    body += "%bits = And.i32 %r 0x7fff\n%nan = ULt.bool 0x7c00 %bits\n%out = Select.i32 %nan 1 %r\n";
  } else {
    // The bits of a NaN are not defined.
    const bool isFloat = ir::givesFloat(op);
    body += format("%nan = {}.bool %r %r\n%out = Select.{} %nan {} %r\n", isFloat ? "FNe" : "Ne", word(result),
                   result == Type::I64 ? "1L" : "1");
  }
  body += format("%slot = Mul.i32 %index 8\n%to = Add.i32 %slot {}\n%first = ULt.bool %lane {}\n", 4 * kRegion,
                 varying ? lanes : 1);
  body += format("If %first\nStore %out %w %to [{}]\nEnd", result == Type::I64 ? 8 : 4);
  return rolledLoop(kRegion / bytes, varying ? lanes : 1, body);
}

TEST_P(BackEnd, ComputesEveryOpcode) {
  for (size_t row = 0; row < std::size(ir::kOpInfo); ++row) {
    const auto op = static_cast<Op>(row);
    if (!has(op, ir::kAlu)) continue;
    for (const Type type : {Type::I32, Type::I64, Type::Bool}) {
      if (type == Type::I32 ? has(op, ir::kOnly64) : !has(op, type == Type::I64 ? ir::k64 | ir::kOnly64 : ir::kBool))
        continue;
      type == Type::I64 ? fillWithPairs(testbed, awkwardDoubleWords()) : fillWithPairs(testbed, awkwardWords());
      for (const char* shapes : {"vvv", "uuu", "vuv", "uvu", "vcv", "cvc", "ucu"}) {
        EXPECT_EQ(testbed.mismatch(program(aluProgram(op, type, shapes, lanes())), settings()), "")
            << info(op).name << '.' << word(type) << ' ' << shapes;
      }
    }
  }
}

/// Dividends at and beside multiples of their divisors, where an estimate of the quotient is most easily off by one.
template <typename Word>
void fillWithDivisions(Testbed& testbed, std::mt19937_64& random) {
  constexpr size_t kCount = kRegion / sizeof(Word);
  const auto anyMagnitude = [&] {
    return static_cast<Word>(static_cast<Word>(random()) >> random() % (8 * sizeof(Word)));
  };
  auto* words = reinterpret_cast<Word*>(testbed.initial().data());
  for (size_t index = 0; index < kCount; ++index) {
    const Word divisor = std::max<Word>(anyMagnitude(), 1);
    const auto near = static_cast<Word>(index % 2 == 0 ? random() : anyMagnitude());
    words[index] = near / divisor * divisor + static_cast<Word>(random() % 3 - 1);
    words[kCount + index] = divisor;
  }
}

// A target may make one instruction of each, or find that an opcode's awkward cases cannot arise.
TEST_P(BackEnd, ComputesWhatSelectionFuses) {
  const auto dot = [](bool isSigned) {
    std::string text;
    for (const char* word : {"a", "b"}) {
      text += format("%{0}8 = LShr.i32 %{0} 8\n", word);
      for (const char* shift : {"", "8"}) {
        text += format("%u{0}{1} = And.i32 %{0}{1} 0xff00ff\n%x{0}{1} = Xor.i32 %u{0}{1} 0x800080\n", word, shift);
        text += format("%s{0}{1} = Sub16.i32 %x{0}{1} 0x800080\n", word, shift);
      }
    }
    return text + format("%e = Dot16.i32 %{0}a %{0}b\n%o = Dot16.i32 %{0}a8 %{0}b8\n%d = Add.i32 %e %o\n",
                         isSigned ? "s" : "u");
  };
  const std::string sums = "%p = FAdd.i32 %a %b\n%q = FSub.i32 %a %b\n";
  const std::string noNan = "\n%nan = FNe.bool %x %x\n%r = Select.i32 %nan 1 %x";
  const std::string quad = "%first = And.i32 %lane 12\n%from = Or.i32 %first 2\n%s = Shuffle.i32 %b %from\n";
  std::vector<std::string> bodies = {
      dot(false) + "%r = Not.i32 %d",
      dot(true) + "%r = Add.i32 %d %a",
      "%e = Dot16.i32 %a %b\n%o = Dot16.i32 %b %b\n%r = Add.i32 %e %o",
      "%m = Mul.i32 %a 77\n%r = Add.i32 %m %b",
      "%m = LShr.i32 %a 9\n%r = Add.i32 %m %b",
      "%l = And.i32 %a 0x3ff\n%h = Shl.i32 %b 10\n%r = Or.i32 %l %h",
      "%l = And.i32 %a 0x7ff\n%h = Shl.i32 %b 10\n%r = Or.i32 %l %h",
      "%l = And.i32 %a 0xffff\n%h = Shl.i32 %b 16\n%r = Or.i32 %l %h",
      "%l = LShr.i32 %a 16\n%h = And.i32 %b 0xffff0000\n%r = Or.i32 %l %h",
      "%l = And.i32 %a 0x7fff7fff\n%r = MulQ15.i32 %l %b",
      "%l = And.i32 %a %b\n%t = Eq.bool %l 0\n%r = Select.i32 %t %a 5",
      "%r = And.i32 %a 0x7fffffff",
      quad + "%x = FMul.i32 %s %a" + noNan,
      quad + "%n = FNeg.i32 %s\n%x = Fma.i32 %a %n %b" + noNan,
      sums + "%x = FMin.i32 %p %q" + noNan,
      "%m = FMax.i32 %a %b\n%x = FMul.i32 %m 0x7e000000" + noNan,
      sums + "%l = FMax.i32 %p 0\n%h = FMin.i32 %l 0x3f800000\n%s = FMul.i32 %h 0x437f0000\n%r = FRoundToS.i32 %s",
  };
  for (const char* op : {"FMin", "FMax"}) {
    // Both zeros, a denormal, 1, 2^31 and NaN.
    for (const char* bound : {"0", "0x80000000", "1", "0x3f800000", "0x4f000000", "0x7fc00000"}) {
      for (const char* left : {"a", "p"}) {
        const std::string extreme = sums + format("%x = {}.i32 %{} {}", op, left, bound);
        bodies.push_back(extreme + noNan);
        bodies.push_back(extreme + "\n%r = FToS.i32 %x");
      }
    }
  }
  constexpr uint32_t kSignallingNan = 0x7f800001;
  std::vector<uint32_t> words(awkwardWords().begin(), awkwardWords().end());
  std::replace(words.begin(), words.end(), 3U, kSignallingNan);
  fillWithPairs<uint32_t>(testbed, words);
  for (const std::string& body : bodies) {
    expectSame(rolledLoop(kRegion / 4, lanes(),
                          format(R"(
      %index = Add.i32 %i %lane
      %at = Mul.i32 %index 4
      %a = Load.i32 %w %at [4]
      %second = Add.i32 %at {}
      %b = Load.i32 %w %second [4]
      {}
      %to = Add.i32 %at {}
      Store %r %w %to [4])",
                                 kRegion, body, 4 * kRegion)));
  }
}

TEST_P(BackEnd, LoadsStructuresAroundAStore) {
  for (const uint32_t words : {2, 3, 4, 5}) {
    std::string body = format("%at = Mul.i32 %lane {}\n%own = Mul.i32 %lane 4\n%sum0 = Const.i32 #1\n", 4 * words);
    for (uint32_t i = 0; i < 2 * words; ++i) {
      body += format("%at{0} = Add.i32 %at {1}\n%in{0} = Load.i32 %w %at{0} [4]\n", i, i % words * 4);
      if (i + 1 == words) body += "Store %lane %w %at [4]\n";
    }
    for (uint32_t i = 0; i < 2 * words; ++i)
      body += format("%more{0} = Mul.i32 %sum{0} 3\n%sum{1} = Xor.i32 %more{0} %in{0}\n", i, i + 1);
    expectSame(body + format("%to = Add.i32 %own {}\nStore %sum{} %w %to [4]", kRegion, 2 * words));
  }
}

// Its loop is over 1 MiB of Arm code, and its constants and stack slots lie beyond the reach of an offset.
TEST_P(BackEnd, RunsAHugeFunction) {
  constexpr uint32_t kLoads = 12000;
  constexpr uint32_t kKept = 2200;
  std::string body = "%x0 = Add.i32 %lane %i\n";
  for (uint32_t i = 0; i < kLoads; ++i) {
    body += format("%h{0} = Xor.i32 %x{0} {1}\n%at{0} = And.i32 %h{0} 0xffc\n%in{0} = Load.i32 %w %at{0} [4]\n", i,
                   4 * i + 4);
    body += format("%x{1} = Add.i32 %in{0} %x{2}\n", i, i + 1, i < kKept || i >= 2 * kKept ? i : i - kKept);
  }
  body += format("%own = Mul.i32 %lane 4\n%to = Add.i32 %own {}\nStore %x{} %w %to [4]\n", kRegion, kLoads);
  const Program huge = program(rolledLoop(2, 1, format("%skips = Eq.bool %i 0\nIf %skips\nElse\n{}End", body)));
  Settings unchecked = settings();
  unchecked.debugBits = 0;
  EXPECT_EQ(testbed.mismatch(huge, unchecked), "");
}

TEST_P(BackEnd, DividesExactlyBesideEachMultiple) {
  std::mt19937_64 random(lanes());
  for (const Type type : {Type::I32, Type::I64}) {
    const Program divide = program(aluProgram(Op::UDiv, type, "vvv", lanes()));
    for (int round = 0; round < 40; ++round) {
      type == Type::I64 ? fillWithDivisions<uint64_t>(testbed, random) : fillWithDivisions<uint32_t>(testbed, random);
      ASSERT_EQ(testbed.mismatch(divide, settings()), "") << word(type);
    }
  }
}

/// Ways to compute %index, which differs in every lane, from the uniform %u.
constexpr std::array kIndices = {
    "%index = Add.i32 %lane %u",
    "%index = Sub.i32 %u %lane",
    "%p = Xor.i32 %lane 5\n%index = Add.i32 %p %u",
    "%p = Mul.i32 %lane 3\n%index = Add.i32 %p %u",
    "%p = Mul.i32 %lane 4\n%index = Add.i32 %p %u",
    "%row = LShr.i32 %lane 2\n%p = Mul.i32 %row %u\n%column = And.i32 %lane 3\n%index = Add.i32 %p %column",
    "%p = Mul.i32 %lane %u\n%index = And.i32 %p 63",
};

/// Ways to compute %mask.
constexpr std::array kMasks = {"%mask = Eq.bool 0 0", "%bit = And.i32 %lane 5\n%mask = Eq.bool %bit 1",
                               "%mask = Eq.bool %lane %u"};

struct AccessCase {
  uint32_t bytes;
  std::string address;  ///< Computes %offset and %mask, and has `size` ready.
  std::string size;
};

/// With no size, one that holds everything, one that cuts through the lanes, and with offsets that wrap around zero.
std::vector<AccessCase> accessCases(Testbed& testbed) {
  testbed.initial()[0] = 21;
  std::vector<AccessCase> cases;
  for (const uint32_t bytes : {1, 2, 4, 8}) {
    for (const char* index : kIndices) {
      for (uint32_t bound = 0; bound < 4; ++bound) {
        const std::string address = format(
            "%u = Load.i32 %w 0 [4 read-only]\n%p0 = Add.i64 %w {}L\n{}\n%moved = Sub.i32 %index {}\n"
            "%offset = Mul.i32 %moved {}\n%size = Add.i32 %u {}\n%own = Mul.i32 %lane 8\n%other = Add.i64 %w "
            "{}L\n{}\nIf %mask\n",
            kRegion, index, bound == 3 ? 24 : 0, bytes, bound == 1 ? 1000 : 25 * bytes - 21, 2 * kRegion,
            kMasks[cases.size() % 7 % 3]);
        cases.push_back({bytes, address, bound == 0 ? "" : "%size"});
      }
    }
  }
  return cases;
}

TEST_P(BackEnd, LoadsInEveryWay) {
  for (const auto& [bytes, address, size] : accessCases(testbed)) {
    expectSame(format("{}%v = Load.{} %p0 %offset {} [{} robust]\nStore %v %other %own [{}]\nEnd", address,
                      bytes == 8 ? "i64" : "i32", size, bytes, std::max(bytes, 4U)));
  }
}

TEST_P(BackEnd, StoresInEveryWay) {
  for (const auto& [bytes, address, size] : accessCases(testbed)) {
    expectSame(format("{}%v = Load.{} %other %own [{}]\nStore %v %p0 %offset {} [{}]\nEnd", address,
                      bytes == 8 ? "i64" : "i32", std::max(bytes, 4U), size, bytes));
  }
}

// Rows that lie too far apart for one vector are read one by one. Lanes beyond the second row have no valid address.
TEST_P(BackEnd, LoadsARowWhoseFirstLaneIsInactive) {
  for (const uint32_t shift : {1, 2, 3}) {
    for (const char* pitch : {"1024", "%pitch"}) {
      for (const uint32_t activeLanes : {0x2, 0xa, 0x6c, 0xe0, 0xa00, 0x8082}) {
        testbed.initial()[0] = 1024;
        expectSame(format(R"(
          %pitch = Load.i32 %w 0 [4 read-only]
          %row = LShr.i32 %lane {0}
          %column = And.i32 %lane {1}
          %down = Mul.i32 %row {2}
          %across = Mul.i32 %column 4
          %beyond = LShr.i32 %row 1
          %far = Shl.i32 %beyond 28
          %near = Add.i32 %down %across
          %offset = Add.i32 %near %far
          %chosen = LaneBit.bool {3}
          If %chosen
            %v = Load.i32 %w %offset [4 read-only]
            %own = Mul.i32 %lane 4
            %to = Add.i32 %own 8192
            Store %v %w %to [4]
          End)",
                          shift, (1 << shift) - 1, pitch, activeLanes & lowBits(2 << shift)));
      }
    }
  }
}

TEST_P(BackEnd, StoresNothingAtAnOffsetThatProvesUniformWhenNoLaneIsActive) {
  testbed.initial()[0] = 64;
  expectSame(R"(
    %u = Load.i32 %w 0 [4 read-only]
    %id = Add.i32 %u %lane
    %group = LShr.i32 %id 5
    %offset = Mul.i32 %group 4
    %never = Eq.bool %id 3
    If %never
      Store 77777 %w %offset [4]
    End)");
}

TEST_P(BackEnd, DoesEveryAtomic) {
  for (const std::string_view atomic : ir::kAtomicWords) {
    const bool isFloat = atomic.starts_with('f');
    for (const auto& [type, bytes] : {std::pair("i32", 4), std::pair("i64", 8)}) {
      const std::string prepare = format(
          "%own = Mul.i32 %lane 8\n%f = {0}.{1} %lane\nStore %f %w %own [{2}]\n%n = Xor.i32 %lane 2\n%v = {0}.{1} %n\n"
          "%m = And.i32 %lane 11\n%k = {0}.{1} %m\n",
          bytes == 8 ? "SToDouble" : "SToF", type, bytes);
      expectSame(format("{}%old = Atomic.{} %v %k %w %own [{} {}]\n%to = Add.i32 %own 512\nStore %old %w %to [{}]",
                        prepare, type, bytes, atomic, bytes));
      expectSame(format("{}%old = Atomic.{} %v %k %w %own 40 [{} {}]", prepare, type, bytes, atomic));
      if (!isFloat && atomic.find("exchange") == std::string_view::npos) {
        expectSame(format("{}%old = Atomic.{} %v %k %w 1024 [{} {}]", prepare, type, bytes, atomic));
      }
    }
  }
}

TEST_P(BackEnd, GivesEachLaneItsOwnTicketFromOneCounter) {
  testbed.initial()[0] = 100;
  std::vector<uint32_t> words = testbed.run(program("%ticket = Atomic.i32 1 0 %w 0 [4 add]\n%own = Mul.i32 %lane "
                                                    "4\n%to = Add.i32 %own 4\nStore %ticket %w %to [4]"),
                                            settings());
  EXPECT_EQ(words[0], 100 + lanes());
  std::sort(words.begin() + 1, words.begin() + 1 + lanes());
  for (uint32_t lane = 0; lane < lanes(); ++lane) EXPECT_EQ(words[1 + lane], 100 + lane);
}

TEST_P(BackEnd, SurvivesWildAddresses) {
  const std::vector<uint32_t> words = testbed.run(program(R"(
    %own = Mul.i32 %lane 4
    %wild = Load.i32 %w %own [4]
    %far = Or.i32 %wild 0x40000000
    %array = Array #4
    StoreArray %array %far 1
    %a = LoadArray.i32 %array %wild
    %b = Load.i32 %w %far 64 [4]
    %sum = Add.i32 %a %b
    Store %sum %w %far 64 [4]
    %shared = Add.i64 %w 16384L
    %d = Load.i32 %shared %far [4 shared]
    %e = Atomic.i32 %d 0 %w %far 64 [4 add])"),
                                                  settings());
  EXPECT_TRUE(std::equal(words.begin(), words.end(), testbed.initial().begin()));
}

TEST_P(BackEnd, MeetsAtABarrierThatIsUniformOnlyAtRunTime) {
  std::fill_n(testbed.initial().begin(), 64, 1);
  expectSame(format(R"(
    %fiber = Fiber.i32
    %base = Mul.i32 %fiber {}
    %id = Add.i32 %base %lane
    %own = Mul.i32 %id 4
    %flag = Load.i32 %w %own [4]
    %go = Eq.bool %flag 1
    If %go
      %shared = Add.i64 %w 8192L
      Store %id %shared %own [4 shared]
      Barrier
      %mirror = Sub.i32 {} %own
      %v = Load.i32 %shared %mirror [4 shared]
      Store %v %w %own [4]
    End)",
                    lanes(), 16 * lanes() - 4),
             4);
}

TEST_P(BackEnd, ATwinWithoutLanesLoadsNothing) {
  std::fill_n(testbed.initial().begin(), 32, 0x7ffffff0);
  std::fill_n(testbed.initial().begin(), 3, 512);
  Program guarded = program(format(R"(
    %fiber = Fiber.i32
    %base = Mul.i32 %fiber {}
    %id = Add.i32 %base %lane
    %own = Mul.i32 %id 4
    %offset = Load.i32 %w %own [4]
    %valid = ULt.bool %offset 1024
    If %valid
      %v = Load.i32 %w %offset [4 read-only]
      Store %v %w %own [4]
    End)",
                                   lanes()),
                            2);
  guarded.lockstep = true;
  EXPECT_EQ(testbed.mismatch(guarded, settings()), "");
}

TEST_P(BackEnd, LeavesAnEndlessLoopWhenCancelled) {
  uint32_t cancel = 0;
  const std::jthread canceller([&] { __atomic_store_n(&cancel, 1, __ATOMIC_RELAXED); });
  const Program endless = program("Store 7 %w 0 [4]\nLoop\nStore %lane %w 4 [4 volatile]\nEnd");
  EXPECT_EQ(testbed.run(endless, settings(), {.cancel = &cancel})[0], 7U);
}

TEST_P(BackEnd, AgreesOnRandomPrograms) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const Program random = randomProgram(seed, lanes(), statementsFor(seed));
    Testbed seeded(seed);
    ASSERT_EQ(seeded.mismatch(random, settings()), "") << "fuzz_backend --first " << seed << " --count 1 shrinks it";
    if (seed % 8 != 0) continue;
    EXPECT_EQ(seeded.run(random, settings(), {.preamble = false}), seeded.runReference(random, lanes())) << seed;
  }
}

TEST(Passes, KeepTheMeaningOfRandomPrograms) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Program random = randomProgram(seed, 8, statementsFor(seed));
    Testbed testbed(seed);
    const std::vector<uint32_t> expected = testbed.runReference(random, 8);
    random.function = passes::graftTrees(passes::hoistInvariants(passes::optimise(random.function, {})));
    ir::validateSsa(random.function);
    ASSERT_TRUE(testbed.runReference(random, 8) == expected) << "seed " << seed;
  }
}

TEST(Reference, RefusesProgramsWithoutOneResult) {
  for (const char* body :
       {"Store %lane %w 0 [4]", "%v = Undef.i32\nStore %v %w 0 [4]", "%v = Load.i32 %w 0x100000 [4]", "Loop\nEnd"}) {
    EXPECT_THROW(Testbed().runReference(program(body), 8), IllDefined) << body;
  }
}

TEST(Shrink, KeepsLittleButWhatFails) {
  const auto hasAtomic = [](const ir::Function& function) {
    return static_cast<bool>(contains(ir::print(function), "Atomic"));
  };
  uint64_t seed = 0;
  while (!hasAtomic(randomProgram(seed, 8, 100).function)) ++seed;
  const ir::Function large = randomProgram(seed, 8, 100).function;
  EXPECT_LT(shrink(large, hasAtomic).size(), 12U);
}

}  // namespace
}  // namespace pumice::test
