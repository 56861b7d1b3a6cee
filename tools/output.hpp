// Every command puts its answer together as JSON, and this prints it either as such or as aligned text.
#pragma once

#include <atomic>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace pumice::tool {

using Json = nlohmann::ordered_json;

void printJson(const Json& answer);

/// An object's plain fields become aligned lines, an array of objects becomes a table, and an array of strings a
/// listing. A field whose name ends in _bytes or _ms is shown with its unit.
void printText(const Json& answer);

inline void print(const Json& answer, bool asJson) { asJson ? printJson(answer) : printText(answer); }

/// One value as `printText` shows it.
std::string displayed(const std::string& field, const Json& value);
/// ISO 8601, in UTC.
std::string timestamp(int64_t nanoseconds);
double milliseconds(uint64_t nanoseconds);
std::vector<std::string> linesOf(std::string_view text);

/// Reports on standard error once a second, so quick work prints nothing. For any number of threads.
class Progress {
 public:
  Progress(const char* activity, size_t total);
  void advance();

 private:
  const char* activity_;
  size_t total_;
  std::atomic<size_t> done_ = 0;
  std::atomic<uint64_t> nextReport_;
};

}  // namespace pumice::tool
