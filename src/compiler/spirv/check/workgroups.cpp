// The events by which the checker follows a workgroup: its begin and end, its barriers and its fences.
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/check/sites.hpp"
#include "compiler/spirv/stage_io.hpp"

namespace pumice::spirv {
namespace {

bool writes(const Site& site) { return site.action == Action::Write || site.action == Action::AtomicWrite; }
bool isShared(const Site& site) { return site.order.storage() == ir::kWorkgroupMemory; }
bool isAccess(const Site& site) { return site.role == Role::Access || site.role == Role::TexelAccess; }

}  // namespace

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
  if (c.stageHas(kHasWorkgroups)) c.sites->emit({.role = Role::Fence, .order = order});
}

void pruneWorkgroupEvents(Context& c, ir::Function& function) {
  Sites& sites = *c.sites;
  std::vector<Site>& all = c.shader.checks.sites;
  std::set<uint32_t> written;
  bool hasShared = false;
  for (const auto& [index, descriptor] : sites.descriptorOfSite) {
    hasShared |= isShared(all[index]);
    if (writes(all[index]) && !isShared(all[index])) written.insert(descriptor);
  }
  for (const auto& [index, descriptor] : sites.descriptorOfSite) {
    const bool isSettled = descriptor == kNone || written.contains(kNone) || written.contains(descriptor);
    if (!isSettled && all[index].action == Action::Read) all[index].flags |= kNeedsAlias;
  }

  const auto any = [&](auto predicate) { return std::ranges::any_of(all, predicate); };
  const bool findsRaces = hasShared || !written.empty();
  const bool findsBarriers = sites.checks(Check::Barrier) && any([](const Site& site) {
                               return site.role == Role::Barrier && (site.flags & kOfSubgroup) == 0;
                             });
  const bool releases = any([](const Site& site) {
    return site.role == Role::Fence || (site.role == Role::Barrier && site.order.scope() == ir::Scope::Device);
  });
  const bool hasMirror = sites.checks(Check::Uninitialized) && c.shader.interface.sharedBytes != 0;
  const auto isNeeded = [&](const Site& site) {
    if (isAccess(site)) return (isShared(site) || !written.empty()) && (site.action != Action::Acquire || releases);
    if (site.role == Role::Begin) return findsRaces || findsBarriers || hasMirror;
    if (site.role == Role::End) return findsBarriers;
    return findsRaces || (findsBarriers && site.role == Role::Barrier && (site.flags & kOfSubgroup) == 0);
  };
  for (ir::Inst& inst : function.insts) {
    if (inst.op != ir::Op::Check) continue;
    const Site& site = all[CheckOp::decode(inst.imm).site];
    if (isWorkgroupEvent(site.role) && !isNeeded(site)) inst = {};
  }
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
