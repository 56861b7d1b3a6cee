#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace pumice {

/// How many CPUs the process can keep busy: those of its affinity mask, or its cgroup's quota if that is less.
uint32_t usableCpuCount();

/// The tightest CPU quota, rounded up, of the cgroups (version 1 or 2) that the file `membership` lists and of their
/// ancestors, in the hierarchy mounted at `mount`.
std::optional<uint32_t> cgroupCpuQuota(const std::string& membership, const std::string& mount);

}  // namespace pumice
