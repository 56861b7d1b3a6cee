// Makes and opens surfaces. Loaders from 1.4.310 on present only through a driver that makes its own.
#include "vk/wsi/surface.hpp"

#include "vk/instance.hpp"
#include "vk/result.hpp"

// Last, since Xlib defines common words as macros.
#include <X11/Xlib.h>
#include <xcb/xcb.h>

// They need the headers above.
#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

namespace pumice::vk {
namespace {

class HeadlessWindow : public Window {
 public:
  void attach(const Frames& /*frames*/) override {}
  void show(uint32_t /*frame*/, bool /*paced*/) override {}
  bool isReleased(uint32_t /*frame*/) override { return true; }
};

}  // namespace

bool Surface::isOurs() const {
  return platform == VK_ICD_WSI_PLATFORM_XCB || platform == VK_ICD_WSI_PLATFORM_XLIB ||
         platform == VK_ICD_WSI_PLATFORM_WAYLAND || platform == VK_ICD_WSI_PLATFORM_HEADLESS;
}

std::unique_ptr<Window> Surface::open() const {
  switch (platform) {
    case VK_ICD_WSI_PLATFORM_XCB: return openXcbWindow(display, x11Window);
    case VK_ICD_WSI_PLATFORM_XLIB: return openXlibWindow(display, x11Window);
    case VK_ICD_WSI_PLATFORM_WAYLAND: return openWaylandWindow(display, waylandSurface);
    case VK_ICD_WSI_PLATFORM_HEADLESS: return std::make_unique<HeadlessWindow>();
    default: failWith(VK_ERROR_SURFACE_LOST_KHR);
  }
}

void api::createXcbSurface(Instance& instance, const VkXcbSurfaceCreateInfoKHR* info,
                           const VkAllocationCallbacks* callbacks, VkSurfaceKHR* handle) {
  instance.allocator.overriddenBy(callbacks).create(handle,
                                                    Surface{VK_ICD_WSI_PLATFORM_XCB, info->connection, info->window});
}

void api::createXlibSurface(Instance& instance, const VkXlibSurfaceCreateInfoKHR* info,
                            const VkAllocationCallbacks* callbacks, VkSurfaceKHR* handle) {
  const Surface surface{VK_ICD_WSI_PLATFORM_XLIB, info->dpy, static_cast<uint32_t>(info->window)};
  instance.allocator.overriddenBy(callbacks).create(handle, surface);
}

void api::createWaylandSurface(Instance& instance, const VkWaylandSurfaceCreateInfoKHR* info,
                               const VkAllocationCallbacks* callbacks, VkSurfaceKHR* handle) {
  const Surface surface{
      .platform = VK_ICD_WSI_PLATFORM_WAYLAND, .display = info->display, .waylandSurface = info->surface};
  instance.allocator.overriddenBy(callbacks).create(handle, surface);
}

void api::createHeadlessSurface(Instance& instance, const VkHeadlessSurfaceCreateInfoEXT* /*info*/,
                                const VkAllocationCallbacks* callbacks, VkSurfaceKHR* handle) {
  instance.allocator.overriddenBy(callbacks).create(handle, Surface{VK_ICD_WSI_PLATFORM_HEADLESS});
}

void api::destroySurface(Instance& instance, Surface* surface, const VkAllocationCallbacks* callbacks) {
  instance.allocator.overriddenBy(callbacks).destroy(surface);
}

}  // namespace pumice::vk
