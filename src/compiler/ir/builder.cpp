#include "compiler/ir/builder.hpp"

#include <algorithm>
#include <cassert>

#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/simplify.hpp"
#include "util/error.hpp"

namespace pumice::ir {
namespace {

constexpr size_t kFirstTableSize = 512;

bool isNumbered(Op op, uint64_t imm) {
  return has(op, kPure) || (op == Op::Load && !Access::decode(imm).has(kVolatile));
}

/// Whether a write can change what the instruction gives.
bool readsWritable(Op op, uint64_t imm) { return op == Op::Load && !Access::decode(imm).has(kReadOnly | kInvariant); }

/// Whether memory may differ from here on. A loop's body also runs after whatever it writes further down.
bool mayChangeMemory(Op op) { return op == Op::Loop || (has(op, kEffect) && op != Op::Prefetch); }

uint32_t hashOf(Op op, Type type, std::span<const Value> args, uint64_t imm) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = (imm ^ imm >> 29) * kMultiplier + (static_cast<uint64_t>(op) << 8 | static_cast<uint64_t>(type));
  for (const Value arg : args) hash = (std::rotl(hash, 23) ^ arg) * kMultiplier;
  return static_cast<uint32_t>(hash * kMultiplier >> 32);
}

}  // namespace

Builder::Builder(uint32_t lanes) : lanes_(lanes) { enterScope(); }

void Builder::reserve(size_t instructions) {
  function_.insts.reserve(instructions);
  function_.operands.reserve(2 * instructions);
  facts_.reserve(instructions);
  if (2 * instructions > numbered_.size()) rehash(std::bit_ceil(2 * instructions));
}

Value Builder::emit(Op op, Type type, std::span<const Value> args, uint64_t imm, uint8_t flags) {
  assert(!has(op, kControl) && args.size() <= UINT8_MAX);
  assert(info(op).operands == kAny || static_cast<size_t>(info(op).operands) == args.size());
  if (has(op, kUnscoped)) return intern(op, type, args, imm, flags);
  if (!reachable_) return undef(type);
  assert(std::ranges::all_of(args, [&](Value arg) { return arg < function_.size(); }));
  if (!isNumbered(op, imm)) return append(op, type, args, imm, flags);

  // The operands may lie in this function, which simplifying can grow.
  std::array<Value, 3> ordered{};
  if (args.size() <= ordered.size()) {
    for (size_t i = 0; i < args.size(); ++i) ordered[i] = args[i];
    args = std::span(ordered).first(args.size());
    if (has(op, kCommutative)) {
      const auto rank = [&](Value arg) { return function_[arg].op == Op::Const ? kNoValue : arg; };
      if (rank(ordered[0]) > rank(ordered[1])) std::swap(ordered[0], ordered[1]);
    }
    const Value simpler =
        op == Op::Load ? kNoValue : simplify(*this, {.op = op, .type = type, .flags = flags, .imm = imm}, args);
    if (simpler != kNoValue) return simpler;
  }
  return intern(op, type, args, imm, flags);
}

Value Builder::alu(Op op, std::span<const Value> args, uint64_t imm, uint8_t flags) {
  return emit(op, resultType(op, typeOf(args[typedOperand(op)])), args, imm, flags);
}

Value Builder::constant(Type type, uint64_t bits) { return intern(Op::Const, type, {}, bits & allOnes(type), 0); }

uint32_t Builder::addPattern(const Pattern& pattern) {
  std::vector<Pattern>& patterns = function_.patterns;
  const auto index = static_cast<uint32_t>(std::find(patterns.begin(), patterns.end(), pattern) - patterns.begin());
  if (index == patterns.size()) patterns.push_back(pattern);
  return index;
}

void Builder::followSources(const Function& from) {
  followed_ = {};
  if (from.sources.runs.empty()) return;
  followed_ = {.map = &from.sources, .extent = {.count = 0}};
  function_.sources.runs.reserve(from.sources.runs.size());
  std::shared_ptr<const SourceTable>& table = function_.sources.table;
  if (table && table != from.sources.table) {
    auto both = std::make_shared<SourceTable>(*table);
    followed_.firstId = both->append(*from.sources.table);
    table = std::move(both);
  } else {
    table = from.sources.table;
  }
}

