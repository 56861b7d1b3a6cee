// Most accesses can be seen not to race without running them: no instruction that conflicts with them reaches the same
// variable, or in shared memory none does so between the same barriers. A tile that is filled, and read only after a
// barrier, is then watched as it is filled and no longer. That is exact while all invocations meet at each barrier.
#include <array>
#include <map>
#include <utility>

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/check/sites.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;
using ir::Value;

/// The barriers that an invocation may have passed last, with a bit for each and one for none. Bits may be shared.
using Epochs = uint64_t;

bool isShared(const Site& site) { return site.order.storage() == ir::kWorkgroupMemory; }
bool isAccess(const Site& site) { return site.role == Role::Access || site.role == Role::TexelAccess; }
bool isWorkgroupBarrier(const Site& site) { return site.role == Role::Barrier && (site.flags & kOfSubgroup) == 0; }

/// Gives those of each site.
std::vector<Epochs> findEpochs(const ir::Function& function, const std::vector<Site>& sites) {
  std::vector<Epochs> ofSite(sites.size());
  // By its opener, what arrives at the End of a Block or an If, or at the top of a Loop.
  std::vector<Epochs> arriving(function.size());
  for (bool changed = true; std::exchange(changed, false);) {
    Epochs now = 1;
    uint32_t barriers = 0;
    // For each open If, what comes to its End without passing through the present arm.
    std::vector<Epochs> bypassing;
    for (Value value = 0; value < function.size(); ++value) {
      const ir::Inst& inst = function[value];
      const Op opener = inst.op == Op::End ? function[inst.imm].op : Op::Undef;
      if (inst.op == Op::If) bypassing.push_back(now);
      if (inst.op == Op::Else) std::swap(now, bypassing.back());
      if (inst.op == Op::Loop) now |= arriving[value];
      if (opener == Op::Block) now |= arriving[inst.imm];
      if (opener == Op::If) {
        now |= bypassing.back();
        bypassing.pop_back();
      }
      if (inst.op == Op::Break || opener == Op::Loop) {
        changed |= opener == Op::Loop && (now & ~arriving[inst.imm]) != 0;
        arriving[inst.imm] |= std::exchange(now, 0);
      }
      if (inst.op != Op::Check) continue;
      const uint32_t site = CheckOp::decode(inst.imm).site;
      ofSite[site] |= now;
      if (isWorkgroupBarrier(sites[site]) && (sites[site].order.storage() & ir::kWorkgroupMemory) != 0)
        now = Epochs{1} << ++barriers % 64;
    }
  }
  return ofSite;
}

/// When some memory is accessed, by Action.
class Uses {
 public:
  void add(Action action, Epochs epochs) { epochs_.at(static_cast<size_t>(action)) |= epochs; }

  bool conflictWith(Action action, Epochs epochs) const {
    const auto of = [&](Action other) { return epochs_.at(static_cast<size_t>(other)); };
    Epochs rivals = of(Action::Write);
    if (action == Action::Write || action == Action::Read) rivals |= of(Action::AtomicWrite);
    if (action == Action::Write || action == Action::AtomicWrite) rivals |= of(Action::Read);
    if (action == Action::Write) rivals |= of(Action::AtomicRead);
    return (rivals & epochs) != 0;
  }

 private:
  std::array<Epochs, 5> epochs_{};
};

