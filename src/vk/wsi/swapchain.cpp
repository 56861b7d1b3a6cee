// A swapchain's images lie in memory that the display can map, so presenting seldom copies anything in this process.
// An image goes round: the application holds it, a queue holds it until it has shown it, and the display holds it until
// it has read it. Only then is it acquired again, so the acquire's semaphore and fence are signalled at once.
#include "vk/wsi/swapchain.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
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

struct Swapchain : Object {
  Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info)
      : device_(device), window_(from(info.surface)->open()), queued_(info.minImageCount) {
    const rast::ImageShape shape{.format = info.imageFormat,
                                 .extent = {info.imageExtent.width, info.imageExtent.height, 1}};
    frames.extent = info.imageExtent;
    frames.opaque = info.compositeAlpha == VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    frames.paced = info.presentMode == VK_PRESENT_MODE_FIFO_KHR || info.presentMode == VK_PRESENT_MODE_FIFO_RELAXED_KHR;
    for (uint32_t index = 0; index < info.minImageCount; ++index) {
      rast::Image& image = images.emplace_back(shape).layout;
      image.bind(frames.memory.emplace_back(image.bytes()).data());
      frames.rowPitch = image.surface(VK_IMAGE_ASPECT_COLOR_BIT, 0).rowPitch;
      returned_.push_back(index);
    }
    window_->attach(frames);
    if (frames.paced) refreshPeriod_ = window_->refreshPeriod();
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

  VkResult present(Queue& queue, uint32_t image) {
    // Before the frame is sent, or the display's answer would come only once it had read all of it.
    const bool resized = checkForResize();
    queued_[image] = true;
    try {
      if (window_->showsAtOnce()) {
        device_.wait([&] { return queue.idle(); });
        show(image);
      } else {
        queue.submit({{.action = [this, image] { show(image); }, .actionMayBlock = true}});
      }
    } catch (...) {
      queued_[image] = false;
      throw;
    }
    returned_.push_back(image);
    return resized && failure_ == VK_SUCCESS ? VK_SUBOPTIMAL_KHR : failure_.load();
  }

  Frames frames;
  std::deque<Image> images;

 private:
  void show(uint32_t image) noexcept {
    try {
      const std::lock_guard lock(showing_);
      waitForRefresh();
      window_->show(image);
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
  std::mutex showing_;          ///< Several queues may present. It guards `nextFrameDue_` too.
  uint64_t refreshPeriod_ = 0;  ///< Zero if frames are shown as soon as they are ready.
  uint64_t nextFrameDue_ = 0;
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

VkResult api::queuePresent(Queue& queue, const VkPresentInfoKHR* info) {
  Submission waits;
  for (VkSemaphore semaphore : spanOf(info->pWaitSemaphores, info->waitSemaphoreCount))
    waits.waits.push_back(from(semaphore)->pointToWait());
  queue.submit({waits});

  VkResult worst = VK_SUCCESS;
  try {
    for (uint32_t index = 0; index < info->swapchainCount; ++index) {
      const VkResult result = from(info->pSwapchains[index])->present(queue, info->pImageIndices[index]);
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
