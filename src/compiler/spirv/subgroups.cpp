// Subgroup and quad operations, and derivatives. A subgroup is the lanes of one vector.
#include <limits>

#include "compiler/spirv/integers.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "compiler/spirv/translate.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

Operand fromLane(const Operand& value, U32 lane) {
  if (value.type == ir::Type::Bool) return shuffle(select(Bool(value), U32(1), U32(0)), lane) != 0;
  if (value.type == ir::Type::I64) return pack64(shuffle(low32(U64(value)), lane), shuffle(high32(U64(value)), lane));
  return shuffle(U32(value), lane);
}

Item fromLane(Context& c, const Object& value, U32 lane) {
  return generate(c, value.type(), [&](uint32_t i) { return fromLane(value[i], lane); });
}

U32 activeBallot(Context& c, Bool condition) { return ballot(c.b, isActive(c.b) & condition); }

Item single(Context& c, Instruction inst, const Operand& value) {
  return generate(c, inst, [&](uint32_t) { return value; });
}

Item ballotOf(Context& c, Instruction inst, Id predicate) {
  const U32 bits = activeBallot(c, as<Bool>(c.object(predicate)[0]));
  return generate(c, inst, [&](uint32_t i) { return i == 0 ? bits : U32(0); });
}

Item vote(Context& c, Instruction inst, Id predicate, bool needsAll) {
  const Bool value = as<Bool>(c.object(predicate)[0]);
  return single(c, inst, needsAll ? !any(isActive(c.b) & !value) : any(isActive(c.b) & value));
}

Item voteInQuad(Context& c, Instruction inst, bool needsAll) {
  c.shader.interface.observes.quad = true;
  const Bool value = as<Bool>(c.object(inst[3])[0]);
  const Bool found = quadBits(c, activeBallot(c, needsAll ? !value : value)) != 0;
  return single(c, inst, needsAll ? !found : found);
}

Item allEqual(Context& c, Instruction inst, const Object& value) {
  const U32 first = firstActiveLane(c.b);
  Bool differs = false;
  for (uint32_t i = 0; i < value.size(); ++i) {
    const Op op = value.type().isFloat ? Op::FNe : value[i].type == ir::Type::Bool ? Op::Xor : Op::Ne;
    differs |= Bool(ir::apply(op, {value[i], fromLane(value[i], first)}));
  }
  return single(c, inst, !any(isActive(c.b) & differs));
}

