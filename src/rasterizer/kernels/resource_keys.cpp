#include "rasterizer/kernels/resource_keys.hpp"

#include <algorithm>

#include "rasterizer/sampling/image_access.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

/// How many elements of an array are read to guess the key of all.
constexpr uint32_t kVoters = 8;
/// The first combination, but as guesses.
constexpr auto kOverflowKey = static_cast<ResourceKey>(ResourceKeys::kMaxCombinations);

/// Boyer and Moore's majority vote, in which null descriptors abstain.
uint32_t commonestWord(const std::byte* first, size_t stride, uint32_t count) {
  uint32_t leader = 0;
  uint32_t lead = 0;
  for (uint32_t element = 0; element < count; ++element) {
    const auto word = read<uint32_t>(first + element * stride);
    if (word == 0) continue;
    if (lead == 0) leader = word;
    lead = word == leader ? lead + 1 : lead - 1;
  }
  return leader;
}

}  // namespace

ResourceKeys::ResourceKeys(const ir::Function& function, std::span<const DescriptorLocation> locations)
    : locations_(locations) {
  for (ir::Value value = 0; value < function.size(); ++value) {
    if (function[value].op != ir::Op::ImageRead && function[value].op != ir::Op::ImageWrite) continue;
    const auto op = spirv::ImageOp::decode(function[value].imm);
    const auto element = [&](spirv::ImageOperand operand) {
      const ir::Inst& index = function[function.arg(value, operand)];
      return index.op == ir::Op::Const ? std::optional(static_cast<uint32_t>(index.imm)) : std::nullopt;
    };
    if (usesImageKey(op)) addSource({op.image, false, element(spirv::kImageElement)});
    if (usesSampler(op)) addSource({op.sampler, true, element(spirv::kSamplerElement)});
  }
}

ResourceKeys::Subject ResourceKeys::canonical(Subject subject) const {
  if (locations_[subject.descriptor].binding.count == 1) subject.element = 0;
  return subject;
}

void ResourceKeys::addSource(Subject subject) {
  subject = canonical(subject);
  if (sources_.size() < kMaxSources && std::find(sources_.begin(), sources_.end(), subject) == sources_.end()) {
    sources_.push_back(subject);
  }
}

uint32_t ResourceKeys::read(const Bindings& bindings, const Subject& source) const {
  const auto& [setIndex, binding] = locations_[source.descriptor];
  const BoundSet& set = bindings.sets[setIndex];
  const uint32_t count = binding.countIn(set);
  const std::byte* first = set.descriptors + binding.offset + (source.isSampler ? binding.samplerOffset : 0);
  if (!source.element) return commonestWord(first, binding.stride, std::min(count, kVoters));
  return pumice::read<uint32_t>(first + size_t{std::min(*source.element, count - 1)} * binding.stride);
}

std::optional<ResourceKey> ResourceKeys::find(const Words& words, uint32_t digest) const {
  const uint32_t count = combinationCount_.load(std::memory_order_acquire);
  for (uint32_t index = 0; index < count; ++index) {
    if (digests_[index] == digest &&
        std::equal(words.begin(), words.begin() + sources_.size(), combinations_[index]->begin())) {
      return static_cast<ResourceKey>(index);
    }
  }
  return count == kMaxCombinations ? std::optional(kOverflowKey) : std::nullopt;
}

ResourceKey ResourceKeys::keyFor(const Bindings& bindings) {
  if (sources_.empty()) return ResourceKey::Generic;
  Words words{};
  uint32_t digest = 0;
  for (size_t index = 0; index < sources_.size(); ++index) {
    words[index] = read(bindings, sources_[index]);
    digest = digest * 31 + words[index];
  }
  if (const auto key = find(words, digest)) return *key;

  const std::lock_guard lock(adding_);
  if (const auto key = find(words, digest)) return *key;
  const uint32_t index = combinationCount_.load(std::memory_order_relaxed);
  digests_[index] = digest;
  combinations_[index] = std::make_unique<const Words>(words);
  combinationCount_.store(index + 1, std::memory_order_release);
  return static_cast<ResourceKey>(index);
}

std::optional<ResourceKeys::Known> ResourceKeys::lookUp(ResourceKey key, Subject subject) const {
  if (key == ResourceKey::Generic) return std::nullopt;
  auto source = std::find(sources_.begin(), sources_.end(), canonical(subject));
  if (source == sources_.end()) {
    // The index may have become a constant only inside the kernel.
    subject.element.reset();
    source = std::find(sources_.begin(), sources_.end(), subject);
  }
  if (source == sources_.end()) return std::nullopt;
  const Words& words = *combinations_[key == kOverflowKey ? 0 : static_cast<uint32_t>(key)];
  return Known{words[source - sources_.begin()], key == kOverflowKey || !source->element};
}

}  // namespace pumice::rast
