// Expands the Check instructions of a shader that was compiled under PUMICE_CHECK into calls of the checker. What the
// front end could not know, it looks up first: the sizes and tickets of descriptors, and where buffers lie.
#include "compiler/spirv/shader.hpp"
#include "rasterizer/check/lifetimes.hpp"
#include "rasterizer/check/shader_checks.hpp"
#include "rasterizer/kernels/resources.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::Pointer;
using ir::U32;
using ir::U64;
using ir::Value;
using spirv::Role;

Pointer pointerTo(const void* object) { return reinterpret_cast<uintptr_t>(object); }

/// Reads what other threads change.
template <typename T>
T loadNow(ir::Builder& b, const void* word) {
  return ir::load<T>(b, {pointerTo(word), 0, ir::kVolatile | ir::kAnyLane});
}

}  // namespace

U32 ResourceExpander::callChecker(const ir::Inst& inst, std::span<const Value> args, Bool counts,
                                  std::initializer_list<ir::Operand> more) const {
  std::vector<ir::Operand> words{ballot(b_, isActive(b_) & counts)};
  const auto add = [&](const ir::Operand& operand) {
    if (operand.type != ir::Type::I64) return words.push_back(operand);
    words.insert(words.end(), {low32(U64(operand)), high32(U64(operand))});
  };
  for (const Value arg : args.subspan(1)) add({&b_, arg, b_.typeOf(arg)});
  for (const ir::Operand& operand : more) add(operand);
  U32 result;
  const backend::Callable& callable = resources_.checks_->callableOf(spirv::CheckOp::decode(inst.imm).site);
  ir::call(b_, pointerTo(&callable), ir::load<Pointer>(b_, {bindings_, offsetof(Bindings, origin), ir::kInvariant}),
           words, std::span(&result, inst.type == ir::Type::Void ? 0 : 1));
  return result;
}

void ResourceExpander::reportIf(Bool isFault, const ir::Inst& inst, std::span<const Value> args,
                                std::initializer_list<ir::Operand> more) const {
  rarely(isFault, [&] { callChecker(inst, args, Bool(b_, args[0]), more); });
}

/// A descriptor buffer is the application's memory, and may hold anything.
U32 ResourceExpander::ticket(uint32_t index, U32 element, bool isSampler) const {
  const DescriptorLocation& location = resources_.locations_[index];
  const BindingLayout& binding = location.binding;
  if (binding.inBuffer != VK_FALSE || binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return kUntracked;
  const auto word = [&](size_t offset) { return ir::load<U32>(b_, descriptor(location, element) + offset); };
  if (isSampler) return word(binding.samplerOffset + offsetof(SamplerDescriptor, ticket));
  const bool isBuffer = resources_.shader_.descriptors[index].kind <= spirv::DescriptorKind::StorageBuffer;
  const U32 ofBuffer = word(offsetof(BufferDescriptor, ticket));
  if (isBuffer && !binding.isMutable()) return ofBuffer;
  const U32 ofImage = word(offsetof(ImageDescriptor, ticket));
  if (!binding.isMutable()) return ofImage;
  // A mutable element that was written as null serves any type, so either ticket will do. A null image has no format.
  const Bool isNull = isBuffer ? word(offsetof(BufferDescriptor, size)) == 0 : (word(0) & 0xff) == 0;
  return select(isNull, min(ofBuffer | ofImage, U32(kUntracked)), isBuffer ? ofBuffer : ofImage);
}

Bool ResourceExpander::hasEnded(U32 ticket) const {
  if (ticket.constant() == kUntracked) return false;
  const Pointer table = pointerTo(resources_.checks_->lifetimes().ended());
  return ir::load<U32>(b_, {table, ticket % Lifetimes::kMaxTickets, ir::kInvariant}, 1) != 0;
}

Bool ResourceExpander::isDestroyed(uint32_t index, U32 element) const {
  if (resources_.checks_ == nullptr || !resources_.checks_->checks(Check::Descriptor)) return false;
  return hasEnded(ticket(index, element, false));
}

Bool ResourceExpander::isLiveAddress(const ir::Inst& inst, std::span<const Value> args) const {
  const uint32_t site = spirv::CheckOp::decode(inst.imm).site;
  const KnownBuffer& known = resources_.checks_->knownBufferOf(site);
  const U32 bytes = resources_.shader_.checks.sites[site].number;
  const Bool isCurrent =
      loadNow<U32>(b_, &known.generation) == loadNow<U32>(b_, &resources_.checks_->lifetimes().generation());
  const U64 offset = U64(b_, args[firstOperandOf(Role::Address)]) - loadNow<U64>(b_, &known.start);
  const U64 size = loadNow<U64>(b_, &known.bytes);
  const U64 limit = select(isCurrent & (size >= widen(bytes)), size - widen(bytes) + 1, U64(0));
  const ir::Variable<Bool> isLive(b_, true);
  rarely(offset >= limit, [&] {
    const U32 outside = callChecker(inst, args, true, {ballot(b_, Bool(b_, args[0]))});
    isLive.set((outside >> laneId(b_) & 1) == 0);
  });
  return isLive.get();
}

Value ResourceExpander::check(const ir::Inst& inst, std::span<const Value> args) const {
  const auto op = spirv::CheckOp::decode(inst.imm);
  const spirv::Site& site = resources_.shader_.checks.sites[op.site];
  if (site.role == Role::Address) return isLiveAddress(inst, args).in(b_);
  const Value nothing = b_.undef(ir::Type::I32);
  // Only the vertex kernel knows the vertex buffers.
  if (site.role == Role::Attribute || ((site.flags & spirv::kNeedsAlias) != 0 && !descriptorsMayAlias_)) return nothing;
  if (!takesDescriptor(site.role)) {
    callChecker(inst, args, Bool(b_, args[0]), {});
    return nothing;
  }

  const DescriptorLocation& location = resources_.locations_[op.descriptor];
  const U32 element(b_, args[firstOperandOf(site.role)]);
  const bool isInline = location.binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  const U32 stored = isInline ? U32(1) : count(location);
  if (site.role == Role::Element) {
    const U32 size = site.number != 0 ? min(stored, U32(site.number)) : stored;
    reportIf(element >= size, inst, args, {size});
  } else if (site.role == Role::Descriptor) {
    const U32 own = ticket(op.descriptor, element, (site.flags & spirv::kOfSampler) != 0);
    reportIf((element < stored) & ((own == kNeverWritten) | hasEnded(own)), inst, args, {own});
  } else {
    const ir::Address image = descriptor(location, element);
    callChecker(inst, args, Bool(b_, args[0]) & (element < stored), {image.pointer + widen(image.offset)});
  }
  return nothing;
}

}  // namespace pumice::rast
