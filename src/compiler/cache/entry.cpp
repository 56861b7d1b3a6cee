#include "compiler/cache/entry.hpp"

#include "compiler/cache/key.hpp"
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

}  // namespace

Entry compileEntry(const spirv::Module& module, const spirv::Options& options, const Settings& settings,
                   passes::Observer* observer) {
  const TraceSpan span("translate shader");
  Entry entry{.summary = {.key = keyOf(module, options, settings),
                          .build = buildId(),
                          .module = module.hash(),
                          .stage = options.stage,
                          .entryPoint = std::string(options.entryPoint)},
              .robustBuffers = options.robustBuffers,
              .specialization = {options.specialization.begin(), options.specialization.end()}};
  PassRecorder recorder(entry, observer);
  entry.shader = spirv::compile(module, options, settings, &recorder);
  recorder.lap();
  entry.summary.instructions = entry.shader.function.size();
  return entry;
}

}  // namespace pumice::cache
