// A swapchain's images lie in memory that the display can map, so presenting copies nothing in this process.
#include "vk/wsi/swapchain.hpp"

#include <algorithm>
#include <list>
#include <vector>

#include "util/clock.hpp"
#include "vk/device.hpp"
#include "vk/fence.hpp"
#include "vk/idioms.hpp"
#include "vk/image.hpp"
#include "vk/queue.hpp"
#include "vk/wsi/window.hpp"

namespace pumice::vk {

struct Swapchain : Object {
  Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info) : device_(device), window_(openWindow(info.surface)) {
    const rast::ImageShape shape{.format = info.imageFormat,
                                 .extent = {info.imageExtent.width, info.imageExtent.height, 1}};
    frames.extent = info.imageExtent;
    frames.opaque = info.compositeAlpha == VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    frames.paced = info.presentMode == VK_PRESENT_MODE_FIFO_KHR || info.presentMode == VK_PRESENT_MODE_FIFO_RELAXED_KHR;
    for (uint32_t index = 0; index < info.minImageCount; ++index) {
      rast::Image& image = images.emplace_back(shape).layout;
      image.bind(frames.memory.emplace_back(image.bytes()).data());
      frames.rowPitch = image.surface(VK_IMAGE_ASPECT_COLOR_BIT, 0).rowPitch;
      returned_.push_back({index, 0});
    }
    window_->attach(frames);
  }

  ~Swapchain() {
    device_.monitor.wait([this] { return shown_ == queued_ || device_.isLost(); });
  }

  /// Gives out the image that was presented longest ago, among those that the display has let go of.
  VkResult acquire(uint64_t timeout, uint32_t* image) {
    const VkResult expired = timeout == 0 ? VK_NOT_READY : VK_TIMEOUT;
    const uint64_t start = monotonicNanoseconds();
    if (returned_.empty() || device_.wait([this] { return shown_ >= returned_.front().serial; }, timeout) != VK_SUCCESS)
      return expired;
    for (bool lastTry = false;;) {
      const auto free = std::find_if(returned_.begin(), returned_.end(), [this](const Returned& returned) {
        return shown_ >= returned.serial && window_->isReleased(returned.image);
      });
      if (failure_ != VK_SUCCESS) return failure_;
      if (free != returned_.end()) {
        *image = free->image;
        returned_.erase(free);
        window_->askForSize();
        return VK_SUCCESS;
      }
      if (lastTry) return expired;
      const uint64_t elapsed = monotonicNanoseconds() - start;
      lastTry = elapsed >= timeout;
      window_->waitForRelease(lastTry ? 0 : timeout - elapsed);
    }
  }

  VkResult present(Queue& queue, uint32_t image) {
    const auto show = [this, image] {
      try {
        window_->show(image);
      } catch (...) {
        failure_ = resultOfException(VK_ERROR_SURFACE_LOST_KHR);
      }
      ++shown_;
    };
    returned_.push_back({image, queued_ + 1});
    if (window_->showsAtOnce()) {
      device_.wait([&] { return queue.idle(); });
      show();
    } else {
      queue.submit({{.present = show}});
    }
    ++queued_;
    return status();
  }

  Frames frames;
  std::deque<Image> images;

 private:
  struct Returned {
    uint32_t image;
    uint64_t serial;  ///< Of its last present.
  };

  VkResult status() {
    try {
      if (failure_ == VK_SUCCESS && window_->wasResized()) return VK_SUBOPTIMAL_KHR;
    } catch (const ResultError& error) {
      failure_ = error.result;
    }
    return failure_;
  }

  Device& device_;
  std::unique_ptr<Window> window_;
  std::list<Returned> returned_;  ///< The images that the application does not hold.
  uint64_t queued_ = 0;
  std::atomic<uint64_t> shown_ = 0;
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
  if (info->fence != VK_NULL_HANDLE) from(info->fence)->signaled = true;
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
  for (uint32_t index = 0; index < info->swapchainCount; ++index) {
    const VkResult result = from(info->pSwapchains[index])->present(queue, info->pImageIndices[index]);
    if (info->pResults != nullptr) info->pResults[index] = result;
    if (worst == VK_SUCCESS || result < VK_SUCCESS) worst = result;
  }
  return worst;
}

}  // namespace pumice::vk
