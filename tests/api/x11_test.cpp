// Presenting to a window of a private Xvfb.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xcb/xcb.h>

#include <csignal>
#include <numeric>
#include <utility>

#include "submission.hpp"

// It needs the headers above.
#include <vulkan/vulkan_xcb.h>

namespace api {
namespace {

constexpr uint16_t kWidth = 37;
constexpr uint16_t kHeight = 21;

class Server {
 public:
  explicit Server(bool sharedMemory) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw std::runtime_error("no pipe");
    const std::string reportTo = std::to_string(ends[1]);
    process_ = fork();
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGTERM);
      execlp("Xvfb", "Xvfb", "-displayfd", reportTo.c_str(), "-screen", "0", "128x128x24", "-nolisten", "tcp",
             "-extension", "GLX", sharedMemory ? "+extension" : "-extension", "MIT-SHM", nullptr);
      _exit(1);
    }
    close(ends[1]);
    std::string name = ":";
    for (char digit = 0; read(ends[0], &digit, 1) == 1 && digit != '\n';) name += digit;
    close(ends[0]);
    if (name == ":") throw std::runtime_error("Xvfb did not start");
    connection = xcb_connect(name.c_str(), nullptr);
  }

  ~Server() {
    xcb_disconnect(connection);
    stop();
  }

  void stop() {
    if (process_ <= 0) return;
    kill(process_, SIGTERM);
    waitpid(std::exchange(process_, 0), nullptr, 0);
  }

  xcb_connection_t* connection = nullptr;

 private:
  pid_t process_;
};

/// The parameter tells whether the server offers shared memory.
class X11 : public testing::TestWithParam<bool> {
 protected:
  X11() {
    const xcb_screen_t* screen = xcb_setup_roots_iterator(xcb_get_setup(server.connection)).data;
    xcb_create_window(server.connection, 0, window, screen->root, 0, 0, kWidth, kHeight, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, 0, 0, nullptr);
    xcb_map_window(server.connection, window);
    const VkXcbSurfaceCreateInfoKHR surfaceInfo{VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, nullptr, 0,
                                                server.connection, window};
    check(vkCreateXcbSurfaceKHR(instance.handle, &surfaceInfo, nullptr, &surface), "vkCreateXcbSurfaceKHR");
    const VkSwapchainCreateInfoKHR info = swapchainInfo(surface, {kWidth, kHeight}, images.size());
    check(vkCreateSwapchainKHR(device, &info, nullptr, &swapchain), "vkCreateSwapchainKHR");
    uint32_t count = images.size();
    check(vkGetSwapchainImagesKHR(device, swapchain, &count, images.data()), "vkGetSwapchainImagesKHR");
  }

  ~X11() override {
    vkDestroySwapchainKHR(device, swapchain, nullptr);
    vkDestroySurfaceKHR(instance.handle, surface, nullptr);
  }

  VkResult present(const std::vector<uint32_t>& pixels) {
    uint32_t index = 0;
    const VkResult acquired =
        vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, VK_NULL_HANDLE, makeFence(device), &index);
    if (acquired < VK_SUCCESS) return acquired;
    writeImage(device,
               {{.width = kWidth, .height = kHeight}, images.at(index), VK_NULL_HANDLE, VK_IMAGE_ASPECT_COLOR_BIT},
               pixels);
    const VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 0, nullptr, 1, &swapchain, &index};
    const VkResult presented = vkQueuePresentKHR(device.queue, &info);
    check(vkQueueWaitIdle(device.queue), "vkQueueWaitIdle");
    return presented;
  }

  std::vector<uint32_t> screenshot() const {
    const auto request =
        xcb_get_image(server.connection, XCB_IMAGE_FORMAT_Z_PIXMAP, window, 0, 0, kWidth, kHeight, 0xffffff);
    xcb_get_image_reply_t* reply = xcb_get_image_reply(server.connection, request, nullptr);
    std::vector<uint32_t> pixels(size_t{kWidth} * kHeight);
    std::memcpy(pixels.data(), xcb_get_image_data(reply), pixels.size() * sizeof(uint32_t));
    std::free(reply);
    return pixels;
  }

  static std::vector<uint32_t> ramp(uint32_t first) {
    std::vector<uint32_t> pixels(size_t{kWidth} * kHeight);
    std::iota(pixels.begin(), pixels.end(), first);
    return pixels;
  }

  Server server{GetParam()};
  xcb_window_t window = xcb_generate_id(server.connection);
  Instance instance{nullptr, {VK_KHR_SURFACE_EXTENSION_NAME, VK_KHR_XCB_SURFACE_EXTENSION_NAME}};
  Device device{instance, {.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}}};
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  VkSwapchainKHR swapchain = VK_NULL_HANDLE;
  std::array<VkImage, 2> images{};
};

TEST_P(X11, ShowsEachFrameThenNoticesAResizeAndTheServersEnd) {
  for (const uint32_t first : {0x100000U, 0x200000U, 0x300000U}) {
    ASSERT_EQ(present(ramp(first)), VK_SUCCESS);
    EXPECT_EQ(screenshot(), ramp(first));
  }
  const uint32_t wider = kWidth + 1;
  xcb_configure_window(server.connection, window, XCB_CONFIG_WINDOW_WIDTH, &wider);
  EXPECT_EQ(present(ramp(0)), VK_SUBOPTIMAL_KHR);
  server.stop();
  EXPECT_EQ(present(ramp(0)), VK_ERROR_SURFACE_LOST_KHR);
}

TEST_P(X11, ADestroyedWindowIsALostSurfaceAndSendsTheApplicationNoError) {
  ASSERT_EQ(present(ramp(0)), VK_SUCCESS);
  xcb_destroy_window(server.connection, window);
  EXPECT_EQ(present(ramp(0)), VK_ERROR_SURFACE_LOST_KHR);
  std::free(xcb_get_input_focus_reply(server.connection, xcb_get_input_focus(server.connection), nullptr));
  EXPECT_EQ(xcb_poll_for_event(server.connection), nullptr);
}

INSTANTIATE_TEST_SUITE_P(SharedMemory, X11, testing::Bool());

}  // namespace
}  // namespace api
