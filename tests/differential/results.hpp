// What a case leaves behind, and how two such results are compared: byte for byte, or within a tolerance.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace differential {

/// The contents of one buffer or image.
struct Result {
  std::string name;
  uint32_t elementBytes = 4;
  std::vector<uint8_t> bytes;
  uint32_t width = 0;  ///< Of an image, so that a difference can be given as a pixel.
  bool holdsFloats = false;
  /// How far rounding can move each 32-bit word of an element. Without it, even a peer must give the same bytes.
  std::optional<double> slack;
};

using Results = std::vector<Result>;

enum class Tolerance : uint8_t {
  None,
  /// For another driver, which may round differently and so take another side of a test in a few pixels.
  Rounding,
};

/// Describes the first result that differs, or is empty.
std::string compare(const Results& got, const Results& expected, Tolerance tolerance);

}  // namespace differential
