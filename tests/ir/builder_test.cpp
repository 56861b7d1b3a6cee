#include <cmath>

#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/values.hpp"
#include "outline.hpp"
#include "support.hpp"
#include "util/float_mode.hpp"

namespace pumice::test {
namespace {

using ir::F32;
using ir::Op;
using ir::Type;
using ir::U32;

class Builder : public testing::Test {
 protected:
  U32 input(uint32_t offset, uint8_t flags = ir::kReadOnly) {
    return ir::load<U32>(b, {workPointer(b), offset, flags});
  }
  std::string text(const ir::Operand& value) { return expression(b.function(), value.in(b)); }
  F32 contracted(Op op, F32 left, F32 right) { return {b, b.alu(op, {left.in(b), right.in(b)}, 0, ir::kContract)}; }

  FloatMode mode;
  ir::Builder b{16};
  U32 x = input(0);
  U32 y = input(4);
  U32 z = input(8);
};

TEST_F(Builder, FoldsAndSimplifies) {
  EXPECT_EQ(text(U32(6) * 7), "42");
  EXPECT_EQ(text((x + 0) * 1), "x");
  EXPECT_EQ(text(x * 8), "Shl(x 3)");
  EXPECT_EQ(text(x % 16), "And(x 15)");
  EXPECT_EQ(text(!(x < y)), "ULe(y x)");
  EXPECT_EQ(text(laneId(b) < 16), "1");
  EXPECT_EQ(text(low32(pack64(x, y))), "x");
}

TEST_F(Builder, MovesConstantsOutwardsForAddresses) {
  EXPECT_EQ(text(((x + 1) * 4 + y) + 8), "Add(Add(y Shl(x 2)) 12)");
}

TEST_F(Builder, LeavesAloneWhatWouldChangeAFloat) {
  EXPECT_EQ(text(F32(x) + 0.0F), "FAdd(x 0)");
  EXPECT_EQ(text(F32(x) * 0.0F), "FMul(x 0)");
  EXPECT_EQ(text(F32(x) / 3.0F), "FDiv(x 1077936128)");
  EXPECT_EQ(text(!(F32(x) < F32(y))), "Not(FLt(x y))");
}

TEST_F(Builder, FusesOnlyWhatMayContract) {
  EXPECT_EQ(text(contracted(Op::FAdd, contracted(Op::FMul, F32(x), F32(y)), F32(z))), "Fma(x y z)");
  EXPECT_EQ(text(contracted(Op::FAdd, F32(x) * F32(z), F32(y))), "FAdd(y FMul(x z))");
}

TEST_F(Builder, NumbersValues) {
  EXPECT_EQ((x + y).in(b), (y + x).in(b));
  EXPECT_NE((x - y).in(b), (y - x).in(b));
  EXPECT_EQ(input(0).in(b), x.in(b));
  EXPECT_NE(input(0, ir::kVolatile).in(b), input(0, ir::kVolatile).in(b));
}

TEST_F(Builder, ReusesALoadOnlyUntilMemoryMayChange) {
  const ir::Value first = input(9, 0).in(b);
  EXPECT_EQ(input(9, 0).in(b), first);
  store(b, {workPointer(b), 0}, x);
  const ir::Value second = input(9, 0).in(b);
  EXPECT_NE(second, first);
  b.emit(Op::Fence, ir::Type::Void);
  EXPECT_NE(input(9, 0).in(b), second);
}

TEST_F(Builder, DoesNotReuseAValueFromAClosedArm) {
  ir::Value inside = ir::kNoValue;
  when(x == 0, [&] { inside = (x * y).in(b); });
  EXPECT_NE((x * y).in(b), inside);
}

TEST_F(Builder, AddsNothingWhereControlCannotReach) {
  block(b, [&](ir::Exit exit) {
    exit.take();
    store(b, {workPointer(b), 0}, x + y);
  });
  when(U32(1) == 2, [&] { ADD_FAILURE() << "the arm was generated"; });
  EXPECT_EQ(outline(b.function()), "Load Load Load");
}

TEST_F(Builder, InlinesThroughAnExpander) {
  const ir::Function body = ir::parse("%in = Input.i32 #3\n%sum = Add.i32 %in 2\n%w = Work.i64\nStore %sum %w 0 [4]");
  b.inlineFunction(body, [&](const ir::Inst& inst, std::span<const ir::Value>) {
    return inst.op == Op::Input ? (x + inst.imm).in(b) : ir::kNoValue;
  });
  EXPECT_EQ(stored(b.function()), "Add(x 5)");
}

// The back ends are compared with `evaluate`, so it needs values of its own to be compared with.
TEST(Evaluate, DefinesWhatHardwareLeavesOpen) {
  struct Row {
    Op op;
    uint32_t a, b, expected;
  };
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  const FloatMode mode;
  for (const Row& row : std::initializer_list<Row>{{Op::UDiv, 5, 0, 0xffffffff},
                                                   {Op::Shl, 1, 33, 2},
                                                   {Op::AShr, 0x80000000, 31, 0xffffffff},
                                                   {Op::Clz, 0, 0, 32},
                                                   {Op::BitReverse, 0x12345679, 0, 0x9e6a2c48},
                                                   {Op::FMin, bits(NAN), bits(2), bits(2)},
                                                   {Op::FToS, bits(NAN), 0, 0x80000000},
                                                   {Op::FToS, bits(-1.9F), 0, 0xffffffff},
                                                   {Op::FRoundToS, bits(2.5F), 0, 2},
                                                   {Op::FAdd, 1, 1, 0},
                                                   {Op::UToF, 0xffffffff, 0, bits(4294967296.0F)},
                                                   {Op::FToHalf, bits(65520.0F), 0, 0x7c00},
                                                   {Op::FToHalf, bits(1.0F + 1.0F / 2048), 0, 0x3c00},
                                                   {Op::HalfToF, 1, 0, bits(0x1p-24F)},
                                                   {Op::MulQ15, 0x4000c000, 0x40004000, 0x2000e000},
                                                   {Op::FToSSat, bits(NAN), 0, 0},
                                                   {Op::FToSSat, bits(3e9F), 0, 0x7fffffff},
                                                   {Op::FToSSat, bits(-3e9F), 0, 0x80000000},
                                                   {Op::FToUSat, bits(3e9F), 0, 3000000000},
                                                   {Op::FToUSat, bits(5e9F), 0, 0xffffffff},
                                                   {Op::FToUSat, bits(-1.5F), 0, 0}}) {
    EXPECT_EQ(evaluate(row.op, Type::I32, row.a, row.b, 0, 0), row.expected) << info(row.op).name;
  }
}

}  // namespace
}  // namespace pumice::test
