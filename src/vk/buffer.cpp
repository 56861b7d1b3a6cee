#include "vk/buffer.hpp"

#include <algorithm>
#include <map>

#include "rasterizer/check/lifetimes.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/kernels/address_map.hpp"
#include "rasterizer/kernels/lent_buffers.hpp"
#include "vk/device.hpp"
#include "vk/device_memory.hpp"
#include "vk/idioms.hpp"
#include "vk/instance.hpp"
#include "vk/limits.hpp"

namespace pumice::vk {
namespace {

template <typename Info>
VkBufferUsageFlags2 usageOf(const Info& info) {
  const auto* wide = find<VkBufferUsageFlags2CreateInfo>(info);
  return wide != nullptr ? wide->usage : info.usage;
}

bool isForKernels(VkBufferUsageFlags2 usage) {
  return (usage & ~(VK_BUFFER_USAGE_2_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_2_TRANSFER_DST_BIT)) != 0;
}

/// Those of a device's sparse buffers, by address, since a descriptor buffer's texel buffers are given by no more.
class ResidencyTables {
 public:
  explicit ResidencyTables(rast::Device& /*device*/) {}

  void add(const SparseRange& range) {
    const std::lock_guard lock(mutex_);
    byEnd_[range.data() + range.size()] = range.residency();
  }
  void remove(const SparseRange& range) {
    const std::lock_guard lock(mutex_);
    byEnd_.erase(range.data() + range.size());
  }
  rast::Residency at(const std::byte* address) {
    const std::lock_guard lock(mutex_);
    const auto found = byEnd_.upper_bound(address);
    return found != byEnd_.end() && found->second.start <= address ? found->second : rast::Residency();
  }

 private:
  std::mutex mutex_;
  std::map<const std::byte*, rast::Residency> byEnd_;
};

template <typename Info>
bool isSparse(const Info& info) {
  return (info.flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) != 0;
}

bool hasAddress(const Buffer& buffer) { return (buffer.usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0; }

void count(const Buffer& buffer, int change) {
  buffer.device.rasterizer->countBuffer(buffer.size, hasAddress(buffer), change);
}

void editAddressMaps(const Buffer& buffer, void (rast::AddressMap::*edit)(std::span<const std::byte>)) {
  constexpr VkBufferUsageFlags2 kHoldsDescriptors =
      VK_BUFFER_USAGE_2_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_2_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT;
  auto& maps = buffer.device.rasterizer->part<rast::AddressedBuffers>();
  (maps.all.*edit)(buffer.range(0));
  if ((buffer.usage & kHoldsDescriptors) != 0) (maps.descriptors.*edit)(buffer.range(0));
}

}  // namespace

Buffer::Buffer(Device& owner, const VkBufferCreateInfo& info) : device(owner), size(info.size), usage(usageOf(info)) {
  if (isSparse(info)) {
    sparse = std::make_unique<SparseRange>(size);
    data = sparse->data();
    track(nullptr);
    if ((info.flags & VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT) != 0)
      device.rasterizer->part<ResidencyTables>().add(*sparse);
  }
  count(*this, 1);
}

void Buffer::bind(const DeviceMemory& memory, VkDeviceSize offset) {
  data = memory.place(offset, size);
  track(&memory);
  if (!isForKernels(usage) || memory.allowsOverread(offset, size)) return;
  device.rasterizer->part<rast::LentBuffers>().add(range(0), hasAddress(*this));
  isLent_ = true;
}

void Buffer::track(const DeviceMemory* memory) {
  if (device.lifetimes == nullptr) return;
  ticket = device.track(this, memory);
  if (hasAddress(*this)) device.lifetimes->addAddresses(this, range(0));
}

Buffer::~Buffer() {
  if (isLent_) device.rasterizer->part<rast::LentBuffers>().remove(range(0), hasAddress(*this));
  if (sparse) device.rasterizer->part<ResidencyTables>().remove(*sparse);
  if (isNoted_) editAddressMaps(*this, &rast::AddressMap::remove);
  count(*this, -1);
}

VkDeviceAddress Buffer::address() {
  if (device.features.descriptorBuffer != VK_FALSE && data != nullptr) {
    std::call_once(noting_, [this] {
      editAddressMaps(*this, &rast::AddressMap::add);
      isNoted_ = true;
    });
  }
  return reinterpret_cast<VkDeviceAddress>(data);
}

void api::createBuffer(Device& device, const VkBufferCreateInfo* info, const VkAllocationCallbacks* callbacks,
                       VkBuffer* handle) {
  if (info->size > device.instance.physicalDevice.properties.maxBufferSize) failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  device.create(handle, callbacks, device, *info);
}

void api::destroyBuffer(Device& device, Buffer* buffer, const VkAllocationCallbacks* callbacks) {
  device.destroy(buffer, callbacks);
}

void api::getBufferMemoryRequirements2(Device& /*device*/, const VkBufferMemoryRequirementsInfo2* info,
                                       VkMemoryRequirements2* requirements) {
  reportMemoryRequirements(from(info->buffer)->size, from(info->buffer)->sparse != nullptr, *requirements);
}

void api::getDeviceBufferMemoryRequirements(Device& /*device*/, const VkDeviceBufferMemoryRequirements* info,
                                            VkMemoryRequirements2* requirements) {
  reportMemoryRequirements(info->pCreateInfo->size, isSparse(*info->pCreateInfo), *requirements);
}

void api::bindBufferMemory2(Device& /*device*/, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  bindEach(spanOf(infos, count),
           [](const VkBindBufferMemoryInfo& info) { from(info.buffer)->bind(*from(info.memory), info.memoryOffset); });
}

VkDeviceAddress api::getBufferDeviceAddress(Device& /*device*/, const VkBufferDeviceAddressInfo* info) {
  return from(info->buffer)->address();
}

uint64_t api::getBufferOpaqueCaptureAddress(Device& /*device*/, const VkBufferDeviceAddressInfo* /*info*/) { return 0; }

void api::getPhysicalDeviceExternalBufferProperties(PhysicalDevice& /*device*/,
                                                    const VkPhysicalDeviceExternalBufferInfo* info,
                                                    VkExternalBufferProperties* properties) {
  properties->externalMemoryProperties = externalMemoryProperties(info->handleType, isSparse(*info));
}

rast::ImageDescriptor describeTexels(Device& device, std::span<std::byte> range, VkFormat format) {
  checkLimit(range.size() / std::max<uint32_t>(rast::formatOf(format).bytes, 1), rast::kMaxTexelBufferElements,
             "the buffer view's texel count", "maxTexelBufferElements");
  rast::ImageDescriptor descriptor = rast::describeTexelBuffer(
      range.data(), range.size(), format, device.rasterizer->part<ResidencyTables>().at(range.data()));
  if (device.rasterizer->part<rast::LentBuffers>().holds(range.data())) descriptor.key.wideOffsets = 1;
  return descriptor;
}

BufferView::BufferView(const VkBufferViewCreateInfo& info)
    : descriptor(
          describeTexels(from(info.buffer)->device, from(info.buffer)->range(info.offset, info.range), info.format)) {}

void api::createBufferView(Device& device, const VkBufferViewCreateInfo* info, const VkAllocationCallbacks* callbacks,
                           VkBufferView* handle) {
  device.create(handle, callbacks, *info);
  from(*handle)->descriptor.ticket = device.track(from(*handle), from(info->buffer));
}

void api::destroyBufferView(Device& device, BufferView* view, const VkAllocationCallbacks* callbacks) {
  device.destroy(view, callbacks);
}

}  // namespace pumice::vk
