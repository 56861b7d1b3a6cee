#pragma once

#include "compiler/backend/jit/machine.hpp"
#include "util/settings.hpp"

namespace pumice::backend {

inline constexpr int kFirstVector = 16;
inline constexpr int kFirstMask = 48;

constexpr Target x86Target(Backend backend) {
  // rcx, rsi, rdi and r8 to r15.
  constexpr RegisterSet kScalars = 0xffc2;
  if (backend == Backend::Avx2) return {8, {kScalars, RegisterSet{0xfffc} << kFirstVector, 0}};
  return {16, {kScalars, RegisterSet{0xfffffffc} << kFirstVector, RegisterSet{0x7e} << kFirstMask}};
}

}  // namespace pumice::backend
