// An event is a flag that the host and the queues set, and wait for on the device's monitor.
#include <atomic>

#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/polling.hpp"

namespace pumice::vk {

struct Event : Object {
  std::atomic<bool> set = false;
};

void api::createEvent(Device& device, const VkEventCreateInfo* /*info*/, const VkAllocationCallbacks* callbacks,
                      VkEvent* handle) {
  device.create(handle, callbacks);
}

void api::destroyEvent(Device& device, Event* event, const VkAllocationCallbacks* callbacks) {
  device.destroy(event, callbacks);
}

VkResult api::getEventStatus(Device& device, Event* event) {
  const bool set = event->set;
  device.failIfLost();
  if (!set) notePoll();
  return set ? VK_EVENT_SET : VK_EVENT_RESET;
}

void api::setEvent(Device& device, Event* event) {
  event->set = true;
  device.monitor.notify();
}

void api::resetEvent(Device& /*device*/, Event* event) { event->set = false; }

void api::cmdSetEvent2(CommandBuffer& commands, Event* event, const VkDependencyInfo* /*dependency*/) {
  commands.record([=](Executor& executor) { setEvent(executor.device, event); });
}

void api::cmdResetEvent2(CommandBuffer& commands, Event* event, VkPipelineStageFlags2 /*stages*/) {
  commands.record([=](Executor& executor) { resetEvent(executor.device, event); });
}

void api::cmdWaitEvents2(CommandBuffer& commands, uint32_t count, const VkEvent* events,
                         const VkDependencyInfo* /*dependencies*/) {
  for (VkEvent event : spanOf(events, count)) {
    commands.record(CommandBuffer::kUnbounded,
                    [=](Executor& executor) { executor.device.wait([=] { return from(event)->set.load(); }); });
  }
}

}  // namespace pumice::vk
