// A swapchain's images lie in memory that the display can map, so presenting seldom copies anything in this process.
// An image goes round: the application holds it, a queue holds it until it has shown it, and the display holds it until
// it has read it. Only then is it acquired again, so the acquire's semaphore and fence are signalled at once.
#include "vk/wsi/swapchain.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "rasterizer/device/device.hpp"
#include "util/clock.hpp"
#include "vk/device.hpp"
#include "vk/fence.hpp"
#include "vk/idioms.hpp"
#include "vk/image.hpp"
#include "vk/queue.hpp"
#include "vk/wsi/surface.hpp"

namespace pumice::vk {
namespace {

bool isPaced(VkPresentModeKHR mode) {
  return mode == VK_PRESENT_MODE_FIFO_KHR || mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR;
}

/// One swapchain's part of vkQueuePresentKHR.
struct Present {
  uint32_t image;
  uint64_t id = 0;
  std::optional<VkPresentModeKHR> mode;  ///< For this frame and the following ones.
  TimePoint fence{};                     ///< It may have no timeline.
};

Present presentOf(const VkPresentInfoKHR& info, uint32_t index) {
  Present present{info.pImageIndices[index]};
  if (const uint64_t* ids = findOrZero<VkPresentIdKHR>(info).pPresentIds) present.id = ids[index];
  if (const auto* modes = find<VkSwapchainPresentModeInfoEXT>(info)) present.mode = modes->pPresentModes[index];
  if (const auto* fences = find<VkSwapchainPresentFenceInfoEXT>(info)) {
    if (const Fence* fence = from(fences->pFences[index])) present.fence = fence->pointToSignal();
  }
  return present;
}

}  // namespace

struct Swapchain : Object {
  Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info)
      : device_(device),
        window_(from(info.surface)->open()),
        queued_(info.minImageCount),
        paced_(isPaced(info.presentMode)) {
    const rast::ImageShape shape{.format = info.imageFormat,
                                 .extent = {info.imageExtent.width, info.imageExtent.height, 1}};
    frames.extent = info.imageExtent;
    frames.opaque = info.compositeAlpha == VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    for (uint32_t index = 0; index < info.minImageCount; ++index) {
      rast::Image& image = images.emplace_back(shape).layout;
      image.bind(frames.memory.emplace_back(image.bytes()).data());
      frames.rowPitch = image.surface(VK_IMAGE_ASPECT_COLOR_BIT, 0).rowPitch;
      returned_.push_back(index);
    }
    window_->attach(frames);
    if (paced_ || find<VkSwapchainPresentModesCreateInfoEXT>(info) != nullptr)
      refreshPeriod_ = window_->refreshPeriod();
  }

  ~Swapchain() {
    closing_ = true;
    device_.monitor.notify();
    // The queues of a lost device drop their presents, but one may be in the middle of showing an image.
    device_.monitor.wait([this] {
      return std::none_of(queued_.begin(), queued_.end(), std::identity()) || (device_.isLost() && device_.idle());
    });
  }

  /// Gives out the image that was presented longest ago, among those that the queues and the display have let go of.
  VkResult acquire(uint64_t timeout, uint32_t* image) {
    const VkResult expired = timeout == 0 ? VK_NOT_READY : VK_TIMEOUT;
    const uint64_t start = monotonicNanoseconds();
    const auto wasShown = [this](uint32_t index) { return !queued_[index]; };
    const auto anyWasShown = [&] { return std::any_of(returned_.begin(), returned_.end(), wasShown); };
    if (returned_.empty() || device_.wait(anyWasShown, timeout) != VK_SUCCESS) return expired;
    for (bool lastTry = false;;) {
      const auto free = std::find_if(returned_.begin(), returned_.end(),
                                     [&](uint32_t index) { return wasShown(index) && window_->isReleased(index); });
      if (failure_ != VK_SUCCESS) return failure_;
      if (free != returned_.end()) {
        *image = *free;
        returned_.erase(free);
        // A display that has stopped reading could hold this up for longer than any timeout.
        if (timeout == kForever) window_->askForSize();
        return VK_SUCCESS;
      }
      if (lastTry) return expired;
      const uint64_t elapsed = monotonicNanoseconds() - start;
      lastTry = elapsed >= timeout;
      window_->waitForRelease(lastTry ? 0 : timeout - elapsed);
    }
  }

  /// Takes back images that were acquired, as the next to give out.
  void release(std::span<const uint32_t> held) { returned_.insert(returned_.begin(), held.begin(), held.end()); }

  VkResult present(Queue& queue, const Present& request) {
    const uint32_t image = request.image;
    if (request.mode) paced_ = isPaced(*request.mode);
    const auto showIt = [this, image, paced = paced_, id = request.id] { show(image, paced, id); };
    // Before the frame is sent, or the display's answer would come only once it had read all of it.
    const bool resized = checkForResize();
    queued_[image] = true;
    try {
      if (window_->showsAtOnce()) {
        device_.wait([&] { return queue.idle(); });
        showIt();
        if (request.fence.timeline) request.fence.signal();
        device_.monitor.notify();
      } else {
        queue.submit({{.action = showIt, .actionMayBlock = true, .fence = request.fence}});
      }
    } catch (...) {
      queued_[image] = false;
      throw;
    }
    returned_.push_back(image);
    return resized && failure_ == VK_SUCCESS ? VK_SUBOPTIMAL_KHR : failure_.load();
  }

  /// A frame counts as presented once its turn has come and the display has been sent it. Other threads may present
  /// meanwhile.
  VkResult waitForPresent(uint64_t id, uint64_t timeout) {
    const VkResult result = device_.wait([&] { return shownId_ >= id || failure_ != VK_SUCCESS; }, timeout);
    return shownId_ >= id || failure_ == VK_SUCCESS ? result : failure_.load();
  }

