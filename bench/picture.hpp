// Pictures as files, and how far two of them are apart.
#pragma once

#include <string>

#include "scene.hpp"

namespace bench {

// As JPEG if the name ends in .jpg, and otherwise as PNG. Alpha is left out.
void savePicture(const Workload& workload, const std::string& path);

// Returns the mean error of a colour channel, in steps of 1/255. Throws if the pictures are not alike.
double expectPicture(const Workload& workload, const std::string& path);

}  // namespace bench
