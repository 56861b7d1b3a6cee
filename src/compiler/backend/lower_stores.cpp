// Stores without scatters, where the lanes' offsets allow: whole vectors under a mask, or one for each run of lanes.
// Unlike a load, a store never touches a byte that it was not asked to.
#include <algorithm>

#include "compiler/backend/group_address.hpp"
#include "compiler/ir/values.hpp"
#include "util/bits.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

using Members = std::span<const AccessGroup::Member>;

constexpr size_t kMaxCluster = 4;
constexpr uint32_t kShortestRun = 4;

class StoreLowering {
 public:
  StoreLowering(Lowering& lowering, const AccessGroup& group, const LaneAnalysis& shapes)
      : l_(lowering), group_(group), address_(lowering, group, shapes), bytes_(group.elementBytes()) {}

  void run() {
    if (address_.isUniform()) {
      for (const AccessGroup::Member& member : group_.members) storeUniform(member);
      return;
    }
    const std::optional<RunLayout> layout = address_.layout(address_.longestRun());
    if (layout && layout->run >= kShortestRun && layout->isContiguous(bytes_, l_.lanes)) {
      for (const AccessGroup::Member& member : group_.members) storeRuns(*layout, member);
      return;
    }
    const bool isWhole = layout && layout->run == l_.lanes;
    if (isWhole && !l_.target.costs.storesGapsQuickly && !group_.has(kVolatile) &&
        layout->distanceOver(1, l_.lanes) != 0)
      return storeStrided(*layout);
    forEachCluster([&](Members cluster) {
      if (!isWhole || !storeWhole(*layout, cluster)) forEachChunk(cluster, [&](Members chunk) { scatter(chunk); });
    });
  }

 private:
  /// A cluster is a few members with no gap between them.
  void forEachCluster(FunctionRef<void(Members)> visit) const {
    for (Members rest = group_.members; !rest.empty();) {
      size_t count = 1;
      while (count < std::min(rest.size(), kMaxCluster) && rest[count].at == rest[count - 1].at + bytes_) ++count;
      visit(rest.first(count));
      rest = rest.subspan(count);
    }
  }

  /// A chunk is one element, or two or four words.
  void forEachChunk(Members cluster, FunctionRef<void(Members)> visit) const {
    while (!cluster.empty()) {
      const size_t count = bytes_ == 4 ? std::bit_floor(cluster.size()) : 1;
      visit(cluster.first(count));
      cluster = cluster.subspan(count);
    }
  }

  void emitScatter(Members chunk, Anchor anchor, Value mask, uint32_t stride = 0) {
    std::array<Value, kMaxCluster> values{};
    for (size_t i = 0; i < chunk.size(); ++i) values[i] = l_.vectorOf(valueOf(chunk[i]));
    l_.scatter(address_.pointer(), anchor.offset, mask, std::span(values).first(chunk.size()),
               anchor.access(chunk[0].at, bytes_, stride));
  }

  Value valueOf(const AccessGroup::Member& member) const { return MemoryAccess::of(l_.in, member.inst).value; }
  Value both(Value a, Value b) { return l_.out.alu(Op::And, {a, b}); }
  Value maskFor(const AccessGroup::Member& member) {
    return group_.isChecked() ? both(l_.mask(), address_.inBounds(address_.vectorOffset(member.at))) : l_.mask();
  }

  /// It takes no mask, so it may run only where some lane is active.
  void storeUniform(const AccessGroup::Member& member) {
    const RunLayout layout = *address_.layout(l_.lanes);
    const Value old = valueOf(member);
    Value value = kNoValue;
    if (!l_.shapes.isUniform(old)) {
      value = l_.firstActive(l_.vectorOf(old));
    } else {
      value = bytes_ == 4 && l_.shapes[old].inVector ? l_.vectorOf(old) : l_.scalarOf(old);
    }
    const Anchor anchor = address_.storeAnchor(layout);
    if (group_.isChecked()) l_.out.beginIf(address_.inBounds(address_.scalarOffset(member.at)));
    l_.out.emit(Op::StoreScalar, Type::Void, {address_.pointer(), anchor.offset, value},
                anchor.access(member.at, bytes_).encode());
    if (group_.isChecked()) l_.out.end();
  }

  /// Rewriting a word is exact where no other thread can write it meanwhile, and every lane's address is valid.
  uint8_t vectorFlags() const {
    return group_.has(kShared) || (group_.has(kOwned) && group_.has(kAnyLane)) ? kMayRewrite : 0;
  }

  void storeRuns(const RunLayout& layout, const AccessGroup::Member& member) {
    const Anchor anchor = address_.storeAnchor(layout);
    const Value mask = maskFor(member);
    for (uint32_t first = 0; first < l_.lanes; first += layout.run) {
      const bool isWhole = layout.run == l_.lanes;
      const Value offset = isWhole ? anchor.offset : l_.extract(anchor.offset, l_.word(first));
      l_.out.emit(Op::StoreVector, Type::Void, {address_.pointer(), offset, l_.vectorOf(valueOf(member)), mask},
                  anchor.access(member.at, bytes_, isWhole ? 0 : lowBits(layout.run) << first).encode(), vectorFlags());
    }
  }