  Frames frames;
  std::deque<Image> images;

 private:
  void show(uint32_t image, bool paced, uint64_t id) noexcept {
    try {
      const std::lock_guard lock(showing_);
      if (paced) waitForRefresh();
      window_->show(image, paced);
      shownId_ = std::max<uint64_t>(shownId_, id);
    } catch (...) {
      failure_ = resultOfException(VK_ERROR_SURFACE_LOST_KHR);
    }
    queued_[image] = false;  // Last, as the swapchain may now be destroyed.
  }

  /// Leaves each frame on the screen for one refresh. Counting from when a frame was due, not from when the wait ended,
  /// keeps the rate exact. A late frame does not wait, as the driver cannot know when the screen is really refreshed.
  void waitForRefresh() {
    const uint64_t now = monotonicNanoseconds();
    if (now < nextFrameDue_) device_.wait([this] { return closing_.load(); }, nextFrameDue_ - now);
    nextFrameDue_ = std::max(now, nextFrameDue_) + refreshPeriod_;
  }

  /// A lost surface is kept for later: the present must still go through the queue, which gives the image back.
  bool checkForResize() {
    try {
      return failure_ == VK_SUCCESS && window_->wasResized();
    } catch (const ResultError& error) {
      failure_ = error.result;
      return false;
    }
  }

  Device& device_;
  std::unique_ptr<Window> window_;
  std::vector<uint32_t> returned_;  ///< The images that the application does not hold, in the order of their presents.
  /// For each image, whether a queue has yet to show it. Queues overtake each other, so no count could stand for this.
  std::vector<std::atomic<bool>> queued_;
  bool paced_;                  ///< By the mode of the latest present.
  std::mutex showing_;          ///< Several queues may present. It guards `nextFrameDue_` too.
  uint64_t refreshPeriod_ = 0;  ///< Zero if the screen has none.
  uint64_t nextFrameDue_ = 0;
  std::atomic<uint64_t> shownId_ = 0;
  std::atomic<bool> closing_ = false;
  std::atomic<VkResult> failure_ = VK_SUCCESS;
};

std::byte* swapchainMemory(const Swapchain& swapchain, uint32_t image) {
  return swapchain.frames.memory.at(image).data();
}

void api::createSwapchain(Device& device, const VkSwapchainCreateInfoKHR* info, const VkAllocationCallbacks* callbacks,
                          VkSwapchainKHR* handle) {
  device.create(handle, callbacks, device, *info);
}

void api::destroySwapchain(Device& device, Swapchain* swapchain, const VkAllocationCallbacks* callbacks) {
  device.destroy(swapchain, callbacks);
}

VkResult api::getSwapchainImages(Device& /*device*/, Swapchain* swapchain, uint32_t* count, VkImage* images) {
  std::vector<VkImage> handles;
  for (Image& image : swapchain->images) handles.push_back(handleOf(&image));
  return enumerate(handles, count, images);
}

VkResult api::acquireNextImage2(Device& device, const VkAcquireNextImageInfoKHR* info, uint32_t* image) {
  const VkResult result = from(info->swapchain)->acquire(info->timeout, image);
  if (result != VK_SUCCESS) return result;
  if (info->semaphore != VK_NULL_HANDLE) from(info->semaphore)->pointToSignal().signal();
  if (info->fence != VK_NULL_HANDLE) from(info->fence)->pointToSignal().signal();
  device.monitor.notify();
  return VK_SUCCESS;
}

VkResult api::acquireNextImage(Device& device, Swapchain* swapchain, uint64_t timeout, Semaphore* semaphore,
                               Fence* fence, uint32_t* image) {
  const VkAcquireNextImageInfoKHR info{{}, nullptr, handleOf(swapchain), timeout, handleOf(semaphore), handleOf(fence)};
  return acquireNextImage2(device, &info, image);
}

void api::releaseSwapchainImages(Device& /*device*/, const VkReleaseSwapchainImagesInfoEXT* info) {
  from(info->swapchain)->release({info->pImageIndices, info->imageIndexCount});
}

VkResult api::waitForPresent(Device& /*device*/, Swapchain* swapchain, uint64_t id, uint64_t timeout) {
  return swapchain->waitForPresent(id, timeout);
}

/// Metadata is for a display of high dynamic range, and every surface here is sRGB.
void api::setHdrMetadata(Device& /*device*/, uint32_t /*count*/, const VkSwapchainKHR* /*swapchains*/,
                         const VkHdrMetadataEXT* /*metadata*/) {}

VkResult api::queuePresent(Queue& queue, const VkPresentInfoKHR* info) {
  Submission waits;
  for (VkSemaphore semaphore : spanOf(info->pWaitSemaphores, info->waitSemaphoreCount))
    waits.waits.push_back(from(semaphore)->pointToWait());
  queue.submit({waits});

  VkResult worst = VK_SUCCESS;
  try {
    for (uint32_t index = 0; index < info->swapchainCount; ++index) {
      const VkResult result = from(info->pSwapchains[index])->present(queue, presentOf(*info, index));
      if (info->pResults != nullptr) info->pResults[index] = result;
      if (worst == VK_SUCCESS || result < VK_SUCCESS) worst = result;
    }
  } catch (const std::bad_alloc& cause) {
    // "Out of memory" would promise that nothing happened, but the semaphores have been waited for.
    queue.device.rasterizer->fail(cause);
    queue.device.lose();
    return VK_ERROR_DEVICE_LOST;
  }
  return worst;
}

}  // namespace pumice::vk
