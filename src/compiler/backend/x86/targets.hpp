// The two x86-64 targets. They are described on any host, but generate code only on their own.
#pragma once

#include "compiler/backend/jit/code_generator.hpp"
#include "compiler/backend/target.hpp"

namespace pumice::backend {

/// The allocator's numbers: the general registers as x86 encodes them, then the vectors, then the masks.
inline constexpr int kFirstVector = 16;
inline constexpr int kFirstMask = 48;

#if defined(__x86_64__)
MachineFunction selectX86(const ir::Function& linear, const TargetInfo& target);
std::unique_ptr<CodeGenerator> makeX86Generator(const TargetInfo& target, Listing listing);

/// rcx, rsi, rdi and r8 to r15. encoder.hpp says what the registers outside allocation are for.
inline constexpr RegisterSet kX86Scalars = 0xffc2;
inline constexpr JitTarget kAvx512Jit{
    {.allocatable = {kX86Scalars, RegisterSet{0xfffffffc} << kFirstVector, RegisterSet{0x7e} << kFirstMask},
     .vectorBytes = 64},
    selectX86,
    makeX86Generator};
inline constexpr JitTarget kAvx2Jit{
    {.allocatable = {kX86Scalars, RegisterSet{0xfffc} << kFirstVector, 0}, .vectorBytes = 32},
    selectX86,
    makeX86Generator};
inline constexpr std::array<const JitTarget*, 2> kX86Jits{&kAvx512Jit, &kAvx2Jit};
#else
inline constexpr std::array<const JitTarget*, 2> kX86Jits{};
#endif

inline constexpr TargetInfo kAvx512{.name = "AVX-512",
                                    .lanes = 16,
                                    .lockstepMayPay = true,
                                    .maskedScatterBytes = 4,
                                    .hasVectorPopCount = true,
                                    .jit = kX86Jits[0]};
inline constexpr TargetInfo kAvx2{.name = "AVX2",
                                  .lanes = 8,
                                  .lockstepMayPay = true,
                                  .hasVectorPopCount = true,
                                  .costs = {.permutesPairs = false, .storesGapsQuickly = false},
                                  .jit = kX86Jits[1]};

}  // namespace pumice::backend
