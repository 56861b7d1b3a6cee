// Each object carries its own private data, which so dies with it. Slots are numbered and never reused.
#include <bit>
#include <mutex>

#include "vk/device.hpp"

namespace pumice::vk {

struct PrivateDataSlot : Object {
  explicit PrivateDataSlot(uint64_t slotNumber) : number(slotNumber) {}

  Object::PrivateDatum* findIn(Object& object) const {
    for (Object::PrivateDatum& datum : object.privateData) {
      if (datum.slot == number) return &datum;
    }
    return nullptr;
  }

  uint64_t number;
};

namespace {

std::mutex privateDataMutex;
std::atomic<uint64_t> slotCount;

Object& objectOf(uint64_t handle) { return *std::bit_cast<Object*>(handle); }

}  // namespace

void api::createPrivateDataSlot(Device& device, const VkPrivateDataSlotCreateInfo* /*info*/,
                                const VkAllocationCallbacks* callbacks, VkPrivateDataSlot* handle) {
  device.create(handle, callbacks, ++slotCount);
}

void api::destroyPrivateDataSlot(Device& device, PrivateDataSlot* slot, const VkAllocationCallbacks* callbacks) {
  device.destroy(slot, callbacks);
}

void api::setPrivateData(Device& /*device*/, VkObjectType /*type*/, uint64_t handle, PrivateDataSlot* slot,
                         uint64_t value) {
  const std::lock_guard lock(privateDataMutex);
  if (auto* datum = slot->findIn(objectOf(handle))) {
    datum->value = value;
  } else {
    objectOf(handle).privateData.push_front({slot->number, value});
  }
}

void api::getPrivateData(Device& /*device*/, VkObjectType /*type*/, uint64_t handle, PrivateDataSlot* slot,
                         uint64_t* value) {
  const std::lock_guard lock(privateDataMutex);
  const auto* datum = slot->findIn(objectOf(handle));
  *value = datum != nullptr ? datum->value : 0;
}

}  // namespace pumice::vk
