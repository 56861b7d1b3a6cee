// The choices that make kernels fast, which no comparison of results can see, and the register allocator's checker.
#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/backend/jit/code_generator.hpp"
#include "compiler/backend/linear.hpp"
#include "compiler/ir/values.hpp"
#include "compiler/passes/passes.hpp"
#include "random_program.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"

namespace pumice::test {
namespace {

using ir::Op;
using ir::U32;

const backend::TargetInfo& kTarget = backend::targetOf(Backend::Avx512);
const uint32_t kLanes = kTarget.lanes;

class Lowering : public testing::Test {
 protected:
  ir::Address at(U32 offset) { return {workPointer(b), offset, 0, U32(1 << 20)}; }
  U32 read(U32 offset) { return ir::load<U32>(b, at(offset)); }
  void keep(U32 value) { store(b, at(lane * 4), value); }

  backend::LinearFunction& linear() {
    if (!linear_) linear_ = backend::linearise(passes::optimise(b.finish(), {}), target, true);
    return *linear_;
  }
  size_t count(Op op) {
    const std::vector<ir::Inst>& insts = linear().function.insts;
    return std::count_if(insts.begin(), insts.end(), [&](const ir::Inst& inst) { return inst.op == op; });
  }

  backend::TargetInfo target = kTarget;
  ir::Builder b{kLanes};
  U32 lane = laneId(b);
  U32 uniform = ir::load<U32>(b, {workPointer(b), 0, ir::kReadOnly});
  U32 index = uniform * kLanes + lane;

