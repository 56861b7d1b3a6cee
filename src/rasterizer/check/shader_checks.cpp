#include "rasterizer/check/shader_checks.hpp"

#include "rasterizer/check/lifetimes.hpp"
#include "rasterizer/check/print_format.hpp"
#include "rasterizer/check/wording.hpp"
#include "rasterizer/check/workgroup_watch.hpp"
#include "rasterizer/device/device.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace pumice::rast {
namespace {

using spirv::Role;

Check kindOf(Role role) {
  if (role == Role::Unwritten) return Check::Uninitialized;
  return role == Role::Descriptor ? Check::Descriptor : Check::OutOfBounds;
}

/// Says what one lane of an event did wrong.
Witness describeFault(const spirv::Shader& shader, const Event& event, uint32_t lane) {
  const spirv::Site& site = event.site;
  const std::string variable = printable(shader.checks.texts[site.variable]);
  const std::string detail = printable(shader.checks.texts[site.detail]);
  const bool hasIndex = (site.flags & spirv::kHasIndex) != 0;
  Witness witness{.invocation = event.invocation(lane)};
  const auto take = [&](uint32_t index, std::optional<uint32_t> size = {}) {
    witness.index.push_back(static_cast<int32_t>(event[index][lane]));
    if (size) witness.size.push_back(event[*size][lane]);
  };
  const auto access = [&] { return describeAccess(shader, site, witness.index); };
  const auto butSize = [&] { return ", but its size is " + describeNumbers(witness.size, "", " x ", ""); };
  const auto descriptor = [&] {
    return concat("uses ", variable, witness.index.empty() ? "" : concat('[', witness.index[0], ']'), " (", detail,
                  ')');
  };
  switch (site.role) {
    case Role::Index:
      take(0, 1);
      witness.deed = access() + butSize();
      break;
    case Role::Range:
      if (hasIndex) take(0, 1);
      witness.deed = hasIndex ? concat(access(), butSize(), ", in a range of ", event[3][lane], " bytes")
                              : concat(access(), ", which is ", site.number, " bytes at offset ", event[2][lane],
                                       ", but its range has ", event[3][lane], " bytes");
      break;
    case Role::Texel:
      for (uint32_t axis = 0; axis < std::min(site.number, 3U); ++axis) take(axis, 3 + axis);
      witness.deed = access() + butSize();
      break;
    case Role::Level:
    case Role::Sample:
      take(0, 1);
      witness.deed = concat(describeAccess(shader, site), site.role == Role::Level ? " at level " : " at sample ",
                            witness.index[0], ", but it has ", witness.size[0]);
      break;
    case Role::Address:
      if (hasIndex) take(2);
      witness.deed =
          concat(access(), " at address ", formatPrint("%p", "U1", std::array{event[0][lane], event[1][lane]}),
                 ", but no live buffer holds those ", site.number, " bytes");
      break;
    case Role::Element:
      take(0, 1);
      witness.deed = descriptor() + butSize();
      break;
    case Role::Descriptor: {
      if (hasIndex) take(0);
      const bool isSampler = (site.flags & spirv::kOfSampler) != 0;
      witness.deed = descriptor() + (event[1][lane] == kNeverWritten ? ", which was never written"
                                     : isSampler                     ? ", whose sampler is destroyed"
                                                                     : ", whose resource is destroyed");
      break;
    }
    case Role::Attribute:
      take(0, 1);
      witness.deed = concat("reads ", variable, " (location ", site.number / 4, ") from element ", event[0][lane],
                            " of its vertex buffer", butSize());
      break;
    default: witness.deed = concat("lets a never-written value of ", variable, " reach ", detail);
  }
  return witness;
}

}  // namespace

