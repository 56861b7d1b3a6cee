// A surface names a window of the application's. It holds no resource: each query and each swapchain opens the window.
#pragma once

#include <vulkan/vk_icd.h>

#include <memory>

#include "vk/tables/api.gen.hpp"
#include "vk/wsi/window.hpp"

namespace pumice::vk {

/// Where only another driver knows a platform, such as VK_KHR_display, a loader before 1.4.310 passes a surface of its
/// own to this one too. So a Surface starts as VkIcdSurfaceBase does, and not as an Object.
struct Surface {
  /// If not, only `platform` may be read.
  bool isOurs() const;
  /// Fails with VK_ERROR_SURFACE_LOST_KHR.
  std::unique_ptr<Window> open() const;

  VkIcdWsiPlatform platform;
  void* display = nullptr;  ///< An xcb_connection_t, a Display or a wl_display.
  uint32_t x11Window = 0;
  void* waylandSurface = nullptr;
};

}  // namespace pumice::vk
