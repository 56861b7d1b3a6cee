#include "util/log.hpp"

#include <cstdio>

namespace pumice {

void log(std::string_view message) {
  std::fprintf(stderr, "pumice: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace pumice