ShaderChecks::ShaderChecks(Device& device, const spirv::Shader& shader)
    : shader_(shader),
      lanes_(device.lanes()),
      findings_(device.part<Findings>()),
      lifetimes_(device.part<Lifetimes>()) {
  for (const spirv::Site& site : shader.checks.sites) {
    probes_.emplace_back(*this, site).accessNumber = static_cast<uint32_t>(accessSites_.size());
    if (site.role == Role::Access || site.role == Role::TexelAccess) accessSites_.push_back(&site);
  }
  for (const ir::Inst& inst : shader.function.insts) {
    if (inst.op == ir::Op::Check)
      watchesWorkgroups_ |= isWorkgroupEvent(shader.checks.sites[spirv::CheckOp::decode(inst.imm).site].role);
  }
}

void ShaderChecks::Probe::run(const void* context, void* work) const noexcept {
  const Event event{owner, site, accessNumber, static_cast<const Origin*>(context), static_cast<Event::Slot*>(work)};
  if (event.lanes() == 0) return;
  try {
    if (isWorkgroupEvent(site.role)) return WorkgroupWatch::handle(event);
    if (site.role == Role::Print) return owner.print(event);
    if (site.role == Role::Address) return owner.findAddresses(event, known);
    owner.report(kindOf(site.role), site, event.origin, std::popcount(event.lanes()),
                 [&] { return describeFault(owner.shader_, event, event.firstLane()); });
  } catch (const std::exception&) {
    return;  // Without memory for it, a finding is lost.
  }
}

void ShaderChecks::report(Check kind, const spirv::Site& site, const Origin* origin, uint32_t invocations,
                          FunctionRef<Witness()> describe) const {
  std::atomic<Occurrences*>& count = probes_[&site - shader_.checks.sites.data()].count;
  if (count == nullptr) {
    Witness witness = describe();
    witness.site = &site;
    count = &findings_.report({kind, shader_, origin, std::move(witness)});
  }
  count.load()->fetch_add(invocations, std::memory_order_relaxed);
}

/// Gives the kernel, in the first slot, a bit for each lane whose address is not live. The slot after the operands has
/// the lanes to look at, which include helpers: those must not follow a wild address either.
void ShaderChecks::findAddresses(const Event& event, KnownBuffer& known) const {
  const uint32_t generation = lifetimes_.generation();
  std::span<const std::byte> buffer;
  uint32_t outside = 0;
  for (const uint32_t lane : SetBits(event.lanes())) {
    const uint64_t offset = event.pointer(0, lane) - reinterpret_cast<uintptr_t>(buffer.data());
    if (offset < buffer.size() && buffer.size() - offset >= event.site.number) continue;
    const auto found = lifetimes_.addresses().rangeHolding(event.pointer(0, lane), event.site.number);
    if (found.empty()) {
      outside |= 1U << lane;
    } else {
      buffer = found;
    }
  }
  if (const std::unique_lock lock(knowing_, std::try_to_lock); lock && !buffer.empty()) {
    known.bytes = 0;
    known.start = reinterpret_cast<uintptr_t>(buffer.data());
    known.bytes = buffer.size();
    known.generation = generation;
  }
  const uint32_t faulty = outside & event[3][0];
  event.slots[0].fill(outside);
  if (faulty != 0) {
    report(Check::OutOfBounds, event.site, event.origin, std::popcount(faulty),
           [&] { return describeFault(shader_, event, std::countr_zero(faulty)); });
  }
}

void ShaderChecks::print(const Event& event) const {
  const std::vector<std::string>& texts = shader_.checks.texts;
  std::vector<uint32_t> words(signatureOf(event.site, shader_.checks).size() - firstOperandOf(Role::Print));
  for (const uint32_t lane : SetBits(event.lanes())) {
    for (uint32_t word = 0; word < words.size(); ++word) words[word] = event[word][lane];
    std::string text = formatPrint(texts[event.site.variable], texts[event.site.detail], words);
    if (text.ends_with('\n')) text.pop_back();
    log("printf: " + text);
  }
}

}  // namespace pumice::rast
