// `pumice-cache diff`: compares two entries, field by field and line by line.
#include <algorithm>
#include <dtl/dtl.hpp>
#include <set>

#include "compiler/spirv/listing.hpp"
#include "report.hpp"

namespace pumice::tool {
namespace {

constexpr size_t kContextLines = 2;

/// These differ between any two entries, or say nothing that the rest does not.
bool isIncidental(const std::string& field) {
  return field == "key" || field == "compile_time_ms" || field == "passes" || field == "size_bytes";
}

std::string rowText(const Json& row) {
  std::string text;
  for (const auto& field : row.items())
    text += (text.empty() ? "" : ", ") + field.key() + ' ' + displayed(field.key(), field.value());
  return text;
}

Json differingFields(const Json& first, const Json& second) {
  Json both = first;
  both.update(second);
  Json rows = Json::array();
  for (const auto& field : both.items()) {
    const Json a = first.value(field.key(), Json());
    const Json b = second.value(field.key(), Json());
    if (a == b || isIncidental(field.key())) continue;
    if (!a.is_array()) {
      rows.push_back({{"field", field.key()}, {"first", a}, {"second", b}});
      continue;
    }
    const std::set<Json> inFirst(a.begin(), a.end());
    const std::set<Json> inSecond(b.begin(), b.end());
    for (const Json& row : a) {
      if (!inSecond.contains(row))
        rows.push_back({{"field", field.key()}, {"first", rowText(row)}, {"second", nullptr}});
    }
    for (const Json& row : b) {
      if (!inFirst.contains(row))
        rows.push_back({{"field", field.key()}, {"first", nullptr}, {"second", rowText(row)}});
    }
  }
  return rows;
}

/// One added instruction renumbers all that follow, so lines are matched without their numbers.
std::vector<std::string> withoutNumbers(std::vector<std::string> lines) {
  for (std::string& line : lines) {
    for (size_t sign = line.find('%'); sign != std::string::npos; sign = line.find('%', sign + 1)) {
      line.erase(sign + 1, line.find_first_not_of("0123456789", sign + 1) - sign - 1);
    }
  }
  return lines;
}

std::vector<std::string> changedLines(const std::vector<std::string>& first, const std::vector<std::string>& second) {
  const bool sameShape = withoutNumbers(first) == withoutNumbers(second);
  dtl::Diff<std::string> diff(sameShape ? first : withoutNumbers(first), sameShape ? second : withoutNumbers(second));
  diff.compose();
  std::vector<std::string> all;
  size_t inFirst = 0;
  size_t inSecond = 0;
  for (const auto& [text, edit] : diff.getSes().getSequence()) {
    all.push_back(edit.type == dtl::SES_ADD ? "+ " + second[inSecond]
                                            : (edit.type == dtl::SES_DELETE ? "- " : "  ") + first[inFirst]);
    inFirst += edit.type != dtl::SES_ADD ? 1 : 0;
    inSecond += edit.type != dtl::SES_DELETE ? 1 : 0;
  }
  std::vector<std::string> shown;
  for (size_t index = 0; index < all.size(); ++index) {
    const std::string* from = &all[index - std::min(index, kContextLines)];
    const std::string* to = all.data() + std::min(all.size(), index + kContextLines + 1);
    if (std::any_of(from, to, [](const std::string& line) { return line[0] != ' '; })) {
      shown.push_back(all[index]);
    } else if (!shown.empty() && shown.back() != "...") {
      shown.emplace_back("...");
    }
  }
  return shown;
}

}  // namespace

int diff(const CommonOptions& common, const std::string& firstKey, const std::string& secondKey) {
  const Store store(common.cache);
  const Item& firstItem = store.find(firstKey);
  const Item& secondItem = store.find(secondKey);
  const cache::Entry first = loadNamed(store, firstItem);
  const cache::Entry second = loadNamed(store, secondItem);
  const Json fields = differingFields(entryReport(first, {}), entryReport(second, {}));
  // An edit moves every later line of the source, which is no difference in the code.
  const auto codeOf = [](const cache::Entry& entry) {
    return linesOf(ir::print(entry.shader.function, {.comment = spirv::describeSlot, .locations = false}));
  };
  const Json lines = changedLines(codeOf(first), codeOf(second));
  print({{"first", firstItem.key}, {"second", secondItem.key}, {"differences", fields}, {"ir_differences", lines}},
        common.json);
  return fields.empty() && lines.empty() ? kAllWell : kFinding;
}

}  // namespace pumice::tool
