// What a swapchain needs of a window system. Each loads its libraries when it is first used, so the driver also runs
// where there are none.
#pragma once

#include <vulkan/vulkan_core.h>

#include <deque>
#include <memory>

#include "vk/shared_memory.hpp"

namespace pumice::vk {

/// The images of a swapchain: rows of B, G, R, A bytes.
struct Frames {
  VkExtent2D extent;
  uint32_t rowPitch;
  bool opaque;
  std::deque<SharedMemory> memory;
};

/// Every method may fail with VK_ERROR_SURFACE_LOST_KHR.
class Window {
 public:
  /// The size of a window that takes that of its swapchain.
  static constexpr VkExtent2D kAnySize{UINT32_MAX, UINT32_MAX};

  virtual ~Window() = default;

  virtual bool isUsable() { return true; }
  virtual VkExtent2D size() { return kAnySize; }
  /// Nanoseconds between two refreshes of the screen, for a display that does not pace frames itself. Otherwise zero,
  /// as for a virtual screen that is never refreshed.
  virtual uint64_t refreshPeriod() { return 0; }
  /// Sends the question of `wasResized` ahead, so that its answer need not be waited for. Sending may block.
  virtual void askForSize() {}
  /// Whether it had another size than its frames when last asked.
  virtual bool wasResized() { return false; }
  /// `frames` outlives the window.
  virtual void attach(const Frames& frames) = 0;
  /// One call at a time. Unless `showsAtOnce`, other threads may meanwhile call the rest, about other frames. A
  /// frame that is `paced` waits until the display has used the one before, where that can tell.
  virtual void show(uint32_t frame, bool paced) = 0;
  /// Whether the display has finished reading a frame that was shown. It never waits.
  virtual bool isReleased(uint32_t frame) = 0;
  /// Gives the display up to so many nanoseconds to release one. It may return sooner with none released.
  virtual void waitForRelease(uint64_t /*timeout*/) {}
  /// Whether `show` must have been called by the time that vkQueuePresentKHR returns.
  virtual bool showsAtOnce() const { return false; }
};

std::unique_ptr<Window> openXcbWindow(void* connection, uint32_t window);
std::unique_ptr<Window> openXlibWindow(void* display, uint32_t window);
std::unique_ptr<Window> openWaylandWindow(void* display, void* surface);

}  // namespace pumice::vk