/// How a reduction combines two values, and the value that changes nothing.
class Reduction {
 public:
  Reduction(Context& c, spv::Op op, const Type& type) : c_(c), type_(type) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const uint64_t ones = lowBits(type.bits);
    const uint64_t allOnes = lowBits(std::max<uint32_t>(type.bits, 32));
    switch (op) {
      case spv::OpGroupNonUniformIAdd: set(Op::Add, 0); break;
      case spv::OpGroupNonUniformIMul: set(Op::Mul, 1); break;
      case spv::OpGroupNonUniformUMin: set(Op::UMin, ones); break;
      case spv::OpGroupNonUniformUMax: set(Op::UMax, 0); break;
      case spv::OpGroupNonUniformSMin: set(Op::SMin, ones >> 1); break;
      case spv::OpGroupNonUniformSMax: set(Op::SMax, allOnes ^ ones >> 1); break;
      case spv::OpGroupNonUniformLogicalAnd:
      case spv::OpGroupNonUniformBitwiseAnd: set(Op::And, ones); break;
      case spv::OpGroupNonUniformLogicalOr:
      case spv::OpGroupNonUniformBitwiseOr: set(Op::Or, 0); break;
      case spv::OpGroupNonUniformLogicalXor:
      case spv::OpGroupNonUniformBitwiseXor: set(Op::Xor, 0); break;
      case spv::OpGroupNonUniformFAdd: setFloat(Op::FAdd, 0); break;
      case spv::OpGroupNonUniformFMul: setFloat(Op::FMul, 1); break;
      case spv::OpGroupNonUniformFMin: setFloat(Op::FMin, kInfinity); break;
      case spv::OpGroupNonUniformFMax: setFloat(Op::FMax, -kInfinity); break;
      default: unsupported();
    }
  }

  Operand apply(const Operand& component, uint32_t operation, uint32_t cluster) const {
    const bool isBool = component.type == ir::Type::Bool;
    Operand value = isBool                               ? toBits(type_, component)
                    : op_ == Op::SMin || op_ == Op::SMax ? signExtend(component, type_.bits)
                                                         : component;
    Bool counts = isActive(c_.b);
    if (op_ == Op::FMin || op_ == Op::FMax) counts &= Bool(ir::apply(Op::FEq, {value, value}));
    value = choose(counts, value, identity_);
    const bool scans = operation == spv::GroupOperationInclusiveScan || operation == spv::GroupOperationExclusiveScan;
    value = scans ? scan(value, operation == spv::GroupOperationExclusiveScan) : reduce(value, cluster);
    return isBool ? Operand(U32(value) != 0) : narrow(type_, value);
  }

 private:
  void set(Op op, uint64_t identity) {
    op_ = op;
    identity_ = type_.bits == 64 ? Operand(U64(identity)) : Operand(U32(identity));
  }
  void setFloat(Op op, double identity) {
    op_ = op;
    identity_ = type_.bits == 64 ? Operand(F64(identity)) : Operand(F32(identity));
  }

  Operand fromBelow(const Operand& value, uint32_t distance) const {
    return choose(laneId(c_.b) >= distance, fromLane(value, laneId(c_.b) - distance), identity_);
  }

  Operand scan(Operand value, bool exclusive) const {
    if (exclusive) value = fromBelow(value, 1);
    for (uint32_t step = 1; step < c_.options.subgroupSize; step *= 2)
      value = ir::apply(op_, {fromBelow(value, step), value});
    return value;
  }

  Operand reduce(Operand value, uint32_t cluster) const {
    for (uint32_t step = 1; step < cluster; step *= 2)
      value = ir::apply(op_, {value, fromLane(value, laneId(c_.b) ^ step)});
    // Every lane has the total by now, but only this tells the back end so.
    return cluster == c_.options.subgroupSize ? fromLane(value, 0) : value;
  }

  Context& c_;
  const Type& type_;
  Op op_ = Op::Add;
  Operand identity_;
};

uint32_t clusterSize(Context& c, Instruction inst) {
  const uint64_t size = inst.size() > 6 ? c.constantValue(inst[6]) : c.options.subgroupSize;
  return static_cast<uint32_t>(std::min<uint64_t>(size, c.options.subgroupSize));
}

Item reduce(Context& c, Instruction inst) {
  const Type& type = c.type(inst[1]);
  const Reduction reduction(c, inst.op(), type);
  if (inst[4] > spv::GroupOperationClusteredReduce || type.bits == 0) unsupported();
  const Object value = c.object(inst[5]);
  const uint32_t cluster = clusterSize(c, inst);
  return generate(c, type, [&](uint32_t i) { return reduction.apply(value[i], inst[4], cluster); });
}

/// The bits of a ballot that stand for lanes.
U32 laneBits(Context& c, Id ballot) { return as<U32>(c.object(ballot)[0]) & lowBits(c.options.subgroupSize); }

U32 countBallot(Context& c, Instruction inst) {
  const U32 bits = laneBits(c, inst[5]);
  if (inst[4] == spv::GroupOperationReduce) return popCount(bits);
  return popCount(bits & ((U32(inst[4] == spv::GroupOperationInclusiveScan ? 2 : 1) << laneId(c.b)) - 1));
}

/// The lane that a shuffle, broadcast, swap or rotation reads.
U32 sourceLane(Context& c, Instruction inst) {
  const U32 lane = laneId(c.b);
  const U32 operand = asIndex(c.object(inst[5]));
  switch (inst.op()) {
    case spv::OpGroupNonUniformShuffleXor: return lane ^ operand;
    case spv::OpGroupNonUniformShuffleUp: return lane - operand;
    case spv::OpGroupNonUniformShuffleDown: return lane + operand;
    case spv::OpGroupNonUniformQuadBroadcast: return (lane & ~3u) + (operand & 3);
    case spv::OpGroupNonUniformQuadSwap: return lane ^ (operand + 1);
    case spv::OpGroupNonUniformRotateKHR: {
      const uint32_t within = clusterSize(c, inst) - 1;
      return (lane & ~within) + ((lane + operand) & within);
    }
    default: return operand;
  }
}

}  // namespace

