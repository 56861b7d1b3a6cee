#include "compiler/backend/watched_kernel.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <mutex>

#include "compiler/backend/linear.hpp"
#include "compiler/ir/builder.hpp"
#include "util/activity.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// A span ends where the source line changes, once it has so many instructions. That bounds what the stores cost.
constexpr size_t kLeastSpan = 12;
/// Straight code that is shorter is not worth a store, and counts towards whichever span came before.
constexpr uint32_t kLeastBranch = 4;

class Maps {
 public:
  /// Never destroyed, as the profile is printed while the process exits.
  static Maps& instance() {
    static auto* maps = new Maps;
    return *maps;
  }

  uint32_t reserve(size_t spans) { return nextNumber_.fetch_add(static_cast<uint32_t>(spans)); }
  void add(const std::shared_ptr<const KernelMap>& map) {
    const std::lock_guard lock(mutex_);
    byFirstNumber_[map->firstNumber] = map;
  }
  void remove(const KernelMap& map) {
    const std::lock_guard lock(mutex_);
    byFirstNumber_.erase(map.firstNumber);
  }
  std::shared_ptr<const KernelMap> find(uint32_t span) {
    const std::lock_guard lock(mutex_);
    const auto after = byFirstNumber_.upper_bound(span);
    if (after == byFirstNumber_.begin()) return nullptr;
    const auto& [first, map] = *std::prev(after);
    return span - first < map->spans.size() ? map : nullptr;
  }

 private:
  std::atomic<uint32_t> nextNumber_ = 1;
  std::mutex mutex_;
  std::map<uint32_t, std::shared_ptr<const KernelMap>> byFirstNumber_;
};

bool doesWork(Op op) { return !isFree(op) && !has(op, kControl); }
/// Whether the next instruction may be reached from elsewhere. After a Barrier, another fiber has had its turn.
bool endsStraightCode(Op op) { return has(op, kControl) || op == Op::Barrier; }

/// For how long it keeps its unit busy, in quarters of a cycle, roughly.
uint32_t costOf(const Inst& inst) {
  switch (inst.op) {
    case Op::Call:
    case Op::CompareSwap:
    case Op::FetchAdd: return 100;
    case Op::FDiv:
    case Op::FSqrt:
    case Op::Scatter: return 32;
    case Op::LoadChunks: return 16;
    case Op::LoadVector:
    case Op::StoreVector: return 4;
    default: return inst.type == Type::Vec ? 2 : 1;
  }
}

/// Fills in the loops and spans of a map.
class SpanPlanner {
 public:
  SpanPlanner(const Function& function, bool marksLines, KernelMap& map)
      : function_(function), marksLines_(marksLines), map_(map) {}

  /// Gives the instruction at which each span after the first begins.
  std::vector<Value> run() {
    map_.spans.emplace_back();
    for (Value value = 0; value < function_.size(); ++value) {
      const Inst& inst = function_[value];
      // The Gets of a merge stay beside their control instruction.
      const bool opensLoop = loopIsNew_ && inst.op != Op::Get;
      const bool mayStore = doesWork(inst.op) && (value == 0 || function_[value - 1].op != Op::Set);
      if (opensLoop || (mayStore && wantsSpanAt(value))) beginSpan(value);
      if (marksLines_ && doesWork(inst.op))
        map_.spans.back().instructions.push_back({function_.sources.at(value), costOf(inst)});
      isFirstOfBranch_ &= !doesWork(inst.op);
      if (endsStraightCode(inst.op)) control(value);
    }
    return std::move(starts_);
  }

 private:
  bool wantsSpanAt(Value value) const {
    if (loopMayDiffer_) return true;
    if (!marksLines_) return false;
    if (isFirstOfBranch_) return straightCodeFrom(value) >= kLeastBranch;
    const std::vector<KernelMap::Instruction>& span = map_.spans.back().instructions;
    return span.size() >= kLeastSpan && span.back().location != function_.sources.at(value);
  }

  uint32_t straightCodeFrom(Value value) const {
    uint32_t length = 0;
    for (; value < function_.size() && length < kLeastBranch && !endsStraightCode(function_[value].op); ++value)
      length += doesWork(function_[value].op) ? 1 : 0;
    return length;
  }

  void beginSpan(Value value) {
    starts_.push_back(value);
    map_.spans.push_back({.loop = loop_});
    loopIsNew_ = loopMayDiffer_ = false;
  }

  void control(Value value) {
    const Inst& inst = function_[value];
    const auto mayNotEnd = [](const Inst& opener) { return opener.op == Op::Loop && (opener.flags & kBounded) == 0; };
    isFirstOfBranch_ = true;
    if (mayNotEnd(inst)) {
      map_.loops.push_back({function_.sources.at(value), loop_});
      loop_ = static_cast<uint32_t>(map_.loops.size() - 1);
      loopIsNew_ = true;
    } else if (inst.op == Op::End && mayNotEnd(function_[inst.imm])) {
      loop_ = map_.loops[loop_].outer;
      loopMayDiffer_ = true;
    } else if (inst.op == Op::Barrier) {
      loopMayDiffer_ |= loop_ != KernelMap::kNoLoop;
    }
  }

