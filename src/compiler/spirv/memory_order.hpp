// From SPIR-V's scopes and memory semantics to the IR's.
#pragma once

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

/// The order of an atomic or a barrier, which is at least relaxed. What is not a constant is taken at its strongest.
ir::MemoryOrder memoryOrderOf(Context& c, Id scope, Id semantics);

/// That of a barrier which makes the workgroup's own memory visible to all its invocations.
inline constexpr ir::MemoryOrder kWorkgroupBarrier{ir::Scope::Workgroup, ir::Ordering::AcquireRelease,
                                                   ir::kWorkgroupMemory};

}  // namespace pumice::spirv
