// Runs the API tests, or skips them all if PUMICE_BACKEND names an instruction set that this CPU lacks.
#include <gtest/gtest.h>

#include "util/settings.hpp"

int main(int argc, char** argv) {
  using pumice::Backend;
  constexpr int kSkipped = 77;
  for (const Backend backend : pumice::kBackends) {
    if (pumice::environmentVariable("PUMICE_BACKEND") == nameOf(backend) && !cpuSupports(backend)) return kSkipped;
  }
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
