// Turns allocated machine instructions into AArch64 code, through asmjit's Assembler. A vector of eight lanes is a pair
// of NEON registers, and most opcodes are one instruction for each half. A Mask has all ones or zero in each lane.
#pragma once

#include <asmjit/core.h>
// It relies on core.h.
#include <asmjit/arm/a64assembler.h>

#include <map>
#include <unordered_map>

#include "compiler/backend/arm/forms.hpp"
#include "compiler/backend/arm/spare_registers.hpp"
#include "compiler/backend/arm/targets.hpp"
#include "compiler/backend/jit/encoder.hpp"
#include "compiler/backend/linear.hpp"
#include "util/function_ref.hpp"

namespace pumice::backend {

namespace a64 = asmjit::a64;

/// How an instruction divides a vector register.
enum class Element : uint8_t { Byte, Half, Word, Double };

inline a64::Vec as(Element element, const a64::Vec& reg) {
  switch (element) {
    case Element::Byte: return reg.b16();
    case Element::Half: return reg.h8();
    case Element::Word: return reg.s4();
    default: return reg.d2();
  }
}

/// Outside allocation: x0 is the table, x1 the work, x2 the frame and x3 the constants; x4 to x6 hold addresses; x16,
/// x17 and x30 are for use within one instruction; x18 is the system's. v0 to v3 are always spare.
class NeonEncoder final : public Encoder {
 public:
  NeonEncoder(const TargetInfo& target, Listing listing);

 private:
  using Gp = a64::Gp;
  using Vec = a64::Vec;
  using Mem = a64::Mem;
  using Condition = asmjit::arm::CondCode;
  /// Lanes 0 to 3, and 4 to 7. Where they are alike, both may be one register.
  using Pair = std::array<Vec, 2>;
  /// What one register holds.
  using Row = std::array<uint32_t, 4>;

  static constexpr a64::GpX kTable = a64::x0;
  static constexpr a64::GpX kWork = a64::x1;
  static constexpr a64::GpX kFrame = a64::x2;
  static constexpr a64::GpX kPool = a64::x3;
  static constexpr uint32_t kAddressRegisters = 0b111 << 4;

  /// `base + index + displacement`. The index is a scalar in a register, or nothing.
  struct Address {
    Gp base;
    int64_t displacement = 0;
    ir::Value baseValue = ir::kNoValue;  ///< Unless the base is one of the four above.
    Allocation index;

    Address operator+(int64_t bytes) const { return {base, displacement + bytes, baseValue, index}; }
    bool differsByConstant(const Address& other) const {
      return base == other.base && baseValue == other.baseValue && index.value == other.index.value;
    }
  };
  /// What a spare vector register holds.
  struct Held {
    enum Kind : uint8_t { PoolRow, TableRow, TableSplat, ByteIndices, FlippedIndices, Member } kind;
    uint64_t which;

    bool operator==(const Held&) const = default;
  };
  /// The outcome of a test: a condition of the flags or, if there is a register, of that being compared with zero.
  struct Outcome {
    Condition condition;
    Gp zeroTested;
  };

  // encode_control.cpp
  asmjit::BaseAssembler& assembler() override { return as_; }
  void encodePrologue(uint32_t privateBytes, uint32_t fibers) override;
  void encodeEpilogue() override;
  void transferCalleeSaved(bool restores);
  void encode(const MachineInst& inst) override;
  void bind(const Label& label) override;
  void jump(const Label& target) override { as_.b(target); }
  void jumpIf(const MachineInst& inst, bool outcome, const Label& target) override;
  void branch(Outcome when, const Label& target);
  void jumpUnlessCancelled(const Label& target) override;
  void suspendFiber(const Label& resume) override;
  void exitIfLastFiber() override;
  void encodeCall(const MachineInst& inst);
  void encodeFence(ir::MemoryOrder order);

