#include "picture.hpp"

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <memory>

namespace bench {
namespace {

// Vulkan leaves filtering, level selection and rounding some freedom. SwiftShader and lavapipe differ by up to 1.6.
constexpr double kMaxMeanError = 2;
constexpr int kFarOff = 32;
constexpr double kMaxPercentFarOff = 1;

std::vector<uint8_t> rgbOf(const Workload& workload) {
  std::vector<uint8_t> rgb;
  for (const uint32_t pixel : workload.output.as<uint32_t>()) {
    rgb.insert(rgb.end(), {uint8_t(pixel), uint8_t(pixel >> 8), uint8_t(pixel >> 16)});
  }
  return rgb;
}

}  // namespace

void savePicture(const Workload& workload, const std::string& path) {
  const std::vector<uint8_t> rgb = rgbOf(workload);
  const int width = int(workload.picture.width);
  const int height = int(workload.picture.height);
  const int written = path.ends_with(".jpg") ? stbi_write_jpg(path.c_str(), width, height, 3, rgb.data(), 91)
                                             : stbi_write_png(path.c_str(), width, height, 3, rgb.data(), width * 3);
  if (!written) throw std::runtime_error("cannot write " + path);
}

double expectPicture(const Workload& workload, const std::string& path) {
  const std::vector<uint8_t> actual = rgbOf(workload);
  int width = 0;
  int height = 0;
  const std::unique_ptr<uint8_t[], void (*)(void*)> expected(stbi_load(path.c_str(), &width, &height, nullptr, 3),
                                                             stbi_image_free);
  if (!expected) throw std::runtime_error("cannot read " + path + ": " + stbi_failure_reason());
  if (uint32_t(width) != workload.picture.width || uint32_t(height) != workload.picture.height) {
    throw std::runtime_error(path + " has another size");
  }
  double sum = 0;
  double outliers = 0;
  for (size_t pixel = 0; pixel < actual.size(); pixel += 3) {
    int largest = 0;
    for (size_t channel = pixel; channel < pixel + 3; ++channel) {
      const int error = std::abs(actual[channel] - expected[channel]);
      sum += error;
      largest = std::max(largest, error);
    }
    outliers += largest > kFarOff;
  }
  const double mean = sum / double(actual.size());
  const double percent = 100 * outliers / (double(width) * height);
  if (mean > kMaxMeanError || percent > kMaxPercentFarOff) {
    throw std::runtime_error(
        fmt::format("wrong picture: mean error {:.2f}, and {:.1f}% of the pixels far off", mean, percent));
  }
  return mean;
}

}  // namespace bench
