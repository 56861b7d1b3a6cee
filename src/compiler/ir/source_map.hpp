// Where instructions came from in a shader's source. It is a side table that changes no code.
//
// Neighbouring instructions mostly share a location, so a function lists only where that changes. Copying an
// instruction then costs one comparison, and a function without locations has an empty list.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace pumice::ir {

/// An index in SourceTable::locations.
using LocationId = uint32_t;
inline constexpr LocationId kNoLocation = ~LocationId{0};

struct SourceLocation {
  uint32_t function = 0;  ///< An index in SourceTable::names, like `file`.
  uint32_t file = 0;
  uint32_t line = 0;                ///< Zero if only the function is known.
  uint32_t column = 0;              ///< Zero if it is not known.
  LocationId caller = kNoLocation;  ///< The call that the function was inlined at: an earlier location.

  bool operator==(const SourceLocation&) const = default;
};

struct SourceTable {
  std::vector<std::string> names;  ///< Any bytes.
  std::vector<SourceLocation> locations;

  /// Adds all of `other`, and gives what must be added to its ids.
  LocationId append(const SourceTable& other);
  /// For people: "blur.comp:12:5 in weight, from blur.comp:30 in main". Only the nearest few callers are named.
  std::string describe(LocationId id) const;
};

struct SourceMap {
  /// The instructions from `first` up to the next run.
  struct Run {
    uint32_t first;
    LocationId location;
  };
  /// The instructions around one that share its location.
  struct Extent {
    uint32_t first = 0;
    uint32_t count = UINT32_MAX;
    LocationId location = kNoLocation;

    bool contains(uint32_t value) const { return value - first < count; }
  };

  std::shared_ptr<const SourceTable> table;  ///< Shared by all that passes make of the function. It may be null.
  std::vector<Run> runs;                     ///< In order.

  Extent extentAt(uint32_t value) const;
  LocationId at(uint32_t value) const { return extentAt(value).location; }
  /// Gives a location to the instructions from `first` on. No run may start after it.
  void mark(uint32_t first, LocationId location);
  /// Whether the runs are in order and every index is in range.
  bool isValid() const;
};

}  // namespace pumice::ir
