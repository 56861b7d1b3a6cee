#include "scene.hpp"
namespace bench {
std::vector<Scene> demoScenes() { return {}; }
}  // namespace bench
