#include "rasterizer/kernels/resources.hpp"

#include <algorithm>

#include "compiler/ir/memory_access.hpp"
#include "compiler/spirv/shader.hpp"
#include "rasterizer/check/shader_checks.hpp"
#include "rasterizer/kernels/address_map.hpp"
#include "rasterizer/kernels/lent_buffers.hpp"
#include "rasterizer/kernels/resource_keys.hpp"
#include "rasterizer/sampling/image_access.hpp"
#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/overlap.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

using ir::Pointer;
using ir::U32;
using ir::Value;
using spirv::DescriptorKind;

constexpr auto kHugeBit = static_cast<uint32_t>(ResourceKey::HugeBuffers);
constexpr auto kFarBit = static_cast<uint32_t>(ResourceKey::FarAddresses);
constexpr auto kStaleBit = static_cast<uint32_t>(ResourceKey::StaleBuffers);
constexpr auto kLentBit = static_cast<uint32_t>(ResourceKey::LentBuffers);
constexpr auto kLentAddressBit = static_cast<uint32_t>(ResourceKey::LentAddresses);
constexpr auto kAliasBit = static_cast<uint32_t>(ResourceKey::Aliases);

bool suits(DescriptorKind kind, const BindingLayout& binding) {
  if (binding.isMutable()) return true;
  const bool inlineBlock = binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  const bool combined = binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  const bool sampler = binding.type == VK_DESCRIPTOR_TYPE_SAMPLER;
  switch (kind) {
    case DescriptorKind::UniformBuffer: return binding.holdsBuffers() || inlineBlock;
    case DescriptorKind::AccelerationStructure:
    case DescriptorKind::StorageBuffer: return binding.holdsBuffers();
    case DescriptorKind::Sampler: return sampler || combined;
    case DescriptorKind::CombinedImageSampler: return combined;
    default: return !binding.holdsBuffers() && !inlineBlock && !sampler;
  }
}

DescriptorLocation locate(const spirv::Descriptor& descriptor, const PipelineLayout& layout) {
  const SetLayout* set = descriptor.set < layout.size() ? layout[descriptor.set].get() : nullptr;
  const BindingLayout* binding = set != nullptr ? set->find(descriptor.binding) : nullptr;
  const bool missing = binding == nullptr || binding->count == 0;
  if (missing || !suits(descriptor.kind, *binding)) {
    fail("the shader uses set ", descriptor.set, ", binding ", descriptor.binding, ", which the pipeline layout ",
         missing ? "lacks" : "gives another type");
  }
  DescriptorLocation location{descriptor.set, *binding};
  if (binding->inBuffer != VK_FALSE && binding->isMutable() && descriptor.kind == DescriptorKind::Sampler)
    location.binding.samplerOffset = 0;
  return location;
}

bool mayBeStaleUniform(const DescriptorLocation& location) {
  const VkDescriptorType type = location.binding.type;
  if (location.binding.isMutable()) return true;
  return location.binding.isPartiallyBound() &&
         (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC);
}

/// Vulkan makes no write of the same draw or dispatch visible through these.
bool isOnlyRead(DescriptorKind kind) {
  return kind == DescriptorKind::SampledImage || kind == DescriptorKind::CombinedImageSampler ||
         kind == DescriptorKind::UniformTexelBuffer;
}

template <typename Key>
DescriptorRef<Key> refer(const ir::Address& address, std::optional<ResourceKeys::Known> known) {
  if (!known) return {address};
  return {address, std::bit_cast<Key>(known->word), known->guessed};
}

/// Runs `build` only where the condition is false.
Texel zeroIf(ir::Builder& b, ir::Bool condition, FunctionRef<Texel()> build) {
  const std::array<ir::Variable<U32>, 4> words{{{b, 0}, {b, 0}, {b, 0}, {b, 0}}};
  when(!condition, [&] {
    const Texel texel = build();
    for (size_t i = 0; i < words.size(); ++i) words[i].set(texel[i]);
  });
  return {words[0].get(), words[1].get(), words[2].get(), words[3].get()};
}

/// Gives the nanoseconds of the monotonic clock, low word first.
class Clock : public backend::Callable {
 public:
  void run(const void* /*context*/, void* work) const noexcept override {
    const uint64_t now = monotonicNanoseconds();
    auto* slots = static_cast<uint32_t*>(work);
    std::fill_n(slots, ir::kMaxLanes, static_cast<uint32_t>(now));
    std::fill_n(slots + ir::kMaxLanes, ir::kMaxLanes, static_cast<uint32_t>(now >> 32));
  }
};

