// X11, through xcb. A local server reads frames straight from their memory; a remote one is sent the pixels.
#include <sys/socket.h>
#include <xcb/shm.h>
#include <xcb/xcb.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "vk/tables/api.gen.hpp"
#include "vk/wsi/library.hpp"
#include "vk/wsi/window.hpp"

namespace pumice::vk {
namespace {

struct Xcb : Library {
  Xcb() : Library("libxcb.so.1") {}
  PUMICE_SYMBOL(xcb_create_gc_checked);
  PUMICE_SYMBOL(xcb_depth_next);
  PUMICE_SYMBOL(xcb_depth_visuals_iterator);
  PUMICE_SYMBOL(xcb_discard_reply);
  PUMICE_SYMBOL(xcb_flush);
  PUMICE_SYMBOL(xcb_free_gc_checked);
  PUMICE_SYMBOL(xcb_generate_id);
  PUMICE_SYMBOL(xcb_get_extension_data);
  PUMICE_SYMBOL(xcb_get_file_descriptor);
  PUMICE_SYMBOL(xcb_get_geometry);
  PUMICE_SYMBOL(xcb_get_geometry_reply);
  PUMICE_SYMBOL(xcb_get_maximum_request_length);
  PUMICE_SYMBOL(xcb_get_setup);
  PUMICE_SYMBOL(xcb_get_window_attributes);
  PUMICE_SYMBOL(xcb_get_window_attributes_reply);
  PUMICE_SYMBOL(xcb_put_image_checked);
  PUMICE_SYMBOL(xcb_request_check);
  PUMICE_SYMBOL(xcb_screen_allowed_depths_iterator);
  PUMICE_SYMBOL(xcb_screen_next);
  PUMICE_SYMBOL(xcb_setup_roots_iterator);
  PUMICE_SYMBOL(xcb_visualtype_next);
};

struct XcbShm : Library {
  XcbShm() : Library("libxcb-shm.so.0") {}
  PUMICE_SYMBOL(xcb_shm_attach_fd_checked);
  PUMICE_SYMBOL(xcb_shm_detach_checked);
  PUMICE_SYMBOL(xcb_shm_id);
  PUMICE_SYMBOL(xcb_shm_put_image_checked);
};

const Xcb& xcb() {
  static const Xcb library;
  return library;
}

const XcbShm& shm() {
  static const XcbShm library;
  return library;
}

xcb_connection_t* connectionOf(void* display) {
  static void* const get = Library("libX11-xcb.so.1").find("XGetXCBConnection");
  return reinterpret_cast<xcb_connection_t* (*)(void*)>(get)(display);
}

template <typename T>
auto owned(T* reply) {
  return std::unique_ptr<T, void (*)(void*)>(reply, std::free);
}

/// Whether its pixels are laid out as frames are.
bool canShowOn(xcb_connection_t* connection, xcb_visualid_t id) {
  const Xcb& x = xcb();
  for (auto screen = x.xcb_setup_roots_iterator(x.xcb_get_setup(connection)); screen.rem != 0;
       x.xcb_screen_next(&screen)) {
    for (auto depth = x.xcb_screen_allowed_depths_iterator(screen.data); depth.rem != 0; x.xcb_depth_next(&depth)) {
      for (auto visual = x.xcb_depth_visuals_iterator(depth.data); visual.rem != 0; x.xcb_visualtype_next(&visual)) {
        if (visual.data->visual_id == id) return visual.data->red_mask == 0xff0000 && visual.data->blue_mask == 0xff;
      }
    }
  }
  return false;
}

class X11Window : public Window {
 public:
  X11Window(xcb_connection_t* connection, xcb_window_t window) : connection_(connection), window_(window) {}

  ~X11Window() override {
    for (const auto& fence : fences_) {
      if (fence) xcb().xcb_discard_reply(connection_, fence->sequence);
    }
    if (sizeRequest_) xcb().xcb_discard_reply(connection_, sizeRequest_->sequence);
    detachSegments();
    if (context_ != 0) send(xcb().xcb_free_gc_checked(connection_, context_));
    xcb().xcb_flush(connection_);
  }

  bool isUsable() override {
    xcb_generic_error_t* error = nullptr;
    const auto attributes = owned(xcb().xcb_get_window_attributes_reply(
        connection_, xcb().xcb_get_window_attributes(connection_, window_), &error));
    std::free(error);
    if (!attributes) failWith(VK_ERROR_SURFACE_LOST_KHR);
    return canShowOn(connection_, attributes->visual);
  }

  VkExtent2D size() override {
    const xcb_get_geometry_reply_t geometry = await(ask());
    return {geometry.width, geometry.height};
  }

  void askForSize() override {
    if (!sizeRequest_) sizeRequest_ = ask();
  }

  bool wasResized() override {
    if (const auto request = std::exchange(sizeRequest_, std::nullopt)) {
      const xcb_get_geometry_reply_t geometry = await(*request);
      resized_ = geometry.width != frames_->extent.width || geometry.height != frames_->extent.height;
    }
    return resized_;
  }

