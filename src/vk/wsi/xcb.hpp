// libxcb, loaded at run time, and the idioms of talking to a server over the application's own connection.
#pragma once

#include <xcb/xcb.h>
#include <xcb/xcbext.h>

#include <cstdlib>
#include <memory>

#include "vk/wsi/library.hpp"

namespace pumice::vk {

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
  PUMICE_SYMBOL(xcb_poll_for_reply);
  PUMICE_SYMBOL(xcb_put_image_checked);
  PUMICE_SYMBOL(xcb_request_check);
  PUMICE_SYMBOL(xcb_screen_allowed_depths_iterator);
  PUMICE_SYMBOL(xcb_screen_next);
  PUMICE_SYMBOL(xcb_setup_roots_iterator);
  PUMICE_SYMBOL(xcb_visualtype_next);
};

inline const Xcb& xcb() {
  static const Xcb library;
  return library;
}

/// xcb allocates replies and errors with malloc.
template <typename T>
auto owned(T* reply) {
  return std::unique_ptr<T, void (*)(void*)>(reply, std::free);
}

/// Waits for a reply with one of xcb's `*_reply` functions, and gives null if the request failed. The error stays out
/// of the application's event queue.
template <typename Read, typename Cookie>
auto awaitReply(Read read, xcb_connection_t* connection, Cookie request) {
  xcb_generic_error_t* error = nullptr;
  auto reply = owned(read(connection, request, &error));
  std::free(error);
  return reply;
}

/// xcb closes a connection on which a request of an absent extension is sent.
inline bool hasExtension(xcb_connection_t* connection, xcb_extension_t* id) {
  const xcb_query_extension_reply_t* extension = xcb().xcb_get_extension_data(connection, id);
  return extension != nullptr && extension->present != 0;
}

/// `display` is an Xlib Display.
xcb_connection_t* connectionOf(void* display);

/// Nanoseconds between two refreshes of the screen with this root window, or zero if it has no refresh rate.
uint64_t screenRefreshPeriod(xcb_connection_t* connection, xcb_window_t root);

}  // namespace pumice::vk
