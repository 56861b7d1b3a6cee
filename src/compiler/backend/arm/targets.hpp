// The AArch64 target. It is described, and its code can be generated, on any host, but it is offered only on its own.
#pragma once

#include "compiler/backend/jit/code_generator.hpp"
#include "compiler/backend/target.hpp"

namespace pumice::backend {

/// The allocator's numbers: the general registers as AArch64 encodes them, then the pairs of vector registers.
inline constexpr int kFirstPair = 32;
inline constexpr int kPairs = 14;

MachineFunction selectNeon(const ir::Function& linear, const TargetInfo& target);
std::unique_ptr<CodeGenerator> makeNeonGenerator(const TargetInfo& target, Listing listing);

/// x7 to x15, and x19 to x28. encoder.hpp says what the registers outside allocation are for.
inline constexpr RegisterSet kArmScalars = 0x1ff8ff80;
inline constexpr JitTarget kNeonJit{{.allocatable = {kArmScalars, ((RegisterSet{1} << kPairs) - 1) << kFirstPair, 0},
                                     .vectorBytes = 32,
                                     .encoderKeepsConstants = true},
                                    selectNeon,
                                    makeNeonGenerator};

#if defined(__aarch64__)
inline constexpr const JitTarget* kHostNeonJit = &kNeonJit;
#else
inline constexpr const JitTarget* kHostNeonJit = nullptr;
#endif

inline constexpr TargetInfo kNeon{.name = "NEON",
                                  .lanes = 8,
                                  .lockstepMayPay = true,
                                  .hasSaturatingConversions = true,
                                  .hasVectorPopCount = true,
                                  .hasVectorZeroCounts = true,
                                  .costs = {.permutesPairs = false, .storesGapsQuickly = false},
                                  .jit = kHostNeonJit};

}  // namespace pumice::backend
