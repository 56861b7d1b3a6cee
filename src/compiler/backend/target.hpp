// What shared code may know of the processor that a kernel is for. It asks this, and never which instruction set that
// is. Each instruction set describes itself in its own folder, and targets.cpp lists them.
#pragma once

#include <cstdint>
#include <string_view>

#include "util/settings.hpp"

namespace pumice::backend {

struct JitTarget;

/// Where one way of lowering stops being cheaper than another. No choice here changes a result.
struct TargetCosts {
  /// A strided access moves up to this many whole vectors and permutes them, before it goes lane by lane.
  uint32_t maxPermutedVectors = 8;
  /// Whether any permutation of two vectors is one instruction. If not, loads transpose structures by Unzip.
  bool permutesPairs = true;
  /// Whether a store that leaves gaps in a vector is fast. If not, strided stores go a chunk for each lane.
  bool storesGapsQuickly = true;
  /// A private array of up to this many slots is indexed by reading them all and selecting.
  uint32_t maxSelectedSlots = 8;
  /// A divergent arm of up to this many instructions runs under its mask, without a test of whether that is empty.
  uint32_t maxUnguardedInstructions = 12;
  /// Where lanes leave by one branch after another, as in a switch, this many may run between tests that some remain.
  uint32_t maxUntestedInstructions = 40;
  /// What a masked store counts as in such an arm.
  uint32_t maskedStoreInstructions = 4;
};

struct TargetInfo {
  std::string_view name;  ///< For people, as in the device's name.
  /// The 32-bit lanes of a vector, which is also the subgroup size: a power of two from ir::kMinLanes to
  /// ir::kMaxLanes. A vector may take several registers.
  uint32_t lanes;
  /// Whether two vectors in lockstep can be faster than one after the other, so that hot kernels should try it.
  bool lockstepMayPay = false;
  /// The sizes of chunk, ORed together, for which a Scatter takes a mask. For the others it stores every lane.
  uint32_t maskedScatterBytes = 0;
  /// Whether it has FToSSat and FToUSat. If not, they are made of FToS and comparisons.
  bool hasSaturatingConversions = false;
  /// Whether it has PopCount for vectors. If not, that is made of shifts and sums.
  bool hasVectorPopCount = false;
  /// Whether it has Clz and Ctz for vectors. If not, they are read from the exponent of a float.
  bool hasVectorZeroCounts = false;
  TargetCosts costs;
  const JitTarget* jit = nullptr;  ///< Null if kernels are interpreted.

  bool scatterTakesMask(uint32_t chunkBytes) const { return (maskedScatterBytes & chunkBytes) != 0; }
};

/// A back end that this build cannot generate code for is interpreted, at its own width.
const TargetInfo& targetOf(Backend backend);

/// A back end whose machine code can be shown for a shader of that subgroup size: `preferred` if it will do.
Backend backendToShow(Backend preferred, uint32_t lanes);

}  // namespace pumice::backend
