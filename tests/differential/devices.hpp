// The loader and the driver read their environment when an instance is made. So one process can hold a device for each
// driver and setting side by side, and a case compiles its shaders once for all of them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "kit/device.hpp"

namespace differential {

struct Setup {
  std::string manifest;  ///< Empty leaves the driver to the environment.
  std::string backend;
  uint32_t threads = 0;
  std::string debug;  ///< Words of PUMICE_DEBUG.
  bool robust = false;
  bool checks = false;  ///< PUMICE_CHECK=all

  auto fields() const { return std::tie(manifest, backend, threads, debug, robust, checks); }
  bool operator<(const Setup& other) const { return fields() < other.fields(); }
};

class Devices {
 public:
  /// With a listener, the validation layer is on.
  explicit Devices(kit::Instance::Listener listener) : listener_(listener) {}

  /// Makes it at the first call, and throws if the driver refuses.
  kit::Device& get(const Setup& setup);

 private:
  struct Entry {
    std::unique_ptr<kit::Instance> instance;
    std::unique_ptr<kit::Device> device;
  };

  kit::Instance::Listener listener_;
  std::map<Setup, Entry> entries_;
};

uint32_t subgroupSizeOf(const kit::Device& device);

}  // namespace differential
