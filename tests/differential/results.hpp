// What a case leaves behind, and how two such results are compared: byte for byte, or within a tolerance.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace differential {

/// A bit field of an element.
struct Channel {
  enum Kind : uint8_t {
    Exact,       ///< An integer that no rounding touches.
    Normalised,  ///< A fraction of its largest value.
    Float,       ///< 32 bits wide, or with 5 bits of exponent: signed at 16 bits, unsigned at 11 and 10.
    Count,       ///< A number of fragments, which a single tie in a depth test can change.
  };
  uint8_t bits;
  Kind kind;
};

/// The contents of one buffer or image.
struct Result {
  std::string name;
  uint32_t elementBytes = 4;
  std::vector<uint8_t> bytes;
  uint32_t width = 0;             ///< Of an image, so that a difference can be given as a pixel.
  std::vector<Channel> channels;  ///< From the lowest bit. Without any, there is no tolerance.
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
