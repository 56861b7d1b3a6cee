// How much of the machine the process may use.
#pragma once

#include <sched.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace pumice {

class CpuSet {
 public:
  /// The CPUs that the calling thread may run on.
  CpuSet();

  uint32_t count() const;
  CpuSet without(int cpu) const;
  /// Moves the calling thread onto these CPUs, if it may run on any of them.
  bool adopt() const;

 private:
  std::array<cpu_set_t, 8> mask_{};  ///< The kernel supports 8,192 CPUs, and refuses a mask that is too short.
};

/// The tightest limits of a process's cgroups, of version 1 or 2, and of their ancestors.
struct Cgroups {
  /// Rounded up.
  std::optional<uint64_t> cpus() const;
  std::optional<uint64_t> memoryBytes() const;
  /// What is left of that. Cached files that can be dropped count as free.
  std::optional<uint64_t> freeMemoryBytes() const;

  std::string membership = "/proc/self/cgroup";
  std::string mount = "/sys/fs/cgroup";
};

/// How many CPUs the calling thread and its children can keep busy: its CpuSet, or the cgroups' quota if that is less.
uint32_t usableCpuCount();

/// The machine's memory, or the cgroups' limit if that is less, and how much of it is free now.
uint64_t usableMemoryBytes();
uint64_t freeMemoryBytes();

}  // namespace pumice
