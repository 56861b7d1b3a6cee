// Pictures as files, and how far two of them are apart.
#pragma once

#include <string>

#include "scene.hpp"

namespace bench {

// As JPEG if the name ends in .jpg, and otherwise as PNG. Alpha is left out.
void savePicture(const Workload& workload, const std::string& path);

struct Difference {
  double mean;      // Of a colour channel, in steps of 1/255.
  double outliers;  // The share of pixels with a channel that is more than 32 steps off.
};

Difference comparePicture(const Workload& workload, const std::string& path);

}  // namespace bench
