#include "util/cpu_count.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "util/bits.hpp"

namespace pumice {
namespace {

uint32_t affinityCount() {
  std::array<cpu_set_t, 8> mask{};  // The kernel supports 8,192 CPUs, and refuses a mask that is too short.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return static_cast<uint32_t>(CPU_COUNT_S(sizeof mask, mask.data()));
}

/// No quota is written as "max" in version 2, and as -1 in version 1.
std::optional<uint32_t> quotaOfFolder(const std::string& folder, bool version2) {
  int64_t quota = 0;
  int64_t period = 0;
  if (version2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<uint32_t>(std::min<int64_t>(divideRoundingUp(quota, period), UINT32_MAX));
}

}  // namespace

std::optional<uint32_t> cgroupCpuQuota(const std::string& membership, const std::string& mount) {
  std::optional<uint32_t> tightest;
  std::ifstream file(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
    const bool version2 = controllers.empty();
    if (!version2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string root = version2 ? mount : mount + "/cpu";
    for (size_t length = path.size(); length != std::string::npos;
         length = length == 0 ? std::string::npos : path.rfind('/', length - 1)) {
      const auto quota = quotaOfFolder(root + path.substr(0, length), version2);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
    }
  }
  return tightest;
}

uint32_t usableCpuCount() {
  const uint32_t quota = cgroupCpuQuota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(UINT32_MAX);
  return std::max(1u, std::min(affinityCount(), quota));
}

}  // namespace pumice
