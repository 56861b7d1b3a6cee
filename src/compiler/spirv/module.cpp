#include "compiler/spirv/module.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/spirv/limits.hpp"
#include "compiler/spirv/module_index.hpp"

namespace pumice::spirv {
namespace {

bool isText(std::span<const std::byte> code) {
  return std::all_of(code.begin(), code.end(), [](std::byte byte) { return byte >= std::byte{'\t'}; });
}

std::vector<uint32_t> toHostWords(std::span<const std::byte> code) {
  if (code.empty()) fail("the SPIR-V module is empty");
  if (code.size() > kMaxModuleBytes) fail("the SPIR-V module is larger than ", kMaxModuleBytes >> 20, " MiB");
  uint32_t magic = 0;
  std::memcpy(&magic, code.data(), std::min(code.size(), sizeof magic));
  const bool swapped = magic == __builtin_bswap32(spv::MagicNumber);
  if (magic != spv::MagicNumber && !swapped) {
    fail(isText(code) ? "this is text, such as GLSL source, and not a SPIR-V binary: compile it first"
                      : "this is not SPIR-V: its magic number is wrong");
  }
  if (code.size() % 4 != 0) fail("the SPIR-V module is cut off: ", code.size(), " bytes are not whole words");
  std::vector<uint32_t> words(code.size() / 4);
  std::memcpy(words.data(), code.data(), code.size());
  if (swapped) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  }
  return words;
}

}  // namespace

Module::Module(std::span<const std::byte> code)
    : index_(std::make_unique<ModuleIndex>(toHostWords(code))),
      hash_(hash128(index_->words().data(), index_->words().size_bytes())) {}

Module::Module(Module&& other) noexcept = default;
Module& Module::operator=(Module&& other) noexcept = default;
Module::~Module() = default;

bool Module::dependsOnSubgroupSize() const { return index_->seesSubgroups(); }

}  // namespace pumice::spirv
