#include "output.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "util/clock.hpp"
#include "util/text.hpp"

namespace pumice::tool {
namespace {

/// One long name does not push a whole column out.
constexpr size_t kMaxColumnWidth = 60;

using Row = std::vector<std::string>;

std::string label(std::string field) {
  if (field.ends_with("_bytes")) field.resize(field.size() - 6);
  if (field.ends_with("_ms")) field.resize(field.size() - 3);
  std::replace(field.begin(), field.end(), '_', ' ');
  return field;
}

std::string byteCount(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const auto power = std::min((static_cast<int>(std::bit_width(bytes)) - 1) / 10, 3);
  return fmt::format("{:.1f} {}iB", std::ldexp(bytes, -10 * power), "KMG"[power - 1]);
}

/// In columns of a terminal, which fmt knows when it pads.
size_t widthOf(const std::string& text) {
  const size_t roomy = 2 * text.size();
  return roomy - (fmt::formatted_size("{:{}}", text, roomy) - text.size());
}

void printRows(const std::vector<Row>& rows, const std::vector<bool>& alignRight, std::string_view indent) {
  std::vector<size_t> widths(alignRight.size());
  for (const Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], std::min(widthOf(row[column]), kMaxColumnWidth));
    }
  }
  for (const Row& row : rows) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - std::min(widths[column], widthOf(row[column])), ' ');
      line += alignRight[column] ? padding + row[column] : row[column] + padding;
      line += "  ";
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void printArray(const Json& array, std::string_view indent) {
  if (array.empty()) {
    fmt::print("{}none\n", indent);
    return;
  }
  if (!array[0].is_object()) {
    for (const Json& line : array) fmt::print("{}{}\n", indent, printable(line.get_ref<const std::string&>()));
    return;
  }
  std::vector<Row> rows(1);
  std::vector<bool> alignRight;
  for (const auto& field : array[0].items()) {
    rows[0].push_back(label(field.key()));
    alignRight.push_back(field.value().is_number());
  }
  for (const Json& object : array) {
    rows.emplace_back();
    for (const auto& field : object.items()) rows.back().push_back(displayed(field.key(), field.value()));
  }
  printRows(rows, alignRight, indent);
}

void printObject(const Json& object, const std::string& indent) {
  std::vector<Row> rows;
  for (const auto& field : object.items()) {
    if (field.value().is_primitive()) rows.push_back({label(field.key()), displayed(field.key(), field.value())});
  }
  printRows(rows, {false, false}, indent);
  for (const auto& field : object.items()) {
    if (field.value().is_primitive()) continue;
    fmt::print("\n{}{}:\n", indent, label(field.key()));
    field.value().is_array() ? printArray(field.value(), indent + "  ") : printObject(field.value(), indent + "  ");
  }
}

}  // namespace

void printJson(const Json& answer) {
  fmt::print("{}\n", answer.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
}

void printText(const Json& answer) { answer.is_array() ? printArray(answer, "") : printObject(answer, ""); }

std::string displayed(const std::string& field, const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_string()) return printable(value.get_ref<const std::string&>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (field.ends_with("_bytes")) return byteCount(value.get<uint64_t>());
  return field.ends_with("_ms") ? fmt::format("{:.3f} ms", value.get<double>()) : value.dump();
}

std::string timestamp(int64_t nanoseconds) {
  const std::tm time = fmt::gmtime(nanoseconds / static_cast<int64_t>(kNanosecondsPerSecond));
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", time);
}

double milliseconds(uint64_t nanoseconds) { return std::round(static_cast<double>(nanoseconds) / 1e3) / 1e3; }

std::vector<std::string> linesOf(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, "\n");
  return {lines.begin(), lines.end()};
}

Progress::Progress(const char* activity, size_t total)
    : activity_(activity), total_(total), nextReport_(monotonicNanoseconds() + kNanosecondsPerSecond) {}

void Progress::advance() {
  const size_t done = ++done_;
  const uint64_t now = monotonicNanoseconds();
  if (uint64_t due = nextReport_; now >= due && nextReport_.compare_exchange_strong(due, now + kNanosecondsPerSecond)) {
    fmt::print(stderr, "{}: {} of {}\n", activity_, done, total_);
  }
}

}  // namespace pumice::tool