  void attach(const Frames& frames) override {
    depth_ = await(ask()).depth;
    frames_ = &frames;
    fences_.resize(frames.memory.size());
    context_ = xcb().xcb_generate_id(connection_);
    const uint32_t exposures = 0;
    send(xcb().xcb_create_gc_checked(connection_, context_, window_, XCB_GC_GRAPHICS_EXPOSURES, &exposures));
    if (canShareMemory()) attachSegments();
  }

  void show(uint32_t frame) override {
    const auto [width, height] = frames_->extent;
    if (segments_.empty()) {
      sendPixels(frames_->memory[frame].data());
    } else {
      send(shm().xcb_shm_put_image_checked(connection_, window_, context_, frames_->rowPitch / 4, height, 0, 0, width,
                                           height, 0, 0, depth_, XCB_IMAGE_FORMAT_Z_PIXMAP, 0, segments_[frame], 0));
    }
    // The server answers in order, so only once it has read the frame.
    fences_[frame] = ask();
  }

  bool isReleased(uint32_t frame) override {
    if (const auto fence = std::exchange(fences_[frame], std::nullopt)) await(*fence);
    return true;
  }

 private:
  /// Keeps a request's error out of the application's event queue.
  void send(xcb_void_cookie_t request) const { xcb().xcb_discard_reply(connection_, request.sequence); }

  xcb_get_geometry_cookie_t ask() const {
    const xcb_get_geometry_cookie_t request = xcb().xcb_get_geometry(connection_, window_);
    xcb().xcb_flush(connection_);
    return request;
  }

  xcb_get_geometry_reply_t await(xcb_get_geometry_cookie_t request) const {
    xcb_generic_error_t* error = nullptr;
    const auto geometry = owned(xcb().xcb_get_geometry_reply(connection_, request, &error));
    std::free(error);
    if (!geometry) failWith(VK_ERROR_SURFACE_LOST_KHR);
    return *geometry;
  }

  /// Passing a file over any other kind of socket would break the connection.
  bool canShareMemory() const {
    sockaddr address{};
    socklen_t length = sizeof address;
    if (getsockname(xcb().xcb_get_file_descriptor(connection_), &address, &length) != 0) return false;
    if (address.sa_family != AF_UNIX) return false;
    const xcb_query_extension_reply_t* extension = xcb().xcb_get_extension_data(connection_, shm().xcb_shm_id);
    return extension != nullptr && extension->present != 0;
  }

  void attachSegments() {
    for (const SharedMemory& memory : frames_->memory) {
      const xcb_shm_seg_t segment = xcb().xcb_generate_id(connection_);
      const xcb_void_cookie_t request = shm().xcb_shm_attach_fd_checked(connection_, segment, memory.duplicate(), 1);
      if (owned(xcb().xcb_request_check(connection_, request))) return detachSegments();
      segments_.push_back(segment);
    }
  }

  void detachSegments() {
    for (const xcb_shm_seg_t segment : segments_) send(shm().xcb_shm_detach_checked(connection_, segment));
    segments_.clear();
  }

  /// Sends whole rows, in as few requests as the server allows. A window as wide as the frame clips their padding.
  void sendPixels(const std::byte* pixels) const {
    const uint32_t pitch = frames_->rowPitch;
    const uint64_t requestBytes = uint64_t{xcb().xcb_get_maximum_request_length(connection_)} * 4;
    const auto rowsAtOnce = static_cast<uint32_t>(std::max<uint64_t>(1, (requestBytes - 64) / pitch));
    for (uint32_t y = 0; y < frames_->extent.height; y += rowsAtOnce) {
      const uint32_t rows = std::min(rowsAtOnce, frames_->extent.height - y);
      send(xcb().xcb_put_image_checked(connection_, XCB_IMAGE_FORMAT_Z_PIXMAP, window_, context_, pitch / 4, rows, 0,
                                       static_cast<int16_t>(y), 0, depth_, rows * pitch,
                                       reinterpret_cast<const uint8_t*>(pixels) + size_t{y} * pitch));
    }
  }

  xcb_connection_t* connection_;
  xcb_window_t window_;
  std::optional<xcb_get_geometry_cookie_t> sizeRequest_;
  bool resized_ = false;
  uint8_t depth_ = 0;
  const Frames* frames_ = nullptr;
  xcb_gcontext_t context_ = 0;
  std::vector<xcb_shm_seg_t> segments_;
  std::vector<std::optional<xcb_get_geometry_cookie_t>> fences_;
};

}  // namespace

std::unique_ptr<Window> openXcbWindow(void* connection, uint32_t window) {
  xcb();
  return std::make_unique<X11Window>(static_cast<xcb_connection_t*>(connection), window);
}

std::unique_ptr<Window> openXlibWindow(void* display, uint32_t window) {
  return openXcbWindow(connectionOf(display), window);
}

VkBool32 api::getPhysicalDeviceXcbPresentationSupport(PhysicalDevice& /*device*/, uint32_t /*family*/, void* connection,
                                                      uint32_t visual) {
  return static_cast<VkBool32>(canShowOn(static_cast<xcb_connection_t*>(connection), visual));
}

VkBool32 api::getPhysicalDeviceXlibPresentationSupport(PhysicalDevice& device, uint32_t family, void* display,
                                                       uint64_t visual) {
  return getPhysicalDeviceXcbPresentationSupport(device, family, connectionOf(display), visual);
}

}  // namespace pumice::vk