void Builder::relocate(Value old) {
  followed_.extent = followed_.map->extentAt(old);
  const LocationId location = followed_.extent.location;
  setLocation(location != kNoLocation ? followed_.firstId + location : kNoLocation);
}

Value Builder::append(Op op, Type type, std::span<const Value> args, uint64_t imm, uint8_t flags) {
  const Value value = function_.size();
  if (value == kMaxInstructions) fail("the shader is too large: over ", kMaxInstructions, " instructions once inlined");
  const Inst inst{op, type, flags, static_cast<uint8_t>(args.size()), static_cast<uint32_t>(function_.operands.size()),
                  imm};
  const bool isWord = type == Type::I32 || type == Type::Vec;
  facts_.push_back({has(op, kUnscoped) || op == Op::Array ? 0 : openScopes_.back(),
                    isWord ? findUpperBound(*this, inst, args) : UINT32_MAX});
  if (mayChangeMemory(op)) lastMemoryChange_ = value;
  function_.insts.push_back(inst);
  for (const Value arg : args) function_.operands.push_back(arg);
  return value;
}

Value Builder::intern(Op op, Type type, std::span<const Value> args, uint64_t imm, uint8_t flags) {
  if (2 * numberedCount_ >= numbered_.size()) rehash(std::max(kFirstTableSize, 4 * numbered_.size()));
  const uint32_t hash = hashOf(op, type, args, imm);
  const size_t mask = numbered_.size() - 1;
  for (size_t index = hash & mask;; index = (index + 1) & mask) {
    Bucket& bucket = numbered_[index];
    if (bucket.value == kNoValue) {
      ++numberedCount_;
    } else {
      if (bucket.hash != hash) continue;
      const Inst& other = function_[bucket.value];
      if (other.op != op || other.type != type || other.imm != imm || other.flags != flags) continue;
      const std::span<const Value> otherArgs = function_.args(bucket.value);
      if (!std::equal(args.begin(), args.end(), otherArgs.begin(), otherArgs.end())) continue;
      // Reusing a load is exact if it is not volatile, and either no write, fence, barrier or loop has come between, or
      // its memory is one that no shader writes. Any two pointers may alias, so any write counts.
      const bool isStale = readsWritable(op, imm) && bucket.value < lastMemoryChange_;
      if (inScope(bucket.value) && !isStale) return bucket.value;
    }
    bucket = {hash, append(op, type, args, imm, flags)};
    return bucket.value;
  }
}

void Builder::rehash(size_t buckets) {
  std::vector<Bucket> old(buckets);
  old.swap(numbered_);
  for (const Bucket& bucket : old) {
    if (bucket.value == kNoValue) continue;
    size_t index = bucket.hash & (buckets - 1);
    while (numbered_[index].value != kNoValue) index = (index + 1) & (buckets - 1);
    numbered_[index] = bucket;
  }
}

void Builder::enterScope() {
  openScopes_.push_back(static_cast<uint32_t>(scopeIsOpen_.size()));
  scopeIsOpen_.push_back(1);
}

void Builder::closeScopes(uint32_t first) {
  for (; openScopes_.size() > first; openScopes_.pop_back()) scopeIsOpen_[openScopes_.back()] = 0;
}

Value Builder::open(Op op, std::span<const Value> args, uint8_t flags) {
  if (constructs_.size() == kMaxNesting) fail("control flow nests over ", kMaxNesting, " deep once inlined");
  // Until the construct ends, its immediate is its depth, by which a Break finds it.
  const Value opener = reachable_ ? append(op, Type::Void, args, constructs_.size(), flags) : kNoValue;
  constructs_.push_back({opener, opener, static_cast<uint32_t>(openScopes_.size()), 0});
  enterScope();
  return opener;
}

Value Builder::beginBlock() { return open(Op::Block, {}, 0); }

void Builder::beginLoop(uint8_t flags) { open(Op::Loop, {}, flags); }

