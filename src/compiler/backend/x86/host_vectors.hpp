// Vector instructions beyond those that the driver is built for, which C++ code may use once the CPU is found to have
// them. A host that has such an extension defines PUMICE_HOST_VECTORS as the attribute that turns it on.
#pragma once

#include "util/settings.hpp"

#if defined(__x86_64__)
#define PUMICE_HOST_VECTORS gnu::target("avx2,fma,bmi,bmi2")

namespace pumice::backend {

inline bool hasHostVectors() { return cpuSupports(Backend::Avx2); }

}  // namespace pumice::backend
#endif