  const Function& function_;
  bool marksLines_;
  KernelMap& map_;
  std::vector<Value> starts_;
  uint32_t loop_ = KernelMap::kNoLoop;
  bool loopIsNew_ = false;      ///< Even a loop that does nothing needs a span.
  bool loopMayDiffer_ = false;  ///< From that of the span whose number was last stored.
  bool isFirstOfBranch_ = true;
};

Function addStores(const Function& function, std::span<const Value> starts, uint32_t firstNumber) {
  Builder out;
  out.reserve(function.size() + 2 * starts.size());
  for (const Pattern& pattern : function.patterns) out.addPattern(pattern);
  Copier copier(function, out);
  const Value run = out.emit(Op::Work, Type::I64);
  const Value zero = out.constant(Type::I32, 0);
  const Value work = out.emit(Op::LoadScalar, Type::I64, {run, zero},
                              LinearAccess{8, 0, offsetof(Activity::KernelRun, work)}.encode());
  uint32_t number = firstNumber;
  for (Value value = 0; value < function.size(); ++value) {
    if (!starts.empty() && starts.front() == value) {
      starts = starts.subspan(1);
      out.emit(Op::StoreScalar, Type::Void, {run, zero, out.constant(Type::I32, ++number)},
               LinearAccess{4, 0, offsetof(Activity::KernelRun, span)}.encode());
    }
    copier[value] = function[value].op == Op::Work ? work : copier.copy(value);
  }
  return out.finish();
}

class WatchedKernel final : public Kernel {
 public:
  WatchedKernel(std::unique_ptr<Kernel> kernel, std::shared_ptr<const KernelMap> map, bool keepsMap)
      : kernel_(std::move(kernel)),
        map_(std::move(map)),
        firstNumber_(map_->firstNumber),
        hasStores_(map_->spans.size() > 1),
        keepsMap_(keepsMap) {
    Maps::instance().add(map_);
  }
  ~WatchedKernel() override {
    if (!keepsMap_) Maps::instance().remove(*map_);
  }
  WatchedKernel(const WatchedKernel&) = delete;
  WatchedKernel& operator=(const WatchedKernel&) = delete;

  uint32_t tableBytes() const override { return kernel_->tableBytes(); }
  void prepare(const void* constants, void* table) const override { kernel_->prepare(constants, table); }

  void run(const void* context, void* work) const override {
    Activity& activity = Activity::ofThread();
    const Depth outer{activity.depth};
    Activity::KernelRun unseen;
    Activity::KernelRun& own = outer.depth < Activity::kMaxDepth ? activity.runs[outer.depth] : unseen;
    own.work = work;
    own.span.store(firstNumber_, std::memory_order_relaxed);
    own.number.store(own.number.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    activity.depth.store(std::min(outer.depth + 1, Activity::kMaxDepth), std::memory_order_relaxed);
    kernel_->run(context, hasStores_ ? &own : work);
  }

 private:
  /// Puts it back, even if the kernel throws.
  struct Depth {
    std::atomic<uint32_t>& current;
    uint32_t depth = current.load(std::memory_order_relaxed);

    ~Depth() { current.store(depth, std::memory_order_relaxed); }
  };

  std::unique_ptr<Kernel> kernel_;
  std::shared_ptr<const KernelMap> map_;
  uint32_t firstNumber_;
  bool hasStores_;
  bool keepsMap_;
};

}  // namespace

std::shared_ptr<const KernelMap> findKernelMap(uint32_t span) { return Maps::instance().find(span); }

KernelWatcher::KernelWatcher(Function& linear, const Settings& settings, const KernelOptions& options)
    : map_(std::make_shared<KernelMap>(KernelMap{options.name, options.shader, options.cancel, linear.sources.table})),
      keepsMap_(settings.debug(Debug::Profile)) {
  const bool marksLines = settings.debug(Debug::Profile) && !linear.sources.runs.empty();
  const bool marksLoops = settings.timeout != 0 && options.shader != Hash128();
  std::vector<Value> starts;
  if (marksLines || marksLoops) starts = SpanPlanner(linear, marksLines, *map_).run();
  map_->spans.resize(starts.size() + 1);
  map_->firstNumber = Maps::instance().reserve(map_->spans.size());
  if (!starts.empty()) linear = addStores(linear, starts, map_->firstNumber);
}

std::unique_ptr<Kernel> KernelWatcher::wrap(std::unique_ptr<Kernel> kernel) const {
  return std::make_unique<WatchedKernel>(std::move(kernel), map_, keepsMap_);
}

}  // namespace pumice::backend
