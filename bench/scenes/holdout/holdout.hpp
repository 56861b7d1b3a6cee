// The held-out scenes. They show what a program gets that the driver was not tuned on, so do not profile or tune on
// them. One that has been used for that belongs in another group.
#pragma once

#include "scene.hpp"

namespace bench {

std::vector<Scene> holdoutWorlds();
std::vector<Scene> holdoutFlatScenes();
std::vector<Scene> holdoutFloatKernels();
std::vector<Scene> holdoutIntegerKernels();

}  // namespace bench