BufferDescriptor boundBuffer(const Bindings& bindings, const DescriptorLocation& location, uint32_t element = 0) {
  return read<BufferDescriptor>(bindings.sets[location.set].descriptors + location.binding.offsetOf(element));
}

}  // namespace

std::vector<DescriptorLocation> locateDescriptors(const spirv::Shader& shader, const PipelineLayout& layout) {
  std::vector<DescriptorLocation> locations;
  locations.reserve(shader.descriptors.size());
  for (const spirv::Descriptor& descriptor : shader.descriptors) locations.push_back(locate(descriptor, layout));
  return locations;
}

ShaderResources::ShaderResources(Device& device, const spirv::Shader& shader, const PipelineLayout& layout)
    : device_(device),
      shader_(shader),
      locations_(locateDescriptors(shader, layout)),
      keys_(std::make_unique<ResourceKeys>(shader.function, locations_)),
      checks_(shader.checks.sites.empty() ? nullptr : std::make_unique<ShaderChecks>(device, shader)),
      routines_(device),
      indexesAddresses_(std::ranges::count(shader.function.insts, ir::Op::FarAddresses, &ir::Inst::op) != 0),
      lent_(device.part<LentBuffers>()) {
  if (std::ranges::any_of(locations_, [](const auto& location) { return location.binding.inBuffer != VK_FALSE; }))
    addressed_ = &device.part<AddressedBuffers>();
}

ShaderResources::~ShaderResources() = default;

std::optional<ResourceKey> ShaderResources::standInFor(ResourceKey key, bool isSmall) const {
  constexpr uint32_t kFirstFew = 4;
  constexpr ptrdiff_t kManyImageReads = 3;
  constexpr auto kGeneric = static_cast<uint32_t>(ResourceKey::Generic);
  const uint32_t combination = static_cast<uint32_t>(key) & kGeneric;
  const bool savesMuch =
      isSmall && std::ranges::count(shader_.function.insts, ir::Op::ImageRead, &ir::Inst::op) >= kManyImageReads;
  if ((combination < kFirstFew && !savesMuch) || combination == kGeneric) return std::nullopt;
  return static_cast<ResourceKey>(static_cast<uint32_t>(key) | kGeneric);
}

ResourceKey ShaderResources::keyFor(const Bindings& bindings) const {
  uint32_t bits = lent_.any() ? lentBits(bindings) : 0;
  if (checks_ && checks_->watchesWorkgroups() && mayHaveAliases(bindings)) bits |= kAliasBit;
  if (!device_.fastPaths())
    return static_cast<ResourceKey>(static_cast<uint32_t>(ResourceKey::Generic) | bits | kHugeBit | kFarBit |
                                    (addressed_ != nullptr ? kStaleBit : 0));
  const bool huge = device_.hasHugeBuffers() && mayReachHugeBuffer(bindings);
  const bool far = indexesAddresses_ && device_.hasFarAddresses();
  const bool stale = addressed_ != nullptr && mayReachStaleBuffer(bindings);
  return static_cast<ResourceKey>(static_cast<uint32_t>(keys_->keyFor(bindings)) | (huge ? kHugeBit : 0) |
                                  (far ? kFarBit : 0) | (stale ? kStaleBit : 0) | bits);
}

bool ShaderResources::mayReachImageIn(const Bindings& bindings, std::span<const std::byte> memory) const {
  constexpr uint32_t kMaxSearchedElements = 1024;
  for (size_t index = 0; index < locations_.size(); ++index) {
    if (shader_.descriptors[index].kind <= DescriptorKind::Sampler) continue;
    const BindingLayout& binding = locations_[index].binding;
    const BoundSet& set = bindings.sets[locations_[index].set];
    const uint32_t count = binding.countIn(set);
    if (count > kMaxSearchedElements) return true;
    for (uint32_t element = 0; element < count; ++element) {
      if (overlap(memory, read<ImageDescriptor>(set.descriptors + binding.offsetOf(element)).memory())) return true;
    }
  }
  return false;
}