/// Gives which sites are accesses that may race, and marks those that can only if descriptors alias.
std::vector<bool> findCandidates(Context& c, const ir::Function& function) {
  std::vector<Site>& sites = c.shader.checks.sites;
  const std::vector<Epochs> epochs = findEpochs(function, sites);
  // No barrier orders workgroups, so all accesses to other memory may meet.
  const auto epochsOf = [&](uint32_t site) { return isShared(sites[site]) ? epochs[site] : ~Epochs{0}; };
  std::map<std::pair<bool, Id>, Uses> ofVariable;
  std::map<bool, Uses> ofAll;
  for (const auto& [index, variable] : c.sites->variableOfSite) {
    ofVariable[{isShared(sites[index]), variable}].add(sites[index].action, epochsOf(index));
    ofAll[isShared(sites[index])].add(sites[index].action, epochsOf(index));
  }

  std::vector<bool> mayRace(sites.size());
  for (const auto& [index, variable] : c.sites->variableOfSite) {
    Site& site = sites[index];
    const auto conflicts = [&, own = epochsOf(index)](const Uses& uses) { return uses.conflictWith(site.action, own); };
    if (site.action == Action::Acquire || !conflicts(ofAll[isShared(site)])) continue;
    const bool isDirect = variable == kNone || conflicts(ofVariable[{isShared(site), variable}]) ||
                          conflicts(ofVariable[{isShared(site), kNone}]);
    mayRace[index] = isDirect || !isShared(site);
    if (!isDirect) site.flags |= kNeedsAlias;
  }
  return mayRace;
}

/// In `x[i] += 1`, whatever races with the read also races with the write, so the read need not be watched.
void dropReadsBeforeWrites(const ir::Function& function, const std::vector<Site>& sites, std::vector<bool>& mayRace) {
  constexpr size_t kMaxReads = 16;
  constexpr size_t kOperandsUpToOffset = firstOperandOf(Role::Access) + 2;
  const auto siteOf = [&](Value check) { return CheckOp::decode(function[check].imm).site; };
  // Those that every invocation here has made, since the last event of another kind.
  std::vector<Value> reads;
  for (Value value = 0; value < function.size(); ++value) {
    const ir::Inst& inst = function[value];
    if (inst.op == Op::If && (inst.flags & ir::kCold) != 0) {
      value = function.endOf(value);
      continue;
    }
    if (has(inst.op, ir::kControl)) reads.clear();
    if (inst.op != Op::Check || !isWorkgroupEvent(sites[siteOf(value)].role)) continue;
    const Site& site = sites[siteOf(value)];
    if (site.role != Role::Access || site.action > Action::Write || reads.size() == kMaxReads) {
      reads.clear();
    } else if (site.action == Action::Read) {
      reads.push_back(value);
    } else {
      for (const Value read : reads) {
        const Site& other = sites[siteOf(read)];
        if (other.number == site.number && other.place.line == site.place.line &&
            std::ranges::equal(function.args(read).first(kOperandsUpToOffset),
                               function.args(value).first(kOperandsUpToOffset)))
          mayRace[siteOf(read)] = false;
      }
    }
  }
}

}  // namespace

void pruneWorkgroupEvents(Context& c, ir::Function& function) {
  std::vector<Site>& sites = c.shader.checks.sites;
  std::vector<bool> mayRace = findCandidates(c, function);
  dropReadsBeforeWrites(function, sites, mayRace);
  const bool findsRaces = std::ranges::find(mayRace, true) != mayRace.end();
  const bool findsBarriers = c.sites->checks(Check::Barrier) && std::ranges::any_of(sites, isWorkgroupBarrier);
  const bool hasMirror = c.sites->checks(Check::Uninitialized) && c.shader.interface.sharedBytes != 0;
  const bool releases =
      findsRaces && std::ranges::any_of(sites, [](const Site& site) {
        return site.role == Role::Fence || (site.role == Role::Barrier && site.order.scope() == ir::Scope::Device);
      });

  for (ir::Inst& inst : function.insts) {
    if (inst.op != Op::Check) continue;
    const uint32_t index = CheckOp::decode(inst.imm).site;
    Site& site = sites[index];
    bool isNeeded =
        !isWorkgroupEvent(site.role) || (isAccess(site) ? mayRace[index] : findsRaces && site.role != Role::End);
    // An atomic that races with nothing may still order other accesses.
    if (isAccess(site) && releases && site.action >= Action::AtomicWrite) {
      site.flags &= ~kNeedsAlias;
      isNeeded = true;
    }
    isNeeded |= findsBarriers && (site.role == Role::Begin || site.role == Role::End || isWorkgroupBarrier(site));
    isNeeded |= hasMirror && site.role == Role::Begin;
    if (!isNeeded) inst = {};
  }
}

}  // namespace pumice::spirv
