// What an X server shows, and when.
#include <xcb/randr.h>

#include <future>
#include <numeric>

#include "windows.hpp"

namespace api {
namespace {

constexpr uint64_t kMillisecond = 1'000'000;

std::vector<uint32_t> ramp(uint32_t first) {
  std::vector<uint32_t> pixels(size_t{kWindowSize.width} * kWindowSize.height);
  std::iota(pixels.begin(), pixels.end(), first);
  return pixels;
}

template <typename T>
auto owned(T* reply) {
  if (reply == nullptr) throw std::runtime_error("an X request failed");
  return std::unique_ptr<T, void (*)(void*)>(reply, std::free);
}

/// Gives the screen a mode that is refreshed once in four hours, so that a test can look between two refreshes.
void slowDownTheScreen(const X11Window& window) {
  xcb_connection_t* x = window.connection;
  const xcb_randr_mode_info_t timings{
      .width = 128, .height = 128, .dot_clock = 1, .htotal = 128, .vtotal = 128, .name_len = 4};
  const xcb_randr_mode_t mode =
      owned(xcb_randr_create_mode_reply(x, xcb_randr_create_mode(x, window.root, timings, 4, "slow"), nullptr))->mode;
  const auto screen =
      owned(xcb_randr_get_screen_resources_reply(x, xcb_randr_get_screen_resources(x, window.root), nullptr));
  const xcb_randr_output_t output = *xcb_randr_get_screen_resources_outputs(screen.get());
  xcb_randr_add_output_mode(x, output, mode);
  const auto request =
      xcb_randr_set_crtc_config(x, *xcb_randr_get_screen_resources_crtcs(screen.get()), XCB_CURRENT_TIME,
                                screen->config_timestamp, 0, 0, mode, XCB_RANDR_ROTATION_ROTATE_0, 1, &output);
  ASSERT_EQ(owned(xcb_randr_set_crtc_config_reply(x, request, nullptr))->status, XCB_RANDR_SET_CONFIG_SUCCESS);
}

void expectToShowEachFrame(Presenter& presenter, const X11Window& window) {
  for (const uint32_t first : {0x100000U, 0x200000U, 0x300000U}) {
    ASSERT_EQ(presenter.show(ramp(first)), VK_SUCCESS);
    EXPECT_EQ(window.screenshot(), ramp(first));
  }
}

class X11 : public testing::TestWithParam<X11Options> {};

TEST_P(X11, ShowsEachFrameThenNoticesAResizeAndTheServersEnd) {
  const X11Window window(GetParam());
  Presenter presenter(window);
  expectToShowEachFrame(presenter, window);
  const uint32_t wider = kWindowSize.width + 1;
  xcb_configure_window(window.connection, window.id, XCB_CONFIG_WINDOW_WIDTH, &wider);
  EXPECT_EQ(presenter.show(ramp(0)), VK_SUBOPTIMAL_KHR);
  uint32_t index = 0;
  ASSERT_EQ(presenter.tryAcquire(UINT64_MAX - 1, &index), VK_SUCCESS);
  EXPECT_EQ(presenter.present(index), VK_SUBOPTIMAL_KHR);
  window.server->stop();
  EXPECT_EQ(presenter.show(ramp(0)), VK_ERROR_SURFACE_LOST_KHR);
}

TEST_P(X11, ADestroyedWindowIsALostSurfaceAndSendsTheApplicationNoError) {
  const X11Window window(GetParam());
  Presenter presenter(window);
  ASSERT_EQ(presenter.show(ramp(0)), VK_SUCCESS);
  xcb_destroy_window(window.connection, window.id);
  EXPECT_EQ(presenter.show(ramp(0)), VK_ERROR_SURFACE_LOST_KHR);
  X11Window::synchronise(window.connection);
  EXPECT_EQ(xcb_poll_for_event(window.connection), nullptr);
}

TEST_P(X11, AnOpaqueFrameHasFullAlphaOnA32BitWindowAndKeepsItsOwn) {
  const X11Window window({GetParam().platform, GetParam().without, 32});
  Presenter presenter(window);
  ASSERT_EQ(presenter.show(ramp(0x00ff0000)), VK_SUCCESS);
  EXPECT_EQ(window.screenshot(), ramp(0xffff0000));
  ASSERT_EQ(presenter.show(ramp(0x40102030)), VK_SUCCESS);
  EXPECT_EQ(window.screenshot(), ramp(0xff102030));
  EXPECT_EQ(readImage<uint32_t>(presenter.device, presenter.image(presenter.acquire())), ramp(0x00ff0000));
}

TEST_P(X11, InheritedAlphaReachesA32BitWindow) {
  const X11Window window({GetParam().platform, GetParam().without, 32});
  Presenter presenter(window, VK_PRESENT_MODE_FIFO_KHR, VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR);
  ASSERT_EQ(presenter.show(ramp(0x40102030)), VK_SUCCESS);
  EXPECT_EQ(window.screenshot(), ramp(0x40102030));
}

TEST_P(X11, AcquireKeepsItsTimeoutWhileTheServerIsBusy) {
  const X11Window window(GetParam());
  Presenter presenter(window);
  ASSERT_EQ(presenter.show(ramp(0)), VK_SUCCESS);
  const std::array images{presenter.acquire(), presenter.acquire()};
  QueueBlocker blocker(presenter.device, presenter.device.queue);
  for (const uint32_t image : images) EXPECT_EQ(presenter.present(image), VK_SUCCESS);

  // The server hears no other client during a grab, as when a window manager drags an outline.
  xcb_connection_t* manager = xcb_connect(window.displayName.c_str(), nullptr);
  xcb_grab_server(manager);
  X11Window::synchronise(manager);
  blocker.release();
  auto results = std::async(std::launch::async, [&] {
    vkQueueWaitIdle(presenter.device.queue);
    return std::array{presenter.tryAcquire(0), presenter.tryAcquire(kMillisecond)};
  });
  results.wait_for(std::chrono::seconds(20));  // Only so that a driver that blocks fails, and does not hang.
  xcb_disconnect(manager);
  ASSERT_EQ(results.get(), (std::array{VK_NOT_READY, VK_TIMEOUT}));
  EXPECT_EQ(presenter.acquire(), images[0]);
}

INSTANTIATE_TEST_SUITE_P(Window, X11,
                         testing::Values(X11Options{Platform::Xcb}, X11Options{Platform::Xlib},
                                         X11Options{Platform::Xcb, "MIT-SHM"}),
                         [](const auto& test) {
                           if (test.param.without != nullptr) return "WithoutSharedMemory";
                           return test.param.platform == Platform::Xcb ? "Xcb" : "Xlib";
                         });

TEST(X11Pacing, FifoLeavesAFrameOnScreenUntilTheNextRefresh) {
  for (const VkPresentModeKHR mode : {VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_FIFO_RELAXED_KHR}) {
    const X11Window window({});
    slowDownTheScreen(window);
    Presenter presenter(window, mode);
    const std::array images{presenter.acquire(), presenter.acquire()};
    writeImage(presenter.device, presenter.image(images[0]), ramp(0x100000));
    writeImage(presenter.device, presenter.image(images[1]), ramp(0x200000));
    for (const uint32_t image : images) ASSERT_EQ(presenter.present(image), VK_SUCCESS);
    EXPECT_EQ(presenter.acquire(), images[0]);
    EXPECT_EQ(presenter.tryAcquire(50 * kMillisecond), VK_TIMEOUT);
    EXPECT_EQ(window.screenshot(), ramp(0x100000));
  }
}

TEST(X11Pacing, OtherModesDoNotWaitForTheScreen) {
  const X11Window window({});
  slowDownTheScreen(window);
  for (const VkPresentModeKHR mode : {VK_PRESENT_MODE_IMMEDIATE_KHR, VK_PRESENT_MODE_MAILBOX_KHR}) {
    Presenter presenter(window, mode);
    expectToShowEachFrame(presenter, window);
  }
}

TEST(X11Pacing, FifoWorksOnAServerThatCannotTellItsRate) {
  const X11Window window({.without = "RANDR"});
  Presenter presenter(window);
  expectToShowEachFrame(presenter, window);
}

}  // namespace
}  // namespace api
