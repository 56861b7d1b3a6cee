#include "windows.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wayland-client.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "../util/support.hpp"

// After GoogleTest, since Xlib defines common words as macros.
#include <X11/Xlib-xcb.h>

// They need the headers above.
#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

namespace api {
namespace {

template <typename Create, typename Info>
VkSurfaceKHR createSurface(Create create, VkInstance instance, const Info& info) {
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  check(create(instance, &info, nullptr, &surface), "creating a surface");
  return surface;
}

class HeadlessWindow : public NativeWindow {
 public:
  const char* extension() const override { return VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME; }

  VkSurfaceKHR makeSurface(VkInstance instance) const override {
    const VkHeadlessSurfaceCreateInfoEXT info{VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    return createSurface(vkCreateHeadlessSurfaceEXT, instance, info);
  }
};

/// A surface of Weston's. It has no role, so it is never on screen, but its buffers are taken and released.
class WaylandWindow : public NativeWindow {
 public:
  WaylandWindow() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw std::runtime_error("no socket pair");
    server_.emplace(std::vector<std::string>{
        "XDG_RUNTIME_DIR=" + folder_.path(), "WAYLAND_SERVER_SOCKET=" + std::to_string(ends[1]), "weston",
        "--backend=headless-backend.so", "--shell=kiosk-shell.so", "--no-config", "--log=/dev/null"});
    close(ends[1]);
    display_ = wl_display_connect_to_fd(ends[0]);

    static constexpr wl_registry_listener kListener{
        [](void* compositor, wl_registry* registry, uint32_t name, const char* interface, uint32_t /*version*/) {
          if (std::strcmp(interface, "wl_compositor") != 0) return;
          *static_cast<void**>(compositor) = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
        },
        [](void* /*compositor*/, wl_registry* /*registry*/, uint32_t /*name*/) {}};
    void* compositor = nullptr;
    wl_registry* registry = wl_display_get_registry(display_);
    wl_registry_add_listener(registry, &kListener, &compositor);
    if (wl_display_roundtrip(display_) < 0 || compositor == nullptr) throw std::runtime_error("Weston did not start");
    surface_ = wl_compositor_create_surface(static_cast<wl_compositor*>(compositor));
    wl_compositor_destroy(static_cast<wl_compositor*>(compositor));
    wl_registry_destroy(registry);
  }

  ~WaylandWindow() override {
    wl_surface_destroy(surface_);
    wl_display_disconnect(display_);
  }

  const char* extension() const override { return VK_KHR_WAYLAND_SURFACE_EXTENSION_NAME; }

  VkSurfaceKHR makeSurface(VkInstance instance) const override {
    const VkWaylandSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR, nullptr, 0, display_,
                                             surface_};
    return createSurface(vkCreateWaylandSurfaceKHR, instance, info);
  }

 private:
  pumice::test::TemporaryFolder folder_;
  std::optional<Server> server_;
  wl_display* display_ = nullptr;
  wl_surface* surface_ = nullptr;
};

xcb_visualid_t findVisual(const xcb_screen_t* screen, uint8_t bits) {
  for (auto depth = xcb_screen_allowed_depths_iterator(screen); depth.rem != 0; xcb_depth_next(&depth)) {
    if (depth.data->depth == bits && depth.data->visuals_len != 0) return xcb_depth_visuals(depth.data)->visual_id;
  }
  throw std::runtime_error("Xvfb has no visual of that depth");
}

void* presentFeatures() {
  static VkPhysicalDevicePresentIdFeaturesKHR ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR, nullptr,
                                                  VK_TRUE};
  static VkPhysicalDevicePresentWaitFeaturesKHR waits{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR, &ids,
                                                      VK_TRUE};
  static VkPhysicalDeviceSwapchainMaintenance1FeaturesEXT maintenance{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT, &waits, VK_TRUE};
  return &maintenance;
}

}  // namespace

