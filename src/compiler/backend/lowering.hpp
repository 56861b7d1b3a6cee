// What the parts of linearisation share: the linear function being built, the mask, and each value's new forms.
#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/backend/lane_analysis.hpp"
#include "compiler/backend/linear.hpp"
#include "compiler/ir/builder.hpp"

namespace pumice::backend {

class Lowering {
 public:
  /// A value has at least one form, unless its shape is known. The others are derived on demand.
  struct Forms {
    ir::Value scalar = ir::kNoValue;  ///< Its base.
    ir::Value vector = ir::kNoValue;  ///< Of a 64-bit value, the low words.
    ir::Value high = ir::kNoValue;
  };
  /// For each lane, a word of some list of vectors: vector * lanes + word, or kAnyWord.
  using LaneSources = std::array<int32_t, ir::kMaxLanes>;
  static constexpr int32_t kAnyWord = -1;

  Lowering(const ir::Function& function, const LaneAnalysis& analysis, const TargetInfo& targetInfo);

  const ir::Function& in;
  const LaneAnalysis& shapes;
  const TargetInfo& target;
  const uint32_t lanes;
  ir::Builder out;

  /// The likely shapes.
  const LaneAnalysis& guesses() const;

  /// A vector of offsets, root plus constant, that has been valid in every lane.
  struct KnownOffsets {
    ir::Value offsets = ir::kNoValue;
    uint32_t constant = 0;
  };
  KnownOffsets& knownOffsetsOf(ir::Value root) { return knownOffsets_[root]; }

  Forms& operator[](ir::Value old) { return forms_[old]; }
  /// The base of a value that has one for all lanes.
  ir::Value scalarOf(ir::Value old);
  ir::Value vectorOf(ir::Value old);
  /// The high words of a 64-bit value.
  ir::Value highOf(ir::Value old);
  /// One half of the lanes, as the pairs of words that Double takes. Both halves of a uniform value are one vector.
  ir::Value zippedOf(ir::Value old, uint32_t half);
  Forms unzip(ir::Value first, ir::Value second);

  ir::Value mask() { return divergence == 0 ? out.constant(ir::Type::Mask, 1) : out.get(mask_); }
  void setMask(ir::Value value) { out.set(mask_, value); }
  /// How many divergent constructs are open. Outside them all, every lane is active.
  uint32_t divergence = 0;
  /// Whether `out` has variables that are not yet phis.
  bool needsPromotion = false;

  ir::Value word(uint32_t bits) { return out.constant(ir::Type::I32, bits); }
  ir::Value splat(uint32_t bits) { return out.constant(ir::Type::Vec, bits); }
  ir::Value splatDouble(uint64_t bits);
  ir::Value splatOf(ir::Value scalar);
  ir::Value pattern(const ir::Pattern& values);
  ir::Value laneBits(uint32_t bits) { return out.emit(ir::Op::LaneBit, ir::Type::Mask, {word(bits)}); }
  ir::Value any(ir::Value lanesMask, ir::AnyKind kind = ir::AnyKind::Exact) {
    return out.emit(ir::Op::Any, ir::Type::Bool, {lanesMask}, static_cast<uint64_t>(kind));
  }
  ir::Value extract(ir::Value vector, ir::Value lane) {
    return out.emit(ir::Op::Extract, ir::Type::I32, {vector, lane});
  }
  ir::Value firstOf(ir::Value lanesMask) {
    return out.alu(ir::Op::Ctz, {out.emit(ir::Op::Ballot, ir::Type::I32, {lanesMask})});
  }
  /// Some lane must be active.
  ir::Value firstActive(ir::Value vector) { return extract(vector, firstOf(mask())); }
  /// A mask that holds at the first lane of each aligned run of `run` lanes in which any lane is active.
  ir::Value activeRuns(uint32_t run);
  /// Gives the lanes outside `lanesMask` the word of the first lane in it.
  ir::Value fillFromFirst(ir::Value vector, ir::Value lanesMask);
  /// Gathers lanes from several vectors by constant permutations.
  ir::Value assemble(std::span<const ir::Value> vectors, const LaneSources& sources);
  /// Stores one, two or four neighbouring elements for each lane of `lanesMask`.
  void scatter(ir::Value pointer, ir::Value offsets, ir::Value lanesMask, std::span<const ir::Value> values,
               LinearAccess access);
  ir::Value maskToVector(ir::Value lanesMask) {
    return out.alu(ir::Op::Select, {lanesMask, splat(UINT32_MAX), splat(0)});
  }
  ir::Value vectorToMask(ir::Value vector) { return out.alu(ir::Op::Ne, {vector, splat(0)}); }

  /// Sets aside private memory, and gives its displacement from the Frame pointer.
  int32_t reservePrivate(uint64_t bytes);
  /// The same for the slots of a call that gives nothing back. All such calls share theirs.
  int32_t reserveArguments(uint64_t bytes);
  uint32_t privateBytes() const { return privateBytes_; }
  ir::Value frame() { return out.emit(ir::Op::Frame, ir::Type::I64); }

 private:
  std::vector<Forms> forms_;
  mutable std::optional<LaneAnalysis> guesses_;
  std::unordered_map<ir::Value, KnownOffsets> knownOffsets_;
  ir::Value mask_;
  int32_t arguments_ = 0;
  uint64_t argumentBytes_ = 0;
  uint32_t privateBytes_ = 0;
};

/// Lowers an ALU or cross-lane instruction.
void lowerOperation(Lowering& lowering, ir::Value value);

/// Lowers Array, LoadArray, StoreArray, Call or Result, which all live in the frame.
void lowerPrivate(Lowering& lowering, ir::Value value);

}  // namespace pumice::backend