std::span<std::byte> ShaderResources::storageBuffer(uint32_t index, const Bindings& bindings) const {
  const auto& [set, binding] = locations_[index];
  const BufferDescriptor buffer = boundBuffer(bindings, locations_[index]);
  if (binding.inBuffer != VK_FALSE && !isLive(buffer)) return {};
  const uint32_t offset =
      binding.isDynamic() && buffer.size != 0 ? bindings.sets[set].dynamicOffsets[binding.firstDynamicOffset] : 0;
  return {static_cast<std::byte*>(const_cast<void*>(buffer.address)) + offset, buffer.size};
}

/// Arrays are not searched.
bool ShaderResources::mayReachHugeBuffer(const Bindings& bindings) const {
  for (size_t index = 0; index < locations_.size(); ++index) {
    if (shader_.descriptors[index].kind > DescriptorKind::StorageBuffer) continue;
    const BindingLayout& binding = locations_[index].binding;
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) continue;
    if (binding.count > 1 || boundBuffer(bindings, locations_[index]).size > ir::kLargeRange) return true;
  }
  return false;
}

/// Long arrays are not searched.
uint32_t ShaderResources::lentBits(const Bindings& bindings) const {
  constexpr uint32_t kMaxSearchedElements = 16;
  uint32_t bits = 0;
  for (size_t index = 0; index < locations_.size(); ++index) {
    if (shader_.descriptors[index].kind > DescriptorKind::StorageBuffer) continue;
    const DescriptorLocation& location = locations_[index];
    const BoundSet& set = bindings.sets[location.set];
    const bool isInline = location.binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    const uint32_t count = isInline ? 1 : location.binding.countIn(set);
    for (uint32_t element = 0; element < count && bits == 0; ++element) {
      const void* data = isInline ? set.descriptors : boundBuffer(bindings, location, element).address;
      if (count > kMaxSearchedElements || lent_.holds(data)) bits = kLentBit;
    }
  }
  if (!lent_.anyHasAddress()) return bits;
  if (readsAddresses_ < 0) readsAddresses_ = readsAddresses(shader_.function) ? 1 : 0;
  return readsAddresses_ != 0 ? bits | kLentAddressBit : bits;
}

/// Long arrays are not searched.
bool ShaderResources::mayHaveAliases(const Bindings& bindings) const {
  constexpr uint32_t kMaxSearchedElements = 16;
  std::vector<std::span<const std::byte>> ranges;
  for (uint32_t index = 0; index < locations_.size(); ++index) {
    const DescriptorKind kind = shader_.descriptors[index].kind;
    const bool isImage = kind == DescriptorKind::StorageImage || kind == DescriptorKind::StorageTexelBuffer;
    if (!isImage && kind != DescriptorKind::StorageBuffer) continue;
    const BindingLayout& binding = locations_[index].binding;
    const BoundSet& set = bindings.sets[locations_[index].set];
    if (binding.countIn(set) > kMaxSearchedElements || (binding.isDynamic() && binding.count > 1)) return true;
    for (uint32_t element = 0; element < binding.countIn(set); ++element) {
      const BufferDescriptor buffer = boundBuffer(bindings, locations_[index], element);
      std::span<const std::byte> range(static_cast<const std::byte*>(buffer.address), buffer.size);
      if (binding.isDynamic()) range = storageBuffer(index, bindings);
      if (isImage) range = read<ImageDescriptor>(set.descriptors + binding.offsetOf(element)).memory();
      if (std::ranges::any_of(ranges, [&](auto other) { return overlap(other, range); })) return true;
      ranges.push_back(range);
    }
  }
  return false;
}

bool ShaderResources::isLive(const BufferDescriptor& buffer) const {
  if (buffer.size == 0) return buffer.address == BufferDescriptor::null().address;
  return addressed_->all.bytesFrom(buffer.address, buffer.size) >= buffer.size;
}

/// In a descriptor buffer, only what a shader really reads need be valid. Reading a uniform buffer ahead of time, as
/// kernels do for a set, is exact while its descriptor names a buffer that is there. Long arrays are not searched.
bool ShaderResources::mayReachStaleBuffer(const Bindings& bindings) const {
  constexpr uint32_t kMaxSearchedElements = 16;
  for (const DescriptorLocation& location : locations_) {
    const BindingLayout& binding = location.binding;
    if (binding.inBuffer == VK_FALSE || binding.type != VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) continue;
    const uint32_t count = binding.countIn(bindings.sets[location.set]);
    if (count > kMaxSearchedElements) return true;
    for (uint32_t element = 0; element < count; ++element) {
      if (!isLive(boundBuffer(bindings, location, element))) return true;
    }
  }
  return false;
}

