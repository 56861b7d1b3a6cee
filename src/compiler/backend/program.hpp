// What a kernel is made of, whichever back end runs it.
#pragma once

#include <memory>

#include "compiler/backend/kernel.hpp"
#include "compiler/backend/linear.hpp"
#include "util/function_ref.hpp"

namespace pumice::backend {

struct LinearProgram {
  LinearFunction preamble;
  LinearFunction main;
  uint32_t tableBytes = 0;
  uint32_t fibers = 1;
};

/// For a target that has a JIT. Nothing if the host forbids generated code.
std::unique_ptr<Kernel> makeJitKernel(const LinearProgram& program, const Settings& settings,
                                      const KernelOptions& options, KernelReport* report);
std::unique_ptr<Kernel> makeInterpretedKernel(const LinearProgram& program, uint32_t lanes,
                                              const KernelOptions& options);

/// Gives `use` that many bytes, aligned to 64 and padded for over-reads: from the stack if they are few, or else
/// from memory that the thread keeps. Calls may nest.
void withFrame(size_t bytes, FunctionRef<void(std::byte*)> use);

}  // namespace pumice::backend
