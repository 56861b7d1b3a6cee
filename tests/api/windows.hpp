// Windows for tests, each on a display server that the test starts for itself, and a swapchain to present to them.
#pragma once

#include <sys/types.h>
#include <xcb/xcb.h>

#include <memory>

#include "submission.hpp"

namespace api {

enum class Platform : uint8_t { Headless, Xcb, Xlib, Wayland };

inline constexpr VkExtent2D kWindowSize{37, 21};

/// A server's process. It ends with this object, or with the test program.
class Server {
 public:
  /// `command` may start with `NAME=value` words.
  explicit Server(std::vector<std::string> command);
  ~Server() { stop(); }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  void stop();

 private:
  pid_t process_;
};

class NativeWindow {
 public:
  virtual ~NativeWindow() = default;

  virtual const char* extension() const = 0;
  virtual VkSurfaceKHR makeSurface(VkInstance instance) const = 0;
};

std::unique_ptr<NativeWindow> makeWindow(Platform platform);

struct X11Options {
  Platform platform = Platform::Xcb;
  const char* without = nullptr;  ///< An extension that the server lacks.
  uint8_t depth = 24;
};

/// A window on Xvfb.
class X11Window : public NativeWindow {
 public:
  explicit X11Window(const X11Options& options);
  ~X11Window() override;

  const char* extension() const override;
  VkSurfaceKHR makeSurface(VkInstance instance) const override;

  /// Waits until the server has handled all requests of a connection.
  static void synchronise(xcb_connection_t* connection);
  /// As 0xAARRGGBB. A 24-bit window's alpha reads as zero.
  std::vector<uint32_t> screenshot() const;

  std::unique_ptr<Server> server;
  std::string displayName;
  xcb_connection_t* connection = nullptr;
  xcb_window_t root = 0;
  xcb_window_t id = 0;

 private:
  void startServer(const char* without);

  void* xlibDisplay_ = nullptr;
  uint8_t depth_;
};

/// An instance, a device with two queues, and a swapchain of two images on a window.
class Presenter {
 public:
  explicit Presenter(const NativeWindow& window, VkPresentModeKHR mode = VK_PRESENT_MODE_FIFO_KHR,
                     VkCompositeAlphaFlagBitsKHR alpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR);
  ~Presenter();
  Presenter(const Presenter&) = delete;
  Presenter& operator=(const Presenter&) = delete;

  VkResult tryAcquire(uint64_t timeout, uint32_t* index = nullptr);
  /// Waits for as long as it takes.
  uint32_t acquire();
  Image image(uint32_t index) const;
  /// On the first queue, if none is given.
  VkResult present(uint32_t index, VkQueue queue = VK_NULL_HANDLE, const void* next = nullptr) const;
  /// Acquires an image, fills it, presents it and waits for the queue.
  VkResult show(const std::vector<uint32_t>& pixels);

  VkSwapchainKHR swapchain() const { return swapchain_; }

  Instance instance;
  Device device;
  VkSurfaceKHR surface;

 private:
  VkSwapchainKHR swapchain_ = VK_NULL_HANDLE;
  std::array<VkImage, 2> images_{};
};

/// Stands for slow work: nothing that is submitted to the queue after this runs until it is released.
class QueueBlocker {
 public:
  QueueBlocker(Device& device, VkQueue queue)
      : device_(device), point_{makeSemaphore(device, VK_SEMAPHORE_TYPE_TIMELINE), 1} {
    submit(queue, {.wait = point_});
  }

  void release() { signalFromHost(device_, point_); }

 private:
  Device& device_;
  Point point_;
};

}  // namespace api
