// The floating-point mode that kernels need, set for a scope and then given back to the host.
#pragma once

#include <cstdint>

namespace pumice {

/// Puts the thread in the driver's floating-point mode until the end of the scope: round to nearest even, no traps,
/// denormals flushed. Whatever runs or folds shader arithmetic holds one, so the host's mode is not felt.
class FloatMode {
 public:
  FloatMode() : saved_(read()) { write(kDriverMode); }
  ~FloatMode() { write(saved_); }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
#if defined(__x86_64__)
  using Word = uint32_t;
  static constexpr Word kDriverMode = 0x9fc0;
  static Word read() { return __builtin_ia32_stmxcsr(); }
  static void write(Word mode) { asm volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }
#else
  using Word = uint64_t;
  static constexpr Word kDriverMode = 1 << 24;
  static Word read() {
    Word mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(Word mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#endif

  Word saved_;
};

}  // namespace pumice
