// Wayland, with frames as wl_shm buffers. The driver's objects have an event queue of their own, so the application's
// events are never dispatched here.
#include <poll.h>
#include <wayland-client.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "util/clock.hpp"
#include "vk/monitor.hpp"
#include "vk/tables/api.gen.hpp"
#include "vk/wsi/library.hpp"
#include "vk/wsi/window.hpp"

namespace pumice::vk {
namespace {

/// A hidden surface gets no frame events, and must not stop the application for good.
constexpr uint64_t kLongestPace = 100'000'000;

struct Wayland : Library {
  Wayland() : Library("libwayland-client.so.0") {}
  PUMICE_SYMBOL(wl_buffer_interface);
  PUMICE_SYMBOL(wl_callback_interface);
  PUMICE_SYMBOL(wl_display_cancel_read);
  PUMICE_SYMBOL(wl_display_create_queue);
  PUMICE_SYMBOL(wl_display_dispatch_queue_pending);
  PUMICE_SYMBOL(wl_display_flush);
  PUMICE_SYMBOL(wl_display_get_fd);
  PUMICE_SYMBOL(wl_display_prepare_read_queue);
  PUMICE_SYMBOL(wl_display_read_events);
  PUMICE_SYMBOL(wl_display_roundtrip_queue);
  PUMICE_SYMBOL(wl_event_queue_destroy);
  PUMICE_SYMBOL(wl_proxy_add_listener);
  PUMICE_SYMBOL(wl_proxy_create_wrapper);
  PUMICE_SYMBOL(wl_proxy_destroy);
  PUMICE_SYMBOL(wl_proxy_marshal);
  PUMICE_SYMBOL(wl_proxy_marshal_constructor);
  PUMICE_SYMBOL(wl_proxy_marshal_constructor_versioned);
  PUMICE_SYMBOL(wl_proxy_set_queue);
  PUMICE_SYMBOL(wl_proxy_wrapper_destroy);
  PUMICE_SYMBOL(wl_registry_interface);
  PUMICE_SYMBOL(wl_shm_interface);
  PUMICE_SYMBOL(wl_shm_pool_interface);
};

const Wayland& wl() {
  static const Wayland library;
  return library;
}

void check(bool succeeded) {
  if (!succeeded) failWith(VK_ERROR_SURFACE_LOST_KHR);
}

using Proxy = std::unique_ptr<wl_proxy, void (*)(wl_proxy*)>;

Proxy noProxy() { return {nullptr, wl().wl_proxy_destroy}; }

/// Sends a request whose first argument is a new object.
template <typename... Args>
Proxy construct(const Proxy& parent, uint32_t opcode, const wl_interface* interface, Args... args) {
  Proxy proxy(wl().wl_proxy_marshal_constructor(parent.get(), opcode, interface, nullptr, args...),
              wl().wl_proxy_destroy);
  check(proxy != nullptr);
  return proxy;
}

template <typename Listener>
void listen(const Proxy& proxy, Listener& listener, void* data) {
  wl().wl_proxy_add_listener(proxy.get(), reinterpret_cast<void (**)()>(&listener), data);
}

class WaylandWindow : public Window {
 public:
  WaylandWindow(wl_display* display, void* surface)
      : display_(display),
        queue_(wl().wl_display_create_queue(display), wl().wl_event_queue_destroy),
        surface_(wrap(surface)) {}

  ~WaylandWindow() override {
    for (const Buffer& buffer : buffers_) wl().wl_proxy_marshal(buffer.proxy.get(), WL_BUFFER_DESTROY);
  }

  void attach(const Frames& frames) override {
    static wl_buffer_listener listener{[](void* busy, wl_buffer* /*buffer*/) { *static_cast<bool*>(busy) = false; }};
    bindShm();
    for (const SharedMemory& memory : frames.memory) {
      if (memory.size() > INT32_MAX) failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
      const Proxy pool = construct(shm_, WL_SHM_CREATE_POOL, wl().wl_shm_pool_interface, memory.file(),
                                   static_cast<int32_t>(memory.size()));
      buffers_.push_back({construct(pool, WL_SHM_POOL_CREATE_BUFFER, wl().wl_buffer_interface, 0, frames.extent.width,
                                    frames.extent.height, frames.rowPitch,
                                    frames.opaque ? WL_SHM_FORMAT_XRGB8888 : WL_SHM_FORMAT_ARGB8888)});
      listen(buffers_.back().proxy, listener, &buffers_.back().busy);
      wl().wl_proxy_marshal(pool.get(), WL_SHM_POOL_DESTROY);
    }
  }

