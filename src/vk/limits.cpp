#include "vk/limits.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace pumice::vk {
namespace {

/// The number after `label` at the start of a line, or `otherwise`.
uint64_t readNumber(const char* path, std::string_view label, uint64_t otherwise) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path, "re"), std::fclose);
  std::array<char, 128> line{};
  while (file && std::fgets(line.data(), line.size(), file.get()) != nullptr) {
    if (!std::string_view(line.data()).starts_with(label)) continue;
    const uint64_t number = std::strtoull(line.data() + label.size(), nullptr, 10);
    return number != 0 ? number : otherwise;
  }
  return otherwise;
}

}  // namespace

uint64_t heapBytes() {
  static const uint64_t bytes = [] {
    struct sysinfo system {};
    sysinfo(&system);
    const uint64_t installed = uint64_t{system.totalram} * system.mem_unit;
    // A container sees its own cgroup as the root, in version 2 or in version 1.
    return std::min({installed, readNumber("/sys/fs/cgroup/memory.max", "", installed),
                     readNumber("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", installed)});
  }();
  return bytes;
}

uint64_t freeHeapBytes() {
  return std::min(heapBytes(), readNumber("/proc/meminfo", "MemAvailable:", heapBytes() / 1024) * 1024);
}

}  // namespace pumice::vk