Server::Server(std::vector<std::string> command) {
  command.insert(command.begin(), "env");
  std::vector<char*> words(command.size() + 1);
  std::transform(command.begin(), command.end(), words.begin(), [](std::string& word) { return word.data(); });
  process_ = fork();
  if (process_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  execvp(words[0], words.data());
  _exit(1);
}

void Server::stop() {
  if (process_ <= 0) return;
  kill(process_, SIGTERM);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

std::unique_ptr<NativeWindow> makeWindow(Platform platform) {
  if (platform == Platform::Headless) return std::make_unique<HeadlessWindow>();
  if (platform == Platform::Wayland) return std::make_unique<WaylandWindow>();
  return std::make_unique<X11Window>(X11Options{platform});
}

X11Window::X11Window(const X11Options& options) : depth_(options.depth) {
  startServer(options.without);
  if (options.platform == Platform::Xlib) {
    Display* display = XOpenDisplay(displayName.c_str());
    if (display == nullptr) throw std::runtime_error("cannot connect to Xvfb");
    // By default Xlib ends the program when its server ends.
    XSetIOErrorHandler([](Display* /*display*/) { return 0; });
    XSetIOErrorExitHandler(
        display, [](Display* /*display*/, void* /*data*/) {}, nullptr);
    XSetEventQueueOwner(display, XCBOwnsEventQueue);
    xlibDisplay_ = display;
    connection = XGetXCBConnection(display);
  } else {
    connection = xcb_connect(displayName.c_str(), nullptr);
  }

  const xcb_screen_t* screen = xcb_setup_roots_iterator(xcb_get_setup(connection)).data;
  root = screen->root;
  const xcb_visualid_t visual = findVisual(screen, depth_);
  const xcb_colormap_t colormap = xcb_generate_id(connection);
  xcb_create_colormap(connection, XCB_COLORMAP_ALLOC_NONE, colormap, root, visual);
  // A window of another depth than its parent's cannot inherit these.
  const std::array<uint32_t, 2> borderAndColormap{0, colormap};
  id = xcb_generate_id(connection);
  xcb_create_window(connection, depth_, id, root, 0, 0, kWindowSize.width, kWindowSize.height, 0,
                    XCB_WINDOW_CLASS_INPUT_OUTPUT, visual, XCB_CW_BORDER_PIXEL | XCB_CW_COLORMAP,
                    borderAndColormap.data());
  xcb_map_window(connection, id);
}

X11Window::~X11Window() {
  if (xlibDisplay_ != nullptr) {
    XCloseDisplay(static_cast<Display*>(xlibDisplay_));
  } else {
    xcb_disconnect(connection);
  }
}

void X11Window::startServer(const char* without) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("no pipe");
  std::vector<std::string> command{
      "Xvfb",       "-displayfd", std::to_string(ends[1]), "-screen", "0", "128x128x24", "-nolisten", "tcp",
      "-extension", "GLX"};
  if (without != nullptr) command.insert(command.end(), {"-extension", without});
  server = std::make_unique<Server>(command);
  close(ends[1]);
  displayName = ":";
  for (char digit = 0; read(ends[0], &digit, 1) == 1 && digit != '\n';) displayName += digit;
  close(ends[0]);
  if (displayName == ":") throw std::runtime_error("Xvfb did not start");
}

const char* X11Window::extension() const {
  return xlibDisplay_ != nullptr ? VK_KHR_XLIB_SURFACE_EXTENSION_NAME : VK_KHR_XCB_SURFACE_EXTENSION_NAME;
}

VkSurfaceKHR X11Window::makeSurface(VkInstance instance) const {
  if (xlibDisplay_ != nullptr) {
    const VkXlibSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, nullptr, 0,
                                          static_cast<Display*>(xlibDisplay_), id};
    return createSurface(vkCreateXlibSurfaceKHR, instance, info);
  }
  const VkXcbSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, nullptr, 0, connection, id};
  return createSurface(vkCreateXcbSurfaceKHR, instance, info);
}

void X11Window::synchronise(xcb_connection_t* connection) {
  std::free(xcb_get_input_focus_reply(connection, xcb_get_input_focus(connection), nullptr));
}

std::vector<uint32_t> X11Window::screenshot() const {
  const auto [width, height] = kWindowSize;
  const auto request =
      xcb_get_image(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, id, 0, 0, width, height, UINT32_MAX >> (32 - depth_));
  xcb_get_image_reply_t* reply = xcb_get_image_reply(connection, request, nullptr);
  if (reply == nullptr) throw std::runtime_error("cannot read the window");
  std::vector<uint32_t> pixels(size_t{width} * height);
  std::memcpy(pixels.data(), xcb_get_image_data(reply), pixels.size() * sizeof(uint32_t));
  std::free(reply);
  return pixels;
}

Presenter::Presenter(const NativeWindow& window, VkPresentModeKHR mode, VkCompositeAlphaFlagBitsKHR alpha)
    : instance(nullptr, {VK_KHR_SURFACE_EXTENSION_NAME, VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME,
                         VK_EXT_SURFACE_MAINTENANCE_1_EXTENSION_NAME, window.extension()}),
      device(instance, {.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME, VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME,
                                       VK_KHR_PRESENT_ID_EXTENSION_NAME, VK_KHR_PRESENT_WAIT_EXTENSION_NAME},
                        .features = presentFeatures(),
                        .queueCount = 2}),
      surface(window.makeSurface(instance.handle)) {
  uint32_t count = images_.size();
  const VkSwapchainCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                      .surface = surface,
                                      .minImageCount = count,
                                      .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                                      .imageExtent = kWindowSize,
                                      .imageArrayLayers = 1,
                                      .imageUsage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                      .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                      .compositeAlpha = alpha,
                                      .presentMode = mode};
  check(vkCreateSwapchainKHR(device, &info, nullptr, &swapchain_), "vkCreateSwapchainKHR");
  check(vkGetSwapchainImagesKHR(device, swapchain_, &count, images_.data()), "vkGetSwapchainImagesKHR");
}

Presenter::~Presenter() {
  vkDestroySwapchainKHR(device, swapchain_, nullptr);
  vkDestroySurfaceKHR(instance.handle, surface, nullptr);
}

VkResult Presenter::tryAcquire(uint64_t timeout, uint32_t* index) {
  uint32_t unused = 0;
  return vkAcquireNextImageKHR(device, swapchain_, timeout, VK_NULL_HANDLE, makeFence(device),
                               index != nullptr ? index : &unused);
}

uint32_t Presenter::acquire() {
  uint32_t index = 0;
  check(tryAcquire(UINT64_MAX, &index), "vkAcquireNextImageKHR");
  return index;
}

Image Presenter::image(uint32_t index) const {
  return {{.width = kWindowSize.width, .height = kWindowSize.height},
          images_.at(index),
          VK_NULL_HANDLE,
          VK_IMAGE_ASPECT_COLOR_BIT};
}

VkResult Presenter::present(uint32_t index, VkQueue queue, const void* next) const {
  const VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, next, 0, nullptr, 1, &swapchain_, &index};
  return vkQueuePresentKHR(queue != VK_NULL_HANDLE ? queue : device.queue, &info);
}

VkResult Presenter::show(const std::vector<uint32_t>& pixels) {
  uint32_t index = 0;
  const VkResult acquired = tryAcquire(UINT64_MAX, &index);
  if (acquired < VK_SUCCESS) return acquired;
  writeImage(device, image(index), pixels);
  const VkResult presented = present(index);
  check(vkQueueWaitIdle(device.queue), "vkQueueWaitIdle");
  return presented;
}

}  // namespace api
