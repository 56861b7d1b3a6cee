#include "rasterizer/compute/private_counters.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/ir/memory_access.hpp"
#include "compiler/ir/reorder.hpp"
#include "compiler/spirv/shader.hpp"
#include "rasterizer/device/job.hpp"
#include "rasterizer/device/memory.hpp"
#include "util/overlap.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

using ir::Op;
using ir::Value;
using spirv::DescriptorKind;

/// A copy should stay in its core's cache, and cost less to clear and add up than the invocations do.
constexpr size_t kMaxBytes = 1 << 20;
constexpr uint64_t kInvocationsPerWord = 2;
constexpr uint64_t kLeastInvocations = 4096;

/// The descriptor of the buffer that a pointer is the start of.
std::optional<uint32_t> bufferOf(const ir::Function& function, Value pointer) {
  if (function[pointer].op != Op::Result || function[pointer].imm != 0) return std::nullopt;
  const ir::Inst& source = function[function.arg(pointer, 0)];
  return source.op == Op::Buffer ? std::optional<uint32_t>(source.imm) : std::nullopt;
}

/// Whether it orders memory, or reaches memory that may be the buffer's for all that the descriptors say.
bool mayObserve(const ir::Function& function, Value value) {
  const Op op = function[value].op;
  if (op != Op::Load && op != Op::Store) return op == Op::Fence || op == Op::Barrier;
  const auto memory = ir::MemoryAccess::of(function, value);
  const Value pointer = memory.pointer;
  const Op source = function[pointer].op;
  const bool isKnown =
      bufferOf(function, pointer) || source == Op::PushConstants || source == Op::Tables || source == Op::SharedMemory;
  return !isKnown || memory.access.has(ir::kVolatile);
}

bool hasUnknownRange(const spirv::Descriptor& descriptor) {
  return descriptor.kind == DescriptorKind::StorageImage || descriptor.kind == DescriptorKind::StorageTexelBuffer ||
         (descriptor.kind == DescriptorKind::StorageBuffer && descriptor.isArray);
}

}  // namespace

std::optional<uint32_t> findCounterBuffer(const spirv::Shader& shader) {
  const ir::Function& function = shader.function;
  const auto first = std::ranges::find(function.insts, Op::Atomic, &ir::Inst::op);
  if (first == function.insts.end() || std::ranges::any_of(shader.descriptors, hasUnknownRange)) return std::nullopt;
  const std::optional<uint32_t> counters =
      bufferOf(function, ir::MemoryAccess::of(function, static_cast<Value>(first - function.insts.begin())).pointer);
  if (!counters) return std::nullopt;

  const std::vector<uint32_t> uses = ir::countUses(function);
  for (Value value = 0; value < function.size(); ++value) {
    const ir::Inst& inst = function[value];
    const bool usesCounters =
        std::ranges::any_of(function.args(value), [&](Value arg) { return bufferOf(function, arg) == counters; });
    if (inst.op == Op::Atomic) {
      const bool adds = ir::Access::decode(inst.imm).atomic == ir::AtomicOp::Add && inst.type == ir::Type::I32;
      if (!usesCounters || !adds || uses[value] != 0) return std::nullopt;
    } else if (usesCounters || mayObserve(function, value)) {
      return std::nullopt;
    }
  }
  return counters;
}

std::optional<PrivateCounters> PrivateCounters::of(Device& device, const spirv::Shader& shader,
                                                   const ShaderResources& resources, uint32_t descriptor,
                                                   const Bindings& bindings, uint64_t invocations) {
  const std::span<std::byte> buffer = resources.storageBuffer(descriptor, bindings);
  // Copies are cleared and added up in parallel, so more threads add no time, though they leave each fewer invocations.
  const uint64_t perWord =
      std::max(kInvocationsPerWord * std::min(device.threads(), 2U), uint64_t{device.threads()} / 16);
  const uint64_t least = std::max(kLeastInvocations, buffer.size() / 4 * perWord);
  if (buffer.empty() || buffer.size() > kMaxBytes || invocations < least) return std::nullopt;
  for (uint32_t other = 0; other < shader.descriptors.size(); ++other) {
    if (other == descriptor || shader.descriptors[other].kind != DescriptorKind::StorageBuffer) continue;
    if (overlap(buffer, resources.storageBuffer(other, bindings))) return std::nullopt;
  }
  return PrivateCounters(device, buffer);
}

std::span<std::byte> PrivateCounters::copyFor(uint32_t slot) {
  AlignedMemory& copy = copies_[slot];
  if (copy.data() == nullptr) {
    copy = allocateForKernels(buffer_.size());
    std::memset(copy.data(), 0, copy.size());
  }
  return {copy.data(), copy.size()};
}

// Another queue may be adding too.
void PrivateCounters::addUp() const {
  constexpr double kWordTime = 1;
  std::vector<const std::byte*> used;
  for (const AlignedMemory& copy : copies_) {
    if (copy.data() != nullptr) used.push_back(copy.data());
  }
  Pace pace(Pace::Kind::Fixed, kWordTime * static_cast<double>(used.size() + 4));
  parallelRanges(device_, pace, buffer_.size() / 4, [&](uint64_t first, uint64_t limit, uint32_t /*slot*/) {
    for (size_t offset = 4 * first; offset < 4 * limit; offset += 4) {
      uint32_t sum = 0;
      for (const std::byte* copy : used) sum += read<uint32_t>(copy + offset);
      if (sum != 0) __atomic_fetch_add(reinterpret_cast<uint32_t*>(&buffer_[offset]), sum, __ATOMIC_RELAXED);
    }
  });
}

}  // namespace pumice::rast
