#include "compiler/cache/entry.hpp"

#include <algorithm>
#include <bit>

#include "compiler/cache/constants.hpp"
#include "compiler/cache/key.hpp"
#include "util/clock.hpp"
#include "util/trace.hpp"

namespace pumice::cache {
namespace {

/// The time that the next observer takes is not charged to any pass.
class PassRecorder : public passes::Observer {
 public:
  PassRecorder(Entry& entry, passes::Observer* next) : entry_(entry), next_(next) {}

  void afterPass(std::string_view name, const ir::Function& function) override {
    entry_.passes.push_back({std::string(name), function.size(), lap()});
    if (next_ == nullptr) return;
    next_->afterPass(name, function);
    start_ = monotonicNanoseconds();
  }

  uint64_t lap() {
    const uint64_t elapsed = monotonicNanoseconds() - start_;
    start_ += elapsed;
    entry_.summary.compileNanoseconds += elapsed;
    return elapsed;
  }

 private:
  Entry& entry_;
  passes::Observer* next_;
  uint64_t start_ = monotonicNanoseconds();
};

/// A value for a constant that the module lacks has no type, and is shown as an unsigned integer.
std::vector<ConstantRecord> recordConstants(const spirv::Module& module,
                                            std::span<const spirv::Specialization> values) {
  if (values.empty()) return {};
  const std::vector<spirv::SpecConstantReport> declared = spirv::specConstants(module);
  std::vector<ConstantRecord> records;
  for (const spirv::Specialization& value : values) {
    const auto found =
        std::partition_point(declared.begin(), declared.end(), [&](const auto& c) { return c.id < value.id; });
    const bool known = found != declared.end() && found->id == value.id;
    records.push_back(
        {value.id, known ? found->name : "", known ? printConstant(*found, value.bits) : std::to_string(value.bits)});
  }
  return records;
}

}  // namespace

std::optional<spirv::Stage> Summary::stage() const {
  return stageBit < 32 ? spirv::findStage(&spirv::StageInfo::vulkanBit, 1U << stageBit) : std::nullopt;
}

Entry compileEntry(const spirv::Module& module, const spirv::Options& options, const Settings& settings,
                   passes::Observer* observer) {
  const TraceSpan span("translate shader");
  Entry entry{.summary = {.key = keyOf(module, options, settings),
                          .build = buildId(),
                          .module = module.hash(),
                          .stageBit = static_cast<uint8_t>(std::countr_zero(infoOf(options.stage).vulkanBit)),
                          .entryPoint = std::string(options.entryPoint),
                          .sourceName = spirv::sourceName(module)},
              .robustBuffers = options.robustBuffers,
              .constants = recordConstants(module, options.specialization)};
  PassRecorder recorder(entry, observer);
  entry.shader = spirv::compile(module, options, settings, &recorder);
  recorder.lap();
  entry.shader.key = entry.summary.key;
  entry.summary.instructions = entry.shader.function.size();
  return entry;
}

}  // namespace pumice::cache