 private:
  std::optional<backend::LinearFunction> linear_;
};

TEST_F(Lowering, ReadsConsecutiveWordsAsOneVector) {
  keep(read(index * 4));
  EXPECT_EQ(count(Op::LoadVector), 1U);
  EXPECT_EQ(count(Op::StoreVector), 1U);
  EXPECT_EQ(count(Op::LoadChunks) + count(Op::Scatter) + count(Op::Permute), 0U);
}

TEST_F(Lowering, SeesThatAnAlignedQuotientIsUniform) {
  keep(read(index / 32 * 4));
  EXPECT_EQ(count(Op::LoadVector) + count(Op::LoadChunks), 0U);
}

TEST_F(Lowering, ReadsAnArrayOfVectorsByPermuting) {
  keep(read(index * 16) ^ read(index * 16 + 4) ^ read(index * 16 + 8) ^ read(index * 16 + 12));
  EXPECT_EQ(count(Op::LoadVector), 4U);
  EXPECT_EQ(count(Op::LoadChunks), 0U);
}

TEST_F(Lowering, TransposesStructuresWherePermutingIsDear) {
  target.costs = backend::targetOf(Backend::Avx2).costs;
  const std::array fields{read(index * 32), read(index * 32 + 4)};
  store(b, {workPointer(b), index * 16}, fields[1]);
  store(b, {workPointer(b), index * 16 + 4}, fields[0]);
  EXPECT_EQ(count(Op::LoadVector), 4U);
  EXPECT_EQ(count(Op::Scatter), 1U);
  EXPECT_EQ(count(Op::Permute) + count(Op::StoreVector) + count(Op::If), 0U);
}

TEST_F(Lowering, FollowsEachLanesPointerWithoutALoop) {
  const auto pointer = ir::load<ir::U64>(b, at(index * 8));
  keep(ir::load<U32>(b, {pointer, 0}) + ir::load<U32>(b, {pointer, 4}));
  EXPECT_EQ(count(Op::LoadChunks), 2U);
  EXPECT_EQ(count(Op::Loop) + count(Op::If), 0U);
}

TEST_F(Lowering, ReadsConsecutivePointersAsOneVector) {
  keep(ir::load<U32>(b, {workPointer(b) + widen(index) * 4, 0}));
  EXPECT_EQ(count(Op::LoadVector), 1U);
  EXPECT_EQ(count(Op::Loop), 0U);
}

TEST_F(Lowering, MasksAChainOfNarrowArithmeticOnce) {
  keep(((((read(index * 4) & 0xff) * 3 & 0xff) + lane) & 0xff) * 5 & 0xff);
  EXPECT_EQ(count(Op::And), 1U);
}

TEST_F(Lowering, ReadsRowsOfAnUnknownPitchAsChunks) {
  keep(read((lane / 8 * uniform + lane % 8) * 4));
  ASSERT_EQ(count(Op::LoadChunks), 1U);
  for (const ir::Inst& inst : linear().function.insts) {
    if (inst.op != Op::LoadChunks) continue;
    EXPECT_EQ(backend::LinearAccess::decode(inst.imm).bytes, 32);
  }
}

TEST_F(Lowering, TestsWhetherAClampedIndexIsConsecutive) {
  keep(read(min(index, uniform) * 4));
  EXPECT_EQ(count(Op::If), 1U);
  EXPECT_EQ(count(Op::LoadVector), 1U);
  EXPECT_EQ(count(Op::LoadChunks), 1U);
}

TEST_F(Lowering, KeepsALoopOverWholeVectorsFreeOfMasks) {
  const ir::Variable<U32> position(b, lane);
  loop(b, [&](ir::Exit exit) {
    exit.takeIf(position.get() >= uniform * 64);
    store(b, at(position.get() * 4), lane);
    position.set(position.get() + 64);
  });
  EXPECT_EQ(count(Op::Loop), 1U);
  EXPECT_EQ(count(Op::Any), 0U);
}

TEST_F(Lowering, InterleavesADivergentLoopAsOneLoop) {
  const ir::Variable<U32> value(b, read((fiberIndex(b) * kLanes + lane) * 4));
  loop(b, [&](ir::Exit exit) {
    exit.takeIf(value.get() < 2);
    value.set(value.get() >> 1);
  });
  keep(value.get());
  ASSERT_TRUE(backend::interleaveFibers(linear(), kLanes, 2));
  EXPECT_EQ(count(Op::Loop), 1U);
  EXPECT_EQ(count(Op::LShr), 2U);
}

TEST_F(Lowering, DoesNotInterleaveFibersThatMayPartAroundABarrier) {
  when(fiberIndex(b) < uniform, [&] { b.emit(Op::Barrier, ir::Type::Void); });
  EXPECT_FALSE(backend::interleaveFibers(linear(), kLanes, 4));
}

TEST_F(Lowering, GivesABarrierAFenceOnlyIfItOrdersThreads) {
  const ir::MemoryOrder wide(ir::Scope::Device, ir::Ordering::AcquireRelease, ir::kBufferMemory);
  const ir::MemoryOrder narrow(ir::Scope::Workgroup, ir::Ordering::AcquireRelease, ir::kBufferMemory);
  for (const ir::MemoryOrder order : {wide, narrow}) b.emit(Op::Barrier, ir::Type::Void, {}, order.encode());
  EXPECT_EQ(count(Op::Barrier), 2U);
  ASSERT_EQ(count(Op::Fence), 1U);
  EXPECT_EQ(linear().function[0].imm, wide.encode());
}

TEST_F(Lowering, MovesWorkOnConstantsToThePreamble) {
  const auto constant = ir::load<ir::F32>(b, {constantsPointer(b), 0, ir::kInvariant});
  keep(U32(sqrt(constant) * toFloat(lane)));
  ir::Function function = passes::optimise(b.finish(), {});
  const backend::Preamble preamble = backend::extractPreamble(function);
  const auto isRoot = [](const ir::Inst& inst) { return inst.op == Op::FSqrt; };
  EXPECT_EQ(std::count_if(preamble.function.insts.begin(), preamble.function.insts.end(), isRoot), 1);
  EXPECT_EQ(std::count_if(function.insts.begin(), function.insts.end(), isRoot), 0);
  EXPECT_EQ(preamble.tableBytes, 8U);
}

#if defined(__x86_64__)
TEST_F(Lowering, TheCheckerFindsAnOperandInTheWrongRegister) {
  keep(read(index * 4) * index);
  const backend::RegisterInfo& target = kTarget.jit->registers;
  backend::MachineFunction machine = kTarget.jit->select(linear().function, kTarget);
  allocateRegisters(machine, target);
  EXPECT_NO_THROW(checkAllocation(machine, target));
  machine.insts.back().args[2].reg ^= 1;
  EXPECT_THROW(checkAllocation(machine, target), Error);
}

TEST(RegisterAllocation, HoldsWithFiveRegistersOfEachClass) {
  const FloatMode mode;
  backend::RegisterInfo tiny = kTarget.jit->registers;
  for (backend::RegisterSet& registers : tiny.allocatable) {
    while (std::popcount(registers) > 5) registers &= registers - 1;
  }
  size_t moves = 0;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    const Program random = randomProgram(seed, kLanes, statementsFor(seed));
    const backend::LinearFunction linear = backend::linearise(passes::optimise(random.function, {}), kTarget, true);
    backend::MachineFunction machine = kTarget.jit->select(linear.function, kTarget);
    allocateRegisters(machine, tiny);
    EXPECT_NO_THROW(checkAllocation(machine, tiny)) << "seed " << seed;
    moves += machine.moves.size();
  }
  EXPECT_GT(moves, 1000U);
}
#endif

}  // namespace
}  // namespace pumice::test
