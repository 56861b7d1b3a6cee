// Surfaces and swapchains on every platform.
#include <optional>

#include "windows.hpp"

namespace api {
namespace {

std::string nameOfPlatform(const testing::TestParamInfo<Platform>& test) {
  return std::array{"Headless", "Xcb", "Xlib", "Wayland"}.at(static_cast<size_t>(test.param));
}

class Swapchain : public testing::TestWithParam<Platform> {
 protected:
  std::unique_ptr<NativeWindow> window = makeWindow(GetParam());
};

TEST_P(Swapchain, ASurfaceIsSupportedAndHasItsWindowsSize) {
  const Instance instance(nullptr, {VK_KHR_SURFACE_EXTENSION_NAME, window->extension()});
  VkSurfaceKHR surface = window->makeSurface(instance.handle);
  VkBool32 supported = VK_FALSE;
  EXPECT_EQ(vkGetPhysicalDeviceSurfaceSupportKHR(instance.physical, 0, surface, &supported), VK_SUCCESS);
  EXPECT_TRUE(supported);
  VkSurfaceCapabilitiesKHR capabilities{};
  EXPECT_EQ(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(instance.physical, surface, &capabilities), VK_SUCCESS);
  const bool isX11 = GetParam() == Platform::Xcb || GetParam() == Platform::Xlib;
  EXPECT_EQ(capabilities.currentExtent.width, isX11 ? kWindowSize.width : UINT32_MAX);
  vkDestroySurfaceKHR(instance.handle, surface, nullptr);
}

TEST_P(Swapchain, ImagesComeBackInTheOrderOfTheirPresents) {
  Presenter presenter(*window);
  const std::array images{presenter.acquire(), presenter.acquire()};
  EXPECT_EQ(presenter.tryAcquire(0), VK_NOT_READY);
  for (const uint32_t image : {images[1], images[0]}) ASSERT_EQ(presenter.present(image), VK_SUCCESS);
  for (const uint32_t image : {images[1], images[0], images[1]}) {
    ASSERT_EQ(presenter.acquire(), image);
    ASSERT_EQ(presenter.present(image), VK_SUCCESS);
  }
}

TEST_P(Swapchain, AReleasedImageIsAcquiredAgain) {
  Presenter presenter(*window);
  presenter.acquire();
  const uint32_t image = presenter.acquire();
  const VkReleaseSwapchainImagesInfoEXT info{VK_STRUCTURE_TYPE_RELEASE_SWAPCHAIN_IMAGES_INFO_EXT, nullptr,
                                             presenter.swapchain(), 1, &image};
  ASSERT_EQ(KIT_FUNCTION(presenter.device, vkReleaseSwapchainImagesEXT)(presenter.device, &info), VK_SUCCESS);
  EXPECT_EQ(presenter.acquire(), image);
}

TEST_P(Swapchain, APresentsIdAndFenceFollowIt) {
  Presenter presenter(*window);
  Device& device = presenter.device;
  const auto waitFor = [&](uint64_t id, uint64_t timeout) {
    return KIT_FUNCTION(device, vkWaitForPresentKHR)(device, presenter.swapchain(), id, timeout);
  };
  VkFence fence = makeFence(device);
  const uint64_t id = 5;
  const VkSwapchainPresentFenceInfoEXT fences{VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT, nullptr, 1, &fence};
  const VkPresentIdKHR ids{VK_STRUCTURE_TYPE_PRESENT_ID_KHR, &fences, 1, &id};
  const uint32_t image = presenter.acquire();
  std::optional<QueueBlocker> blocker;
  if (GetParam() != Platform::Wayland) blocker.emplace(device, device.queue);
  ASSERT_EQ(presenter.present(image, device.queue, &ids), VK_SUCCESS);
  if (blocker) {
    EXPECT_EQ(waitFor(id, 1'000'000), VK_TIMEOUT);
    EXPECT_EQ(vkGetFenceStatus(device, fence), VK_NOT_READY);
    blocker->release();
  }
  EXPECT_EQ(waitFor(id - 1, UINT64_MAX), VK_SUCCESS);
  EXPECT_EQ(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
  EXPECT_EQ(waitFor(id + 1, 0), VK_TIMEOUT);
}

INSTANTIATE_TEST_SUITE_P(Window, Swapchain,
                         testing::Values(Platform::Headless, Platform::Xcb, Platform::Xlib, Platform::Wayland),
                         nameOfPlatform);

/// On Wayland a present waits for its queue before it returns, so none can overtake another.
class SwapchainOnTwoQueues : public Swapchain {};

TEST_P(SwapchainOnTwoQueues, AnImageBehindSlowWorkIsNotAcquired) {
  Presenter presenter(*window);
  VkQueue other = VK_NULL_HANDLE;
  vkGetDeviceQueue(presenter.device, 0, 1, &other);
  const uint32_t slow = presenter.acquire();
  const uint32_t quick = presenter.acquire();
  QueueBlocker blocker(presenter.device, presenter.device.queue);
  EXPECT_EQ(presenter.present(slow), VK_SUCCESS);
  EXPECT_EQ(presenter.present(quick, other), VK_SUCCESS);
  EXPECT_EQ(presenter.acquire(), quick);
  EXPECT_EQ(presenter.tryAcquire(0), VK_NOT_READY);
  blocker.release();
  EXPECT_EQ(presenter.acquire(), slow);
}

INSTANTIATE_TEST_SUITE_P(Window, SwapchainOnTwoQueues,
                         testing::Values(Platform::Headless, Platform::Xcb, Platform::Xlib), nameOfPlatform);

}  // namespace
}  // namespace api