  void show(uint32_t frame, bool paced) override {
    if (paced) pace();
    buffers_[frame].busy = true;
    wl().wl_proxy_marshal(surface_.get(), WL_SURFACE_ATTACH, buffers_[frame].proxy.get(), 0, 0);
    wl().wl_proxy_marshal(surface_.get(), WL_SURFACE_DAMAGE, 0, 0, INT32_MAX, INT32_MAX);
    wl().wl_proxy_marshal(surface_.get(), WL_SURFACE_COMMIT);
    check(wl().wl_display_flush(display_) >= 0 || errno == EAGAIN);
  }

  bool isReleased(uint32_t frame) override { return !buffers_[frame].busy; }

  void waitForRelease(uint64_t timeout) override {
    if (wl().wl_display_prepare_read_queue(display_, queue_.get()) == 0) {
      wl().wl_display_flush(display_);
      pollfd socket{wl().wl_display_get_fd(display_), POLLIN};
      const timespec duration{0, static_cast<long>(std::min(timeout, kLongestPace))};
      if (ppoll(&socket, 1, &duration, nullptr) > 0) {
        check(wl().wl_display_read_events(display_) == 0);
      } else {
        wl().wl_display_cancel_read(display_);
      }
    }
    check(wl().wl_display_dispatch_queue_pending(display_, queue_.get()) >= 0);
  }

  bool showsAtOnce() const override { return true; }

 private:
  struct Buffer {
    Proxy proxy;
    bool busy = false;
  };

  /// A stand-in for one of the application's objects, whose children belong to the driver's queue.
  Proxy wrap(void* object) const {
    Proxy wrapper(static_cast<wl_proxy*>(wl().wl_proxy_create_wrapper(object)),
                  [](wl_proxy* proxy) { wl().wl_proxy_wrapper_destroy(proxy); });
    check(queue_ && wrapper);
    wl().wl_proxy_set_queue(wrapper.get(), queue_.get());
    return wrapper;
  }

  void bindShm() {
    static wl_registry_listener listener{
        [](void* shm, wl_registry* registry, uint32_t name, const char* interface, uint32_t /*version*/) {
          if (std::strcmp(interface, "wl_shm") != 0) return;
          static_cast<Proxy*>(shm)->reset(
              wl().wl_proxy_marshal_constructor_versioned(reinterpret_cast<wl_proxy*>(registry), WL_REGISTRY_BIND,
                                                          wl().wl_shm_interface, 1, name, interface, 1, nullptr));
        },
        [](void* /*shm*/, wl_registry* /*registry*/, uint32_t /*name*/) {}};
    const Proxy registry = construct(wrap(display_), WL_DISPLAY_GET_REGISTRY, wl().wl_registry_interface);
    listen(registry, listener, &shm_);
    check(wl().wl_display_roundtrip_queue(display_, queue_.get()) >= 0 && shm_);
  }

  /// Waits until the compositor has used the last frame, and asks to hear of the next.
  void pace() {
    static wl_callback_listener listener{
        [](void* callback, wl_callback* /*callback*/, uint32_t /*time*/) { static_cast<Proxy*>(callback)->reset(); }};
    for (const uint64_t start = monotonicNanoseconds();
         frameCallback_ && monotonicNanoseconds() - start < kLongestPace;)
      waitForRelease(kLongestPace);
    frameCallback_ = construct(surface_, WL_SURFACE_FRAME, wl().wl_callback_interface);
    listen(frameCallback_, listener, &frameCallback_);
  }

  wl_display* display_;
  std::unique_ptr<wl_event_queue, void (*)(wl_event_queue*)> queue_;
  Proxy surface_;
  Proxy shm_ = noProxy();
  Proxy frameCallback_ = noProxy();
  std::deque<Buffer> buffers_;
};

}  // namespace

std::unique_ptr<Window> openWaylandWindow(void* display, void* surface) {
  return std::make_unique<WaylandWindow>(static_cast<wl_display*>(display), surface);
}

VkBool32 api::getPhysicalDeviceWaylandPresentationSupport(PhysicalDevice& /*device*/, uint32_t /*family*/,
                                                          void* /*display*/) {
  return VK_TRUE;
}

}  // namespace pumice::vk
