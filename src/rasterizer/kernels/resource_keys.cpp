#include "rasterizer/kernels/resource_keys.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/memory_access.hpp"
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

/// The value, if a few integer operations give it from push constants. That is how Direct3D 12's descriptor tables, and
/// many bindless renderers, index their arrays. Whether there is a result does not depend on `bindings`.
std::optional<uint64_t> evaluateForDraw(const ir::Function& function, ir::Value value, const Bindings& bindings,
                                        uint32_t depth = 4) {
  const ir::Inst& inst = function[value];
  if (inst.op == ir::Op::Const) return inst.imm;
  if (inst.op == ir::Op::Load) {
    const auto load = ir::MemoryAccess::of(function, value);
    const ir::Inst& offset = function[load.offset];
    if (function[load.pointer].op != ir::Op::PushConstants || offset.op != ir::Op::Const ||
        offset.imm + load.access.bytes > bindings.pushConstants.size())
      return std::nullopt;
    uint64_t loaded = 0;
    std::memcpy(&loaded, &bindings.pushConstants[offset.imm], load.access.bytes);
    return loaded;
  }
  if (!has(inst.op, ir::kAlu) || has(inst.op, ir::kFloat) || depth == 0) return std::nullopt;
  const std::span<const ir::Value> args = function.args(value);
  std::array<uint64_t, 3> operands{};
  for (size_t i = 0; i < args.size(); ++i) {
    const std::optional<uint64_t> operand = evaluateForDraw(function, args[i], bindings, depth - 1);
    if (!operand) return std::nullopt;
    operands[i] = *operand;
  }
  const ir::Type type = function[args[inst.op == ir::Op::Select ? 1 : 0]].type;
  return ir::evaluate(inst.op, type, operands[0], operands[1], operands[2], inst.imm);
}

}  // namespace

ResourceKeys::ResourceKeys(const ir::Function& function, std::span<const DescriptorLocation> locations)
    : function_(function), locations_(locations) {
  for (ir::Value value = 0; value < function.size(); ++value) {
    if (function[value].op != ir::Op::ImageRead && function[value].op != ir::Op::ImageWrite) continue;
    const auto op = spirv::ImageOp::decode(function[value].imm);
    if (usesImageKey(op)) add(sourceOf(value, false));
    if (usesSampler(op)) add(sourceOf(value, true));
  }
}

ResourceKeys::Source ResourceKeys::sourceOf(ir::Value operation, bool isSampler) const {
  static constexpr Bindings kAnyBindings{};
  const auto op = spirv::ImageOp::decode(function_[operation].imm);
  const uint32_t descriptor = isSampler ? op.sampler : op.image;
  const ir::Value element = function_.arg(operation, isSampler ? spirv::kSamplerElement : spirv::kImageElement);
  const bool isChosen = locations_[descriptor].binding.count > 1 && evaluateForDraw(function_, element, kAnyBindings);
  return {descriptor, isSampler, isChosen ? element : ir::kNoValue};
}

void ResourceKeys::add(const Source& source) {
  if (sources_.size() < kMaxSources && std::ranges::count(sources_, source) == 0) sources_.push_back(source);
}

uint32_t ResourceKeys::read(const Bindings& bindings, const Source& source) const {
  const auto& [setIndex, binding] = locations_[source.descriptor];
  const BoundSet& set = bindings.sets[setIndex];
  const uint32_t count = binding.countIn(set);
  const std::byte* first = set.descriptors + binding.offset + (source.isSampler ? binding.samplerOffset : 0);
  if (source.element == ir::kNoValue) return commonestWord(first, binding.stride, std::min(count, kVoters));
  const uint64_t element = evaluateForDraw(function_, source.element, bindings).value_or(0);
  return pumice::read<uint32_t>(first + std::min<size_t>(element, count - 1) * binding.stride);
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

std::optional<ResourceKeys::Known> ResourceKeys::lookUp(ResourceKey key, const ir::Inst& operation,
                                                        bool isSampler) const {
  if (key == ResourceKey::Generic) return std::nullopt;
  const auto value = static_cast<ir::Value>(&operation - function_.insts.data());
  assert(value < function_.size());
  const auto source = std::ranges::find(sources_, sourceOf(value, isSampler));
  if (source == sources_.end()) return std::nullopt;
  // The kernel tests a key that push constants chose, so that safety does not rest on two evaluations agreeing.
  const bool isCertain = source->element == ir::kNoValue ? locations_[source->descriptor].binding.count == 1
                                                         : function_[source->element].op == ir::Op::Const;
  const Words& words = *combinations_[key == kOverflowKey ? 0 : static_cast<uint32_t>(key)];
  return Known{words[source - sources_.begin()], key == kOverflowKey || !isCertain};
}

}  // namespace pumice::rast
