#include "testbed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "reference.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"

namespace pumice::test {
namespace {

constexpr uint32_t kShownDifferences = 6;

class Mixer : public backend::Callable {
 public:
  void run(const void* /*context*/, void* work) const noexcept override {
    auto* slots = static_cast<ir::Pattern*>(work);
    for (uint32_t lane = 0; lane < ir::kMaxLanes; ++lane) {
      const uint32_t a = slots[0][lane];
      slots[0][lane] = 3 * a + slots[1][lane];
      slots[1][lane] ^= a;
    }
  }
};

void fill(std::span<uint32_t> words, std::mt19937_64& random) {
  for (uint32_t& word : words) {
    const uint64_t bits = random();
    const auto high = static_cast<uint32_t>(bits >> 32);
    const std::array choices = {high % 8, high % 300, awkwardWords()[high % awkwardWords().size()], high,
                                std::bit_cast<uint32_t>(static_cast<float>(high % 4001) / 16 - 125)};
    word = choices[bits % choices.size()];
  }
}

}  // namespace

std::span<const uint32_t> awkwardWords() {
  static constexpr auto kWords = std::to_array<uint32_t>(
      {0,          1,          2,          3,          7,          31,         32,         33,
       0xff,       0x7c00,     0x8000,     0xffff,     0x10000,    0x007fffff, 0x00800000, 0x33800000,
       0x3f000000, 0x3f800000, 0x40200000, 0x477ff000, 0x4b800001, 0x4f000000, 0x7f7fffff, 0x7f800000,
       0x7fc00000, 0x7fffffff, 0x80000000, 0x80008000, 0xbfc00000, 0xcf000000, 0xff800000, 0xffffffff});
  return kWords;
}

std::span<const uint64_t> awkwardDoubleWords() {
  static constexpr auto kWords =
      std::to_array<uint64_t>({0, 1, 3, 63, 0x80000000, 0xffffffff, 0x100000000, 0x1ffffffff, 0x3ff0000000000000,
                               0x4004000000000000, 0x41e0000000000000, 0x7ff8000000000000, 0x7fffffffffffffff,
                               0x8000000000000000, 0xc00123456789abcd, ~uint64_t{0}});
  return kWords;
}

std::vector<Backend> supportedBackends() {
  std::vector<Backend> backends(kBackends.rbegin(), kBackends.rend());
  std::erase_if(backends, [](Backend backend) { return !cpuSupports(backend); });
  return backends;
}

Settings checkedSettings(Backend backend) {
  Settings settings = Settings::fromEnvironment();
  settings.backend = backend;
  settings.set(Debug::Validate);
  return settings;
}

Testbed::Testbed(uint64_t seed)
    : constants_(kConstantBytes, 64, ir::kOverread),
      work_(size_t{kRegions} * kRegionBytes, 64, ir::kSharedWindow + 0x10000),
      initial_(size_t{kRegions} * kRegionWords) {
  static const Mixer kMixer;
  std::mt19937_64 random(seed);
  fill(initial_, random);
  fill({reinterpret_cast<uint32_t*>(constants_.data()), kConstantBytes / 4}, random);
  new (constants_.data()) const backend::Callable*(&kMixer);
}

std::span<std::byte> Testbed::restoreWork() {
  std::memcpy(work_.data(), initial_.data(), work_.size());
  return {work_.data(), work_.size()};
}

std::vector<uint32_t> Testbed::readWork() const {
  const auto* words = reinterpret_cast<const uint32_t*>(work_.data());
  return {words, words + initial_.size()};
}

std::vector<uint32_t> Testbed::runReference(const Program& program, uint32_t lanes) {
  test::runReference(program.function, {lanes, program.fibers, {constants_.data(), constants_.size()}, restoreWork()});
  return readWork();
}

std::vector<uint32_t> Testbed::run(const Program& program, const Settings& settings, backend::KernelOptions options) {
  const FloatMode mode;
  options.fibers = program.fibers;
  options.lockstep = program.lockstep;
  options.takesTurns = program.takesTurns;
  const auto kernel = backend::compile(program.function, settings, options);
  const AlignedMemory table(kernel->tableBytes(), 8, ir::kOverread);
  restoreWork();
  if (options.preamble) kernel->prepare(constants_.data(), table.data());
  kernel->run(options.preamble ? table.data() : constants_.data(), work_.data());
  return readWork();
}

std::string Testbed::mismatch(const Program& program, const Settings& settings) {
  const std::vector<uint32_t> expected = runReference(program, backend::targetOf(settings.backend).lanes);
  std::vector<uint32_t> actual;
  try {
    actual = run(program, settings);
  } catch (const Error& error) {
    return error.what();
  }
  std::string text;
  uint32_t shown = 0;
  for (size_t word = 0; word < expected.size() && shown < kShownDifferences; ++word) {
    if (actual[word] == expected[word]) continue;
    ++shown;
    text += fmt::format("at Work + {:#x}: {:#x} instead of {:#x}{}\n", 4 * word, actual[word], expected[word],
                        actual[word] == initial_[word]     ? " (not written)"
                        : expected[word] == initial_[word] ? " (must not be written)"
                                                           : "");
  }
  return text;
}

}  // namespace pumice::test
