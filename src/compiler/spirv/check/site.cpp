#include "compiler/spirv/check/site.hpp"

#include <string_view>

namespace pumice::spirv {

std::string signatureOf(const Site& site, const CheckTable& table) {
  // In the order of Role.
  constexpr auto kOperands = std::to_array<std::string_view>(
      {"ww", "wwww", "wwwwww", "ww", "ww", "", "pw", "w", "w", "", "", "wwwwp", "", "", "", "pwww", "wwwww"});
  static_assert(kOperands.size() == static_cast<size_t>(Role::Use));
  std::string signature = isWorkgroupEvent(site.role) ? "bw" : "bwww";
  signature += kOperands.at(static_cast<size_t>(site.role));
  const std::string& types = table.texts[site.role == Role::Print ? site.detail : 0];
  for (size_t i = 0; i + 1 < types.size(); i += 2)
    signature.append(size_t{wordsOf(static_cast<PrintType>(types[i]))} * (types[i + 1] & 7), 'w');
  return signature;
}

}  // namespace pumice::spirv