ResourceExpander::ResourceExpander(ir::Builder& b, const ShaderResources& resources, ResourceKey key, Pointer bindings,
                                   Effort effort, TraverseExpander traverse)
    : b_(b),
      resources_(resources),
      key_(static_cast<ResourceKey>(static_cast<uint32_t>(key) &
                                    ~(kHugeBit | kFarBit | kStaleBit | kLentBit | kLentAddressBit | kAliasBit))),
      bindings_(bindings),
      effort_(effort),
      expandTraverse_(traverse),
      buffersMayBeHuge_((static_cast<uint32_t>(key) & kHugeBit) != 0),
      addressesMayBeFar_((static_cast<uint32_t>(key) & kFarBit) != 0),
      buffersMayBeStale_((static_cast<uint32_t>(key) & kStaleBit) != 0 ||
                         std::ranges::any_of(resources.locations_, mayBeStaleUniform)),
      buffersMayBeLent_((static_cast<uint32_t>(key) & kLentBit) != 0),
      addressesMayBeLent_((static_cast<uint32_t>(key) & kLentAddressBit) != 0),
      descriptorsMayAlias_((static_cast<uint32_t>(key) & kAliasBit) != 0) {}

Value ResourceExpander::operator()(const ir::Inst& inst, std::span<const Value> args) const {
  switch (inst.op) {
    case ir::Op::Buffer: return buffer(static_cast<uint32_t>(inst.imm), U32(b_, args[0]));
    case ir::Op::PushConstants: return (bindings_ + offsetof(Bindings, pushConstants)).in(b_);
    case ir::Op::FarAddresses: return ir::Bool(addressesMayBeFar_).in(b_);
    case ir::Op::Tables:
      return b_.constant(ir::Type::I64, reinterpret_cast<uintptr_t>(resources_.shader_.tables.data()) + ir::kOverread);
    case ir::Op::ImageRead:
    case ir::Op::ImageWrite: return image(inst, args);
    case ir::Op::Load:
    case ir::Op::Store: return memoryAccess(inst, args);
    case ir::Op::Traverse: return expandTraverse_(b_, args);
    case ir::Op::Clock: return clock();
    case ir::Op::Check: return check(inst, args);
    default: return ir::kNoValue;
  }
}

ir::Address ResourceExpander::boundSetField(const DescriptorLocation& location, uint32_t offset) const {
  return {bindings_, offsetof(Bindings, sets) + location.set * sizeof(BoundSet) + offset, ir::kInvariant};
}

Pointer ResourceExpander::setPointer(const DescriptorLocation& location) const {
  return ir::load<Pointer>(b_, boundSetField(location, offsetof(BoundSet, descriptors)));
}

U32 ResourceExpander::count(const DescriptorLocation& location) const {
  if (!location.binding.hasVariableCount()) return location.binding.count;
  if (location.binding.inBuffer != VK_FALSE) {
    const auto kept = ir::load<Pointer>(b_, boundSetField(location, offsetof(BoundSet, dynamicOffsets)));
    return ir::load<U32>(b_, {kept, 0, ir::kInvariant});
  }
  return ir::load<U32>(b_, {setPointer(location), SetLayout::kVariableCountOffset, ir::kInvariant});
}

U32 ResourceExpander::clampElement(const DescriptorLocation& location, U32 element) const {
  if (location.binding.count == 1 || element.constant() == 0) return 0;
  return min(element, max(count(location), U32(1)) - 1);
}

/// With its element clamped, a descriptor can be read anywhere, and it never changes under a shader that uses it.
ir::Address ResourceExpander::descriptor(const DescriptorLocation& location, U32 element) const {
  const U32 offset = clampElement(location, element) * location.binding.stride + location.binding.offset;
  return {setPointer(location), offset, ir::kInvariant};
}

