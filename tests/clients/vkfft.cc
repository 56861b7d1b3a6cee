// Transforms one complex tone with VkFFT, and prints the largest error of the spectrum and the transforms a second.
// programs.py builds it, as VkFFT is not among the project's dependencies.
#define VKFFT_BACKEND 0
#include <vkFFT.h>

#include <algorithm>
#include <chrono>
#include <complex>
#include <numbers>

#include "kit/commands.hpp"

namespace {

constexpr size_t kSize = 256;
constexpr size_t kToneX = 5;
constexpr size_t kToneY = 17;
using Complex = std::complex<float>;

double largestError(std::span<Complex> spectrum) {
  spectrum[kToneY * kSize + kToneX] -= float(kSize * kSize);
  double sum = 0;  // Keeps a NaN, which a maximum would lose.
  double largest = 0;
  for (const Complex value : spectrum) {
    sum += std::abs(value);
    largest = std::max<double>(largest, std::abs(value));
  }
  return std::isnan(sum) ? sum : largest;
}

}  // namespace

int main() {
  kit::Instance instance;
  kit::Device device(instance);
  kit::Buffer buffer = kit::makeBuffer(device, kSize * kSize * sizeof(Complex));
  for (size_t index = 0; index < kSize * kSize; ++index) {
    const size_t phase = index % kSize * kToneX + index / kSize * kToneY;
    buffer.as<Complex>()[index] = std::polar(1.0, 2 * std::numbers::pi * double(phase) / kSize);
  }

  glslang_initialize_process();
  VkFence fence = device.create(vkCreateFence, vkDestroyFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  VkFFTConfiguration configuration{};
  configuration.FFTdim = 2;
  configuration.size[0] = configuration.size[1] = kSize;
  configuration.physicalDevice = &instance.physical;
  configuration.device = &device.handle;
  configuration.queue = &device.queue;
  configuration.commandPool = &device.commandPool;
  configuration.fence = &fence;
  configuration.buffer = &buffer.handle;
  configuration.bufferSize = &buffer.size;
  configuration.isCompilerInitialized = 1;
  VkFFTApplication application{};
  if (initializeVkFFT(&application, configuration) != VKFFT_SUCCESS) return 1;
  const auto transform = [&] {
    kit::run(device, [&](VkCommandBuffer commands) {
      VkFFTLaunchParams launch{.commandBuffer = &commands};
      VkFFTAppend(&application, -1, &launch);
    });
  };

  transform();
  const double error = largestError(buffer.as<Complex>());
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  int count = 0;
  for (; elapsed() < 1; ++count) {
    std::memset(buffer.mapped, 0, buffer.size);
    transform();
  }
  std::printf("error=%g rate=%g on %s\n", error, count / elapsed(), instance.properties.deviceName);
  deleteVkFFT(&application);
}