void Builder::beginIf(Value condition, uint8_t flags) { open(Op::If, {&condition, 1}, flags); }

void Builder::beginElse() {
  assert(!constructs_.empty());
  Construct& construct = constructs_.back();
  if (construct.opener == kNoValue) return;
  assert(function_[construct.lastMarker].op == Op::If);
  if (reachable_) ++construct.entries;
  closeScopes(construct.firstScope);
  construct.lastMarker = append(Op::Else, Type::Void, {}, 0, 0);
  function_.insts[construct.opener].imm = construct.lastMarker;
  enterScope();
  reachable_ = true;
}

// A Block that is left only at its end needs no brackets, and its values stay in scope.
bool Builder::dissolve(Construct& block) {
  const Inst nothing{.op = Op::Undef};
  if (!reachable_) {
    Value last = function_.size() - 1;
    while (has(function_[last].op, kUnscoped)) --last;
    if (function_[last].op == Op::Break && function_[last].imm == block.opener) {
      function_.insts[last] = nothing;
      --block.entries;
      reachable_ = true;
    }
  }
  if (block.entries != 0) return false;
  function_.insts[block.opener] = nothing;
  return true;
}

void Builder::end() {
  assert(!constructs_.empty());
  Construct construct = constructs_.back();
  constructs_.pop_back();
  if (construct.opener == kNoValue) return closeScopes(construct.firstScope);
  const Op op = function_[construct.opener].op;
  if (op == Op::Block && dissolve(construct)) return;

  closeScopes(construct.firstScope);
  const Value end = append(Op::End, Type::Void, {}, construct.opener, 0);
  function_.insts[construct.lastMarker].imm = end;
  const bool lacksElse = op == Op::If && construct.lastMarker == construct.opener;
  reachable_ = op != Op::Loop && (reachable_ || lacksElse || construct.entries != 0);
}

void Builder::breakTo(Value block) {
  if (!reachable_) return;
  assert(function_[block].imm < constructs_.size() && constructs_[function_[block].imm].opener == block);
  ++constructs_[function_[block].imm].entries;
  append(Op::Break, Type::Void, {}, block, 0);
  reachable_ = false;
}

void Builder::breakIf(Value condition, Value block) {
  if (const std::optional<uint64_t> known = constantOf(condition)) {
    if (*known != 0) breakTo(block);
    return;
  }
  beginIf(condition);
  breakTo(block);
  end();
}

void Builder::inlineFunction(const Function& body, Expander expand) {
  const Followed outer = followed_;
  const LocationId outerLocation = function_.sources.at(function_.size());
  Copier copier(body, *this);
  for (Value value = 0; value < body.size(); ++value) {
    const Inst& inst = body[value];
    const std::span<const Value> args = copier.args(value);
    if (has(inst.op, kControl)) {
      copier.copy(value, args);
      continue;
    }
    locate(value);
    const Value expanded = expand(inst, args);
    copier[value] = expanded != kNoValue ? expanded : emit(inst.op, inst.type, args, inst.imm, inst.flags & ~kContract);
  }
  followed_ = outer;
  setLocation(outerLocation);
}

std::span<const Value> Copier::args(Value old) {
  const std::span<const Value> oldArgs = from_.args(old);
  for (size_t i = 0; i < oldArgs.size(); ++i) args_[i] = map_[oldArgs[i]];
  return std::span(args_).first(oldArgs.size());
}

Value Copier::copy(Value old, std::span<const Value> args) {
  const Inst& inst = from_[old];
  to_.locate(old);
  switch (inst.op) {
    case Op::Block: map_[old] = to_.beginBlock(); break;
    case Op::Loop: to_.beginLoop(inst.flags); break;
    case Op::If: to_.beginIf(args[0], inst.flags); break;
    case Op::Else: to_.beginElse(); break;
    case Op::End: to_.end(); break;
    case Op::Break: to_.breakTo(map_[inst.imm]); break;
    default: map_[old] = to_.emit(inst.op, inst.type, args, inst.imm, inst.flags);
  }
  return map_[old];
}

}  // namespace pumice::ir
