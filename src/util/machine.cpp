#include "util/machine.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>

#include "util/bits.hpp"
#include "util/error.hpp"

namespace pumice {
namespace {

/// Gives what one cgroup's folder allows. No limit is "max" in version 2, and -1 or a huge number in version 1.
using ReadLimit = int64_t (*)(const std::string& folder, bool version2);

int64_t readCpus(const std::string& folder, bool version2) {
  int64_t quota = 0;
  int64_t period = 0;
  if (version2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? divideRoundingUp(quota, period) : 0;
}

int64_t readMemoryBytes(const std::string& folder, bool version2) {
  int64_t bytes = 0;
  std::ifstream(folder + (version2 ? "/memory.max" : "/memory.limit_in_bytes")) >> bytes;
  return bytes;
}

/// The number that follows a word in a file, or zero.
int64_t readField(const std::string& path, std::string_view name) {
  std::ifstream file(path);
  for (std::string word; file >> word && word != name;) {
  }
  int64_t value = 0;
  file >> value;
  return value;
}

/// At least one, as zero means no limit.
int64_t readFreeMemoryBytes(const std::string& folder, bool version2) {
  const int64_t limit = readMemoryBytes(folder, version2);
  if (limit <= 0) return 0;
  int64_t used = 0;
  std::ifstream(folder + (version2 ? "/memory.current" : "/memory.usage_in_bytes")) >> used;
  const int64_t cached = readField(folder + "/memory.stat", version2 ? "inactive_file" : "total_inactive_file");
  return std::max<int64_t>(limit - std::max<int64_t>(used - cached, 0), 1);
}

std::optional<uint64_t> tightestLimit(const Cgroups& cgroups, std::string_view controller, ReadLimit readLimit) {
  std::optional<uint64_t> tightest;
  std::ifstream file(cgroups.membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
    const bool version2 = controllers.empty();
    if (!version2 && concat(",", controllers, ",").find(concat(",", controller, ",")) == std::string::npos) continue;
    const std::string root = version2 ? cgroups.mount : concat(cgroups.mount, "/", controller);
    for (size_t length = path.size(); length != std::string::npos;
         length = length == 0 ? std::string::npos : path.rfind('/', length - 1)) {
      const int64_t limit = readLimit(root + path.substr(0, length), version2);
      if (limit > 0) tightest = std::min<uint64_t>(limit, tightest.value_or(UINT64_MAX));
    }
  }
  return tightest;
}

}  // namespace

CpuSet::CpuSet() { sched_getaffinity(0, sizeof mask_, mask_.data()); }

uint32_t CpuSet::count() const { return static_cast<uint32_t>(CPU_COUNT_S(sizeof mask_, mask_.data())); }

CpuSet CpuSet::without(int cpu) const {
  CpuSet others = *this;
  CPU_CLR_S(cpu, sizeof mask_, others.mask_.data());
  return others;
}

bool CpuSet::adopt() const { return sched_setaffinity(0, sizeof mask_, mask_.data()) == 0; }

std::optional<uint64_t> Cgroups::cpus() const { return tightestLimit(*this, "cpu", readCpus); }

std::optional<uint64_t> Cgroups::memoryBytes() const { return tightestLimit(*this, "memory", readMemoryBytes); }

std::optional<uint64_t> Cgroups::freeMemoryBytes() const { return tightestLimit(*this, "memory", readFreeMemoryBytes); }

uint32_t usableCpuCount() {
  return std::max<uint32_t>(1, std::min<uint64_t>(CpuSet().count(), Cgroups().cpus().value_or(UINT64_MAX)));
}

uint64_t usableMemoryBytes() {
  static const uint64_t kBytes = [] {
    struct sysinfo system {};
    sysinfo(&system);
    return std::min(uint64_t{system.totalram} * system.mem_unit, Cgroups().memoryBytes().value_or(UINT64_MAX));
  }();
  return kBytes;
}

uint64_t freeMemoryBytes() {
  const uint64_t kibibytes = readField("/proc/meminfo", "MemAvailable:");
  return std::min({usableMemoryBytes(), kibibytes != 0 ? kibibytes * 1024 : UINT64_MAX,
                   Cgroups().freeMemoryBytes().value_or(UINT64_MAX)});
}

}  // namespace pumice
