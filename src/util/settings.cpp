#include "util/settings.hpp"

namespace pumice {

bool cpuSupports(Backend backend) { return backend == Backend::Interpreter; }

Settings Settings::fromEnvironment() { return {}; }

}  // namespace pumice
