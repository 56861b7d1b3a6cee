#include "compiler/ir/source_map.hpp"

#include <algorithm>
#include <cassert>

#include "util/error.hpp"
#include "util/text.hpp"

namespace pumice::ir {

LocationId SourceTable::append(const SourceTable& other) {
  const auto firstName = static_cast<uint32_t>(names.size());
  const auto firstId = static_cast<LocationId>(locations.size());
  names.insert(names.end(), other.names.begin(), other.names.end());
  for (SourceLocation location : other.locations) {
    location.function += firstName;
    location.file += firstName;
    if (location.caller != kNoLocation) location.caller += firstId;
    locations.push_back(location);
  }
  return firstId;
}

std::string SourceTable::describe(LocationId id) const {
  constexpr int kMaxDepth = 4;
  std::string text;
  for (int depth = 0; id != kNoLocation; ++depth, id = locations[id].caller) {
    if (depth == kMaxDepth) return text + ", ...";
    const SourceLocation& location = locations[id];
    if (depth != 0) text += ", from ";
    if (location.line != 0) {
      text += concat(printable(names[location.file]), ':', location.line,
                     location.column != 0 ? concat(':', location.column) : "", ' ');
    }
    text += (location.line != 0 || depth == 0 ? "in " : "") + printable(names[location.function]);
  }
  return text;
}

SourceMap::Extent SourceMap::extentAt(uint32_t value) const {
  const auto next = std::ranges::upper_bound(runs, value, {}, &Run::first);
  const Run run = next != runs.begin() ? next[-1] : Run{0, kNoLocation};
  return {run.first, (next != runs.end() ? next->first : UINT32_MAX) - run.first, run.location};
}

void SourceMap::mark(uint32_t first, LocationId location) {
  assert(runs.empty() || runs.back().first <= first);
  if (!runs.empty() && runs.back().first == first) runs.pop_back();
  if (location != (runs.empty() ? kNoLocation : runs.back().location)) runs.push_back({first, location});
}

bool SourceMap::isValid() const {
  if (!table) return runs.empty();
  const auto isBefore = [](LocationId id, size_t limit) { return id == kNoLocation || id < limit; };
  for (size_t id = 0; id < table->locations.size(); ++id) {
    const SourceLocation& location = table->locations[id];
    if (std::max(location.function, location.file) >= table->names.size() || !isBefore(location.caller, id))
      return false;
  }
  return std::ranges::is_sorted(runs, {}, &Run::first) &&
         std::ranges::all_of(runs, [&](Run run) { return isBefore(run.location, table->locations.size()); });
}

}  // namespace pumice::ir