  // encode_operands.cpp
  void findSingles();
  void offerSpareRegisters(const MachineInst& inst);
  static Pair pairNumbered(uint32_t number);
  static Gp sized(const Gp& reg, ir::Type type) { return type == ir::Type::I64 ? Gp(reg.x()) : Gp(reg.w()); }
  /// A scalar in a register, a pointer that has its own, or the constant zero.
  Gp gp(Allocation where) const;
  /// The registers of a value that is in some.
  Pair pair(Allocation where) const;
  /// The same for an operand, which may be at home and then takes one spare register.
  Pair source(Allocation where);
  /// Both registers of an operand's pair, filled, as a table look-up needs them.
  Pair wholePair(Allocation where);
  /// A lane that holds the word of an operand which is at home.
  Vec wordInLane(Allocation where);
  Vec temporary() { return a64::v(vectors_.take()); }
  /// A spare register with those contents, which `fill` gives it unless it still has them.
  Vec cached(Held held, FunctionRef<void(const Vec&)> fill);
  Vec constant(const Row& row);
  Vec constantSplat(uint32_t bits) { return constant({bits, bits, bits, bits}); }
  Address inPool(std::span<const uint32_t> words);
  Address wordInPool(uint32_t bits);
  void encodeConstants() override;
  /// Of a vector with one word in every lane, that word.
  Address home(Allocation where);
  void addConstant(const Gp& to, const Gp& from, int64_t amount);
  /// An operand for an access of `count` registers of `bytes` each: one, two, or zero for no offset at all.
  Mem reach(const Address& address, uint32_t bytes, uint32_t count = 1);
  Gp exactly(const Address& address) { return a64::x(reach(address, 1, 0).baseId()); }
  void copy(const Vec& to, const Vec& from);
  void loadScalar(const Gp& to, Allocation from);
  void loadVector(const Pair& to, Allocation from);
  void encodeMove(Allocation to, Allocation from) override;

  // encode_scalar.cpp
  Outcome encodeTest(const MachineInst& inst, ir::Op test);
  Condition inFlags(const Outcome& outcome);
  void encodeScalar(const MachineInst& inst);

  // encode_vector.cpp
  /// The high half goes first, so that the result may share with an operand whose low register serves both.
  void forEachHalf(const MachineInst& inst, FunctionRef<void(const Vec& result, uint32_t half)> encodeHalf);
  void encodeVector(const MachineInst& inst);
  void encodeRow(const MachineInst& inst, ir::Op op, Element floats);
  bool encodeVariant(const MachineInst& inst);
  bool encodeSequence(const MachineInst& inst);
  void startSum(const MachineInst& inst);
  void encodeEach(const MachineInst& inst, Id id, Element element, const Operand& last = {});
  void encodeProduct(const MachineInst& inst, Id id, Element element);
  void encodeShift(const MachineInst& inst);
  void encodeWideProducts(const MachineInst& inst);
  void blend(const Vec& result, const Vec& mask, const Vec& chosen, const Vec& other);
  void encodeCompare(const MachineInst& inst, ir::Op op, Element element);
  void encodeExtreme(const MachineInst& inst, ir::Op op, Element element);
  void encodeConversion(const MachineInst& inst, Id id, Element element);
  void encodeHalfToFloat(const MachineInst& inst);
  void encodeDouble(const MachineInst& inst);

  // encode_lanes.cpp
  void encodeAcrossLanes(const MachineInst& inst);
  Outcome testAny(const MachineInst& inst);
  /// Puts each lane of a mask in one byte of x17.
  void narrowMask(const Pair& mask);
  void encodeBallot(const MachineInst& inst);
  void encodeLaneBit(const MachineInst& inst);
  void encodeExtract(const MachineInst& inst);
  void encodeShuffle(const MachineInst& inst);
  bool permuteAtOnce(const Vec& result, const std::array<Vec, 4>& sources, const Row& lanes);
  void encodePermute(const MachineInst& inst);

  // encode_memory.cpp
  Address baseOf(const MachineInst& inst) const;
  Address addressOf(const MachineInst& inst) const;
  void encodeAccess(const MachineInst& inst);
  void encodeAtomic(const MachineInst& inst);
  void encodeLoadVector(const MachineInst& inst);
  void encodeLoadStructure(const MachineInst& inst);
  /// Visits each of `lanes`, with a register that holds its offset and may be overwritten. `base` is preserved.
  void forEachOffset(const Gp& base, Allocation offsets, uint32_t lanes,
                     FunctionRef<void(uint32_t lane, const Gp& offset)> visit);
  Mem laneOf(Allocation where, uint32_t lane);
  void transferChunk(bool stores, const Vec& reg, uint32_t at, uint32_t bytes, const Gp& base, const Gp& offset);
  void encodeLoadChunks(const MachineInst& inst);
  void encodeStoreVector(const MachineInst& inst);
  void storeActiveLanes(const MachineInst& inst, const Mem& address, const Label& done);
  void encodeScatter(const MachineInst& inst);
  void encodePrefetch(const MachineInst& inst);

  a64::Assembler as_;

  /// By value: whether its halves are alike, and only the low register of its pair is filled.
  std::vector<bool> isSingle_;
  RegisterSet usedRegisters_ = 0;
  bool branchesMayBeFar_ = false;
  SpareRegisters<Held> vectors_;
  SpareRegisters<Address> addresses_;

  Label findPool_;
  std::vector<uint32_t> pool_;
  std::map<std::vector<uint32_t>, uint32_t> poolOffsets_;
  std::unordered_map<uint32_t, uint32_t> wordOffsets_;
  uint32_t nextWordOffset_ = 0;
};

}  // namespace pumice::backend
