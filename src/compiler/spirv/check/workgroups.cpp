// The events by which the checker follows a workgroup: its begin and end, its barriers and its fences.
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/check/sites.hpp"
#include "compiler/spirv/stage_io.hpp"

namespace pumice::spirv {
void watchWorkgroupBegin(Context& c) {
  if (!c.stageHas(kHasWorkgroups)) return;
  c.sites->emit({.role = Role::Begin}, {readSlot(c, slot::kWorkgroupId), readSlot(c, slot::kWorkgroupId + 1),
                                        readSlot(c, slot::kWorkgroupId + 2), readSlot(c, slot::kLocalInvocationIndex),
                                        c.operand(c.b.emit(ir::Op::SharedMemory, ir::Type::I64))});
}

void watchWorkgroupEnd(Context& c) {
  if (c.stageHas(kHasWorkgroups) && c.sites->checks(Check::Barrier)) c.sites->emit({.role = Role::End});
}

void watchBarrier(Context& c, ir::MemoryOrder order, bool isOfWorkgroup) {
  if (!c.stageHas(kHasWorkgroups)) return;
  // Before Vulkan had a memory model, compilers wrote GLSL's barrier() without semantics.
  if (order.storage() == 0 && !c.sites->hasVulkanMemoryModel)
    order = {ir::Scope::Workgroup, ir::Ordering::Relaxed, ir::kWorkgroupMemory};
  c.sites->emit(
      {.role = Role::Barrier, .flags = static_cast<uint8_t>(isOfWorkgroup ? 0 : kOfSubgroup), .order = order});
}

void watchFence(Context& c, ir::MemoryOrder order) {
  if (!c.stageHas(kHasWorkgroups)) return;
  c.sites->emit({.role = Role::Fence, .order = order});
  // The conformance tests require that subgroupMemoryBarrier() alone orders the lanes that come to it together.
  if (order.scope() == ir::Scope::Subgroup && order.acquires() && order.releases()) watchBarrier(c, order, false);
}

void reflectChecks(Shader& shader) {
  for (const ir::Inst& inst : shader.function.insts) {
    if (inst.op != ir::Op::Check) continue;
    const Role role = shader.checks.sites[CheckOp::decode(inst.imm).site].role;
    // An invocation that prints must run, and run once, like one that stores.
    shader.interface.usesStores |= role == Role::Print;
    // A thread follows one workgroup at a time, and one of its subgroups at a time.
    if (isWorkgroupEvent(role)) shader.interface.observes.workgroup = shader.interface.observes.progress = true;
  }
}

}  // namespace pumice::spirv