Item translateSubgroup(Context& c, Instruction inst) {
  c.shader.interface.observes.subgroup = true;
  const auto count = [&](U32 value) { return single(c, inst, convertInteger(value, 32, c.type(inst[1]).bits, false)); };
  switch (inst.op()) {
    case spv::OpGroupNonUniformElect: return single(c, inst, laneId(c.b) == firstActiveLane(c.b));
    case spv::OpGroupNonUniformAll: return vote(c, inst, inst[4], true);
    case spv::OpGroupNonUniformAny: return vote(c, inst, inst[4], false);
    case spv::OpGroupNonUniformQuadAllKHR: return voteInQuad(c, inst, true);
    case spv::OpGroupNonUniformQuadAnyKHR: return voteInQuad(c, inst, false);
    case spv::OpGroupNonUniformAllEqual: return allEqual(c, inst, c.object(inst[4]));
    case spv::OpGroupNonUniformBallot: return ballotOf(c, inst, inst[4]);
    case spv::OpGroupNonUniformBroadcastFirst: return fromLane(c, c.object(inst[4]), firstActiveLane(c.b));
    case spv::OpSubgroupAllKHR: return vote(c, inst, inst[3], true);
    case spv::OpSubgroupAnyKHR: return vote(c, inst, inst[3], false);
    case spv::OpSubgroupAllEqualKHR: return allEqual(c, inst, c.object(inst[3]));
    case spv::OpSubgroupBallotKHR: return ballotOf(c, inst, inst[3]);
    case spv::OpSubgroupFirstInvocationKHR: return fromLane(c, c.object(inst[3]), firstActiveLane(c.b));
    case spv::OpSubgroupReadInvocationKHR: return fromLane(c, c.object(inst[3]), asIndex(c.object(inst[4])));
    case spv::OpGroupNonUniformInverseBallot: return single(c, inst, (laneBits(c, inst[4]) >> laneId(c.b) & 1) != 0);
    case spv::OpGroupNonUniformBallotBitExtract:
      return single(c, inst, (laneBits(c, inst[4]) >> asIndex(c.object(inst[5])) & 1) != 0);
    case spv::OpGroupNonUniformBallotBitCount: return count(countBallot(c, inst));
    case spv::OpGroupNonUniformBallotFindLSB: return count(lowestSetBit(laneBits(c, inst[4])));
    case spv::OpGroupNonUniformBallotFindMSB: return count(highestSetBit(laneBits(c, inst[4])));
    case spv::OpGroupNonUniformQuadBroadcast:
    case spv::OpGroupNonUniformQuadSwap: c.shader.interface.observes.quad = true; [[fallthrough]];
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpGroupNonUniformShuffle:
    case spv::OpGroupNonUniformShuffleXor:
    case spv::OpGroupNonUniformShuffleUp:
    case spv::OpGroupNonUniformShuffleDown:
    case spv::OpGroupNonUniformRotateKHR: return fromLane(c, c.object(inst[4]), sourceLane(c, inst));
    default: return reduce(c, inst);
  }
}

Item translateDerivative(Context& c, Instruction inst) {
  c.requireDerivatives();
  c.shader.interface.observes.quad = true;
  const spv::Op op = inst.op();
  const bool isCoarse = op == spv::OpDPdxCoarse || op == spv::OpDPdyCoarse || op == spv::OpFwidthCoarse;
  const bool alongX = op == spv::OpDPdx || op == spv::OpDPdxFine || op == spv::OpDPdxCoarse;
  const bool alongY = op == spv::OpDPdy || op == spv::OpDPdyFine || op == spv::OpDPdyCoarse;
  const Object value = c.object(inst[3]);
  if (!value.type().isFloat) fail("its operand is not a float");
  return generate(c, inst, [&](uint32_t i) {
    const F32 x = as<F32>(value[i]);
    const auto difference = [&](uint32_t step) {
      const U32 first = laneId(c.b) & ~(isCoarse ? 3 : step);
      return shuffle(x, first | step) - shuffle(x, first);
    };
    return narrow(value.type(), alongX   ? difference(1)
                                : alongY ? difference(2)
                                         : abs(difference(1)) + abs(difference(2)));
  });
}

}  // namespace pumice::spirv