  /// Permutes the members into the order that they have in memory.
  bool storeWhole(const RunLayout& layout, Members cluster) {
    const auto isAligned = [](int32_t at) { return at % 4 == 0; };
    if (bytes_ != 4 || !std::all_of(layout.at.begin(), layout.at.end(), isAligned)) return false;
    struct Word {
      int32_t at;
      int32_t source;
    };
    std::vector<Word> words;
    std::array<Value, kMaxCluster> values{};
    for (size_t i = 0; i < cluster.size(); ++i) {
      for (uint32_t lane = 0; lane < l_.lanes; ++lane)
        words.push_back({layout.at[lane] + cluster[i].at, static_cast<int32_t>(i * l_.lanes + lane)});
    }
    std::sort(words.begin(), words.end(), [](Word a, Word b) { return a.at < b.at; });

    struct Piece {
      int32_t at;
      Lowering::LaneSources sources;
    };
    std::vector<Piece> pieces;
    for (const Word word : words) {
      if (pieces.empty() || word.at >= pieces.back().at + static_cast<int32_t>(4 * l_.lanes)) {
        pieces.push_back({word.at});
        pieces.back().sources.fill(Lowering::kAnyWord);
      }
      int32_t& source = pieces.back().sources[(word.at - pieces.back().at) / 4];
      if (source != Lowering::kAnyWord || pieces.size() > l_.target.costs.maxPermutedVectors) return false;
      source = word.source;
    }

    for (size_t i = 0; i < cluster.size(); ++i) values[i] = l_.vectorOf(valueOf(cluster[i]));
    const Anchor anchor = address_.storeAnchor(layout);
    for (const Piece& piece : pieces) {
      l_.out.emit(Op::StoreVector, Type::Void,
                  {address_.pointer(), anchor.offset, l_.assemble(values, piece.sources),
                   permutedMask(layout, piece.at, piece.sources)},
                  anchor.access(piece.at, bytes_).encode(), vectorFlags());
    }
    return true;
  }

  Value permutedMask(const RunLayout& layout, int32_t at, Lowering::LaneSources sources) {
    uint32_t written = 0;
    Pattern offsets{};
    for (uint32_t word = 0; word < l_.lanes; ++word) {
      offsets[word] = 4 * word;
      if (sources[word] == Lowering::kAnyWord) continue;
      written |= 1u << word;
      sources[word] %= static_cast<int32_t>(l_.lanes);
    }
    const Value active = l_.maskToVector(l_.mask());
    const Value mask = both(l_.vectorToMask(l_.assemble({&active, 1}, sources)), l_.laneBits(written));
    if (!group_.isChecked()) return mask;
    const Value lowest = l_.out.alu(Op::Add, {l_.splatOf(address_.scalarOffset(layout.origin)), l_.pattern(offsets)});
    return both(mask, address_.inBounds(l_.out.alu(Op::Add, {lowest, l_.splat(at)})));
  }

  /// Stores each lane's chunks at constant distances from the anchor. That takes no mask, so it is exact only if every
  /// lane is active and has its lowest and highest member in bounds, which is tested at run time.
  void storeStrided(const RunLayout& layout) {
    const Value everyLane = l_.out.constant(Type::Mask, 1);
    const Value whole = both(maskFor(group_.members.front()), maskFor(group_.members.back()));
    const auto forAllChunks = [&](FunctionRef<void(Members)> visit) {
      forEachCluster([&](Members cluster) { forEachChunk(cluster, visit); });
    };
    if (whole != everyLane) {
      l_.out.beginIf(l_.any(l_.out.alu(Op::Not, {whole}), AnyKind::Hint), kCold);
      forAllChunks([&](Members chunk) { scatter(chunk); });
      l_.out.beginElse();
    }
    const Anchor anchor = address_.storeAnchor(layout);
    forAllChunks([&](Members chunk) { emitScatter(chunk, anchor, everyLane, layout.distanceOver(1, l_.lanes)); });
    if (whole != everyLane) l_.out.end();
  }

  void scatter(Members chunk) {
    const Anchor anchor = address_.storeAnchor(*address_.layout(1));
    if (group_.has(kVolatile)) return storeLaneByLane(anchor, chunk[0]);
    const Value whole = both(maskFor(chunk.front()), maskFor(chunk.back()));
    emitScatter(chunk, anchor, whole);
    if (!group_.isChecked() || chunk.size() == 1) return;
    // Neighbours may be unrelated stores, so where only some are in bounds, each goes on its own.
    const Value rest = l_.out.alu(Op::AndNot, {l_.mask(), whole});
    l_.out.beginIf(l_.any(rest, AnyKind::Guard), kCold);
    for (const AccessGroup::Member& member : chunk) emitScatter({&member, 1}, anchor, both(rest, maskFor(member)));
    l_.out.end();
  }

  /// A scatter may write a lane twice. If another thread wrote in between, as one does that takes a lock which this
  /// store has just released, its write would be lost.
  void storeLaneByLane(Anchor anchor, const AccessGroup::Member& member) {
    Builder& out = l_.out;
    l_.needsPromotion = true;
    const Value values = l_.vectorOf(valueOf(member));
    const Variable<U32> left(out, U32(out, out.emit(Op::Ballot, Type::I32, {maskFor(member)})));
    loop(out, [&](Exit exit) {
      const U32 lanes = left.get();
      exit.takeIf(lanes == 0);
      const Value lane = countTrailingZeros(lanes).in(out);
      out.emit(Op::StoreScalar, Type::Void,
               {address_.pointer(), l_.extract(anchor.offset, lane), l_.extract(values, lane)},
               anchor.access(member.at, bytes_).encode());
      left.set(lanes & (lanes - 1));
    });
  }

  Lowering& l_;
  const AccessGroup& group_;
  GroupAddress address_;
  int32_t bytes_;
};

}  // namespace

void lowerStore(Lowering& lowering, const AccessGroup& group, Value store) {
  if (store != group.last) return;
  withBestShape(lowering, group, [&](const LaneAnalysis& shapes) { StoreLowering(lowering, group, shapes).run(); });
}

}  // namespace pumice::backend
