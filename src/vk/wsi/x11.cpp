// X11, through xcb. A local server reads frames straight from their memory; a remote one is sent the pixels.
#include <poll.h>
#include <sys/socket.h>
#include <xcb/shm.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "vk/tables/api.gen.hpp"
#include "vk/wsi/window.hpp"
#include "vk/wsi/xcb.hpp"

namespace pumice::vk {
namespace {

constexpr const char* kShmLibrary = "libxcb-shm.so.0";
/// Another thread of the application may read our reply from the socket, which then never wakes us. So a wait for the
/// socket ends after this many nanoseconds.
constexpr uint64_t kLongestPoll = 1'000'000;

struct XcbShm : Library {
  XcbShm() : Library(kShmLibrary) {}
  PUMICE_SYMBOL(xcb_shm_attach_fd_checked);
  PUMICE_SYMBOL(xcb_shm_detach_checked);
  PUMICE_SYMBOL(xcb_shm_id);
  PUMICE_SYMBOL(xcb_shm_put_image_checked);
};

const XcbShm& shm() {
  static const XcbShm library;
  return library;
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

void copyWithFullAlpha(const SharedMemory& from, const SharedMemory& to) {
  const auto* pixels = reinterpret_cast<const uint32_t*>(from.data());
  std::transform(pixels, pixels + from.size() / 4, reinterpret_cast<uint32_t*>(to.data()),
                 [](uint32_t pixel) { return pixel | 0xff000000; });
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
    const auto attributes = awaitReply(xcb().xcb_get_window_attributes_reply, connection_,
                                       xcb().xcb_get_window_attributes(connection_, window_));
    if (!attributes) failWith(VK_ERROR_SURFACE_LOST_KHR);
    return canShowOn(connection_, attributes->visual);
  }

  VkExtent2D size() override {
    const xcb_get_geometry_reply_t geometry = await(ask());
    return {geometry.width, geometry.height};
  }

  uint64_t refreshPeriod() override { return screenRefreshPeriod(connection_, await(ask()).root); }

  void askForSize() override {
    if (!sizeRequest_) sizeRequest_ = ask();
  }

  bool wasResized() override {
    const auto request = std::exchange(sizeRequest_, std::nullopt);
    const xcb_get_geometry_reply_t geometry = await(request ? *request : ask());
    return geometry.width != frames_->extent.width || geometry.height != frames_->extent.height;
  }

  void attach(const Frames& frames) override {
    depth_ = await(ask()).depth;
    frames_ = &frames;
    fences_.resize(frames.memory.size());
    if (frames.opaque && depth_ == 32) {
      for (const SharedMemory& memory : frames.memory) opaqueCopies_.emplace_back(memory.size());
    }
    context_ = xcb().xcb_generate_id(connection_);
    const uint32_t exposures = 0;
    send(xcb().xcb_create_gc_checked(connection_, context_, window_, XCB_GC_GRAPHICS_EXPOSURES, &exposures));
    if (canShareMemory()) attachSegments();
  }

  void show(uint32_t frame, bool /*paced*/) override {
    const auto [width, height] = frames_->extent;
    if (!opaqueCopies_.empty()) copyWithFullAlpha(frames_->memory[frame], opaqueCopies_[frame]);
    if (segments_.empty()) {
      sendPixels(shownMemory()[frame].data());
    } else {
      send(shm().xcb_shm_put_image_checked(connection_, window_, context_, frames_->rowPitch / 4, height, 0, 0, width,
                                           height, 0, 0, depth_, XCB_IMAGE_FORMAT_Z_PIXMAP, 0, segments_[frame], 0));
    }
    // The server answers in order, so only once it has read the frame.
    fences_[frame] = ask();
  }

  bool isReleased(uint32_t frame) override {
    std::optional<xcb_get_geometry_cookie_t>& fence = fences_[frame];
    if (!fence) return true;
    void* reply = nullptr;
    xcb_generic_error_t* error = nullptr;
    if (xcb().xcb_poll_for_reply(connection_, fence->sequence, &reply, &error) == 0) return false;
    fence.reset();
    std::free(error);
    if (!owned(reply)) failWith(VK_ERROR_SURFACE_LOST_KHR);
    return true;
  }

  void waitForRelease(uint64_t timeout) override {
    pollfd socket{xcb().xcb_get_file_descriptor(connection_), POLLIN};
    const timespec duration{0, static_cast<long>(std::min(timeout, kLongestPoll))};
    ppoll(&socket, 1, &duration, nullptr);
  }

 private:
  /// The memory that the server is given for each frame.
  const std::deque<SharedMemory>& shownMemory() const {
    return opaqueCopies_.empty() ? frames_->memory : opaqueCopies_;
  }

  /// Keeps a request's error out of the application's event queue.
  void send(xcb_void_cookie_t request) const { xcb().xcb_discard_reply(connection_, request.sequence); }

  xcb_get_geometry_cookie_t ask() const {
    const xcb_get_geometry_cookie_t request = xcb().xcb_get_geometry(connection_, window_);
    xcb().xcb_flush(connection_);
    return request;
  }

  xcb_get_geometry_reply_t await(xcb_get_geometry_cookie_t request) const {
    const auto geometry = awaitReply(xcb().xcb_get_geometry_reply, connection_, request);
    if (!geometry) failWith(VK_ERROR_SURFACE_LOST_KHR);
    return *geometry;
  }

  /// Passing a file over any other kind of socket would break the connection.
  bool canShareMemory() const {
    sockaddr address{};
    socklen_t length = sizeof address;
    if (getsockname(xcb().xcb_get_file_descriptor(connection_), &address, &length) != 0) return false;
    if (address.sa_family != AF_UNIX) return false;
    return Library::isInstalled(kShmLibrary) && hasExtension(connection_, shm().xcb_shm_id);
  }

  void attachSegments() {
    for (const SharedMemory& memory : shownMemory()) {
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
  uint8_t depth_ = 0;
  const Frames* frames_ = nullptr;
  /// A compositor blends a 32-bit window by its alpha, so opaque frames are shown with alpha 1. They are copied for
  /// that, since an image keeps its contents when it is presented.
  std::deque<SharedMemory> opaqueCopies_;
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
