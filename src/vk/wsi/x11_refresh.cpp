// How often an X screen is refreshed, from the timings of the modes that RandR says its monitors are in. A virtual
// server such as Xvfb has a mode with no timings.
#include <xcb/randr.h>

#include <span>

#include "util/clock.hpp"
#include "vk/wsi/xcb.hpp"

namespace pumice::vk {
namespace {

constexpr const char* kRandrLibrary = "libxcb-randr.so.0";

struct XcbRandr : Library {
  XcbRandr() : Library(kRandrLibrary) {}
  PUMICE_SYMBOL(xcb_randr_get_crtc_info);
  PUMICE_SYMBOL(xcb_randr_get_crtc_info_reply);
  PUMICE_SYMBOL(xcb_randr_get_screen_resources_current);
  PUMICE_SYMBOL(xcb_randr_get_screen_resources_current_crtcs);
  PUMICE_SYMBOL(xcb_randr_get_screen_resources_current_modes);
  PUMICE_SYMBOL(xcb_randr_get_screen_resources_current_reply);
  PUMICE_SYMBOL(xcb_randr_id);
};

bool loadRandr() {
  if (Library::isInstalled(kRandrLibrary)) return true;
  log(concat("cannot hold windows to the screen's refresh rate without ", kRandrLibrary));
  return false;
}

uint64_t periodOf(const xcb_randr_mode_info_t& mode) {
  if (mode.dot_clock == 0) return 0;
  uint64_t dots = uint64_t{mode.htotal} * mode.vtotal;
  if ((mode.mode_flags & XCB_RANDR_MODE_FLAG_DOUBLE_SCAN) != 0) dots *= 2;
  if ((mode.mode_flags & XCB_RANDR_MODE_FLAG_INTERLACE) != 0) dots /= 2;
  return dots * kNanosecondsPerSecond / mode.dot_clock;
}

}  // namespace

/// The fastest monitor counts, so that a window is never held below the rate of the one that it is moved to.
uint64_t screenRefreshPeriod(xcb_connection_t* connection, xcb_window_t root) {
  static const bool installed = loadRandr();
  if (!installed) return 0;
  static const XcbRandr randr;
  if (!hasExtension(connection, randr.xcb_randr_id)) return 0;
  const auto screen = awaitReply(randr.xcb_randr_get_screen_resources_current_reply, connection,
                                 randr.xcb_randr_get_screen_resources_current(connection, root));
  if (!screen) return 0;

  const std::span crtcs(randr.xcb_randr_get_screen_resources_current_crtcs(screen.get()), screen->num_crtcs);
  const std::span modes(randr.xcb_randr_get_screen_resources_current_modes(screen.get()), screen->num_modes);
  uint64_t shortest = 0;
  for (const xcb_randr_crtc_t crtc : crtcs) {
    const auto monitor = awaitReply(randr.xcb_randr_get_crtc_info_reply, connection,
                                    randr.xcb_randr_get_crtc_info(connection, crtc, screen->config_timestamp));
    for (const xcb_randr_mode_info_t& mode : modes) {
      const uint64_t period = monitor && monitor->mode == mode.id ? periodOf(mode) : 0;
      if (period != 0 && (shortest == 0 || period < shortest)) shortest = period;
    }
  }
  return shortest;
}

}  // namespace pumice::vk