Value ResourceExpander::buffer(uint32_t index, U32 element) const {
  const DescriptorLocation& location = resources_.locations_[index];
  const auto tuple = [&](Pointer pointer, U32 size) {
    return b_.emit(ir::Op::Tuple, ir::Type::Tuple, {pointer.in(b_), size.in(b_)});
  };
  const BindingLayout& binding = location.binding;
  if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
    return tuple(setPointer(location) + binding.offset, count(location));

  const ir::Address address = descriptor(location, element);
  auto pointer = ir::load<Pointer>(b_, address + offsetof(BufferDescriptor, address));
  const auto size = ir::load<U32>(b_, address + offsetof(BufferDescriptor, size));
  if (binding.isDynamic()) {
    const auto offsets = ir::load<Pointer>(b_, boundSetField(location, offsetof(BoundSet, dynamicOffsets)));
    const U32 place = clampElement(location, element) + binding.firstDynamicOffset;
    // A null descriptor ignores its offset.
    pointer += widen(select(size == 0, U32(0), ir::load<U32>(b_, {offsets, place * 4, ir::kInvariant})));
  }
  ir::Bool isGone = isDestroyed(index, element);
  // On GPUs one null descriptor serves every type, and vkd3d relies on that. A null image has no address.
  if (binding.isMutable()) isGone |= size == 0;
  if (isGone.constant() == 0) return tuple(pointer, size);
  return tuple(select(isGone, Pointer(reinterpret_cast<uintptr_t>(BufferDescriptor::null().address)), pointer),
               select(isGone, U32(0), size));
}

Value ResourceExpander::image(const ir::Inst& inst, std::span<const Value> args) const {
  ImageAccess access{.op = spirv::ImageOp::decode(inst.imm), .effort = effort_};
  const auto known = [&](bool isSampler) { return resources_.keys_->lookUp(key_, inst, isSampler); };
  const Value imageElement = args[spirv::kImageElement];
  access.image = refer<ImageKey>(imageDescriptor(access.op.image, U32(b_, imageElement)), known(false));
  if (usesSampler(access.op)) {
    const DescriptorLocation& location = resources_.locations_[access.op.sampler];
    const Value element = args[spirv::kSamplerElement];
    access.sampler =
        refer<SamplerKey>(descriptor(location, U32(b_, element)) + location.binding.samplerOffset, known(true));
  }
  const DescriptorKind kind = resources_.shader_.descriptors[access.op.image].kind;
  access.readOnly = isOnlyRead(kind) || (kind != DescriptorKind::InputAttachment && !access.op.isVolatile &&
                                         !resources_.shader_.interface.usesStores);
  const auto build = [&] { return buildImageAccess(b_, resources_.routines_, access, args); };
  const ir::Bool isGone = isDestroyed(access.op.image, U32(b_, imageElement));
  const Texel texel = isGone.constant() == 0 ? build() : zeroIf(b_, isGone, build);
  return b_.emit(ir::Op::Tuple, ir::Type::Tuple, {texel[0].in(b_), texel[1].in(b_), texel[2].in(b_), texel[3].in(b_)});
}

Value ResourceExpander::memoryAccess(const ir::Inst& inst, std::span<const Value> args) const {
  if (inst.op == ir::Op::Load && (buffersMayBeLent_ || addressesMayBeLent_)) {
    const auto load = ir::MemoryAccess::of(inst, args);
    // Push constants and tables, which are the driver's, have constant sizes. So has an inline block, wherever it is.
    const bool isOurs = load.isChecked() && b_.constantOf(load.size) && resources_.addressed_ == nullptr;
    if (load.isChecked() ? buffersMayBeLent_ && !isOurs : addressesMayBeLent_ && mayBeDeviceAddress(load))
      return loadWithoutPadding(b_, load);
  }
  if (!(buffersMayBeStale_ || buffersMayBeHuge_) || !ir::MemoryAccess::of(inst, args).isChecked()) return ir::kNoValue;
  auto access = ir::Access::decode(inst.imm);
  if (buffersMayBeHuge_) access.flags |= ir::kHuge;
  // A partially bound descriptor may point to a buffer that is gone, so nothing is read through it ahead of time.
  if (buffersMayBeStale_ && (access.flags & ir::kInvariant) != 0)
    access.flags = (access.flags & ~ir::kInvariant) | ir::kReadOnly;
  return b_.emit(inst.op, inst.type, args, access.encode(), inst.flags);
}

Value ResourceExpander::clock() const {
  static const Clock kClock;
  std::array<U32, 2> words;
  ir::call(b_, reinterpret_cast<uintptr_t>(&kClock), 0, {}, words);
  return pack64(words[0], words[1]).in(b_);
}

}  // namespace pumice::rast
