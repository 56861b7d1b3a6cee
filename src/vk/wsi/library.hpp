// Window systems are loaded when a surface needs them, so that the driver runs where none is installed.
#pragma once

#include <dlfcn.h>

#include "util/error.hpp"
#include "util/log.hpp"
#include "vk/result.hpp"

namespace pumice::vk {

/// A window system's library, which stays loaded. Each failure is VK_ERROR_SURFACE_LOST_KHR.
class Library {
 public:
  explicit Library(const char* name) : handle_(checked(open(name), name)) {}

  /// For a library that the driver can do without.
  static bool isInstalled(const char* name) { return open(name) != nullptr; }

  void* find(const char* name) const { return checked(dlsym(handle_, name), name); }

 private:
  static void* open(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL); }

  static void* checked(void* found, const char* name) {
    if (found != nullptr) return found;
    log(concat("cannot present without ", name));
    failWith(VK_ERROR_SURFACE_LOST_KHR);
  }

  void* handle_;
};

/// Declares a member of a class derived from Library that points to the symbol of the same name.
#define PUMICE_SYMBOL(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))

}  // namespace pumice::vk
