#include "compiler/spirv/memory_order.hpp"

namespace pumice::spirv {
namespace {

using ir::Ordering;
using ir::Scope;

/// There is one device with one queue family, so all wider scopes are the same.
Scope scopeOf(uint64_t scope) {
  switch (scope) {
    case spv::ScopeWorkgroup: return Scope::Workgroup;
    case spv::ScopeSubgroup: return Scope::Subgroup;
    case spv::ScopeInvocation: return Scope::Invocation;
    default: return Scope::Device;
  }
}

}  // namespace

ir::MemoryOrder memoryOrderOf(Context& c, Id scope, Id semantics) {
  const uint64_t bits = c.object(semantics)[0].constant().value_or(UINT32_MAX);
  const auto isSet = [&](spv::MemorySemanticsMask mask) { return (bits & mask) != 0; };
  // Vulkan takes sequential consistency for acquire and release.
  const bool both = isSet(spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsSequentiallyConsistentMask);
  const bool acquires = both || isSet(spv::MemorySemanticsAcquireMask);
  const bool releases = both || isSet(spv::MemorySemanticsReleaseMask);
  Ordering ordering = releases ? Ordering::Release : Ordering::Relaxed;
  if (acquires) ordering = releases ? Ordering::AcquireRelease : Ordering::Acquire;

  uint8_t storage = 0;
  if (isSet(spv::MemorySemanticsUniformMemoryMask)) storage |= ir::kBufferMemory;
  if (isSet(spv::MemorySemanticsWorkgroupMemoryMask | spv::MemorySemanticsOutputMemoryMask))
    storage |= ir::kWorkgroupMemory;
  if (isSet(spv::MemorySemanticsImageMemoryMask)) storage |= ir::kImageMemory;
  return {scopeOf(c.object(scope)[0].constant().value_or(spv::ScopeDevice)), ordering, storage};
}

}  // namespace pumice::spirv
