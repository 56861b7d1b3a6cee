// Finds the xcb connection that an Xlib display runs on. It has a file of its own because of Xlib's many macros.
#include "vk/wsi/library.hpp"
#include "vk/wsi/xcb.hpp"

// Last, since it defines min and max.
#include <X11/Xlibint.h>

namespace pumice::vk {

xcb_connection_t* connectionOf(void* display) {
  constexpr const char* kLibrary = "libX11-xcb.so.1";
  static void* const get = Library::isInstalled(kLibrary) ? Library(kLibrary).find("XGetXCBConnection") : nullptr;
  if (get != nullptr) return reinterpret_cast<xcb_connection_t* (*)(void*)>(get)(display);
  // Programs do not need that library, so small images lack it. All that its function does is to read the first
  // member of this private structure.
  return *reinterpret_cast<xcb_connection_t**>(static_cast<Display*>(display)->xcb);
}

}  // namespace pumice::vk
