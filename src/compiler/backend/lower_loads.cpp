// Loads without gathers. In order of preference: one broadcast; whole vectors and permutations; a chunk for each
// run of lanes; and a chunk of up to four words for each lane, transposed. group_address.hpp says why
// what is read beyond the elements is harmless.
#include <algorithm>

#include "compiler/backend/group_address.hpp"
#include "util/bits.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

using Members = std::span<const AccessGroup::Member>;

constexpr int32_t kMaxClusterBytes = 16;

class LoadLowering {
 public:
  LoadLowering(Lowering& lowering, const AccessGroup& group, const LaneAnalysis& shapes)
      : l_(lowering), group_(group), address_(lowering, group, shapes), bytes_(group.elementBytes()) {}

  void run(Value load) {
    const auto isThis = [&](const AccessGroup::Member& member) { return member.inst == load; };
    const size_t index = std::find_if(group_.members.begin(), group_.members.end(), isThis) - group_.members.begin();
    if (address_.isUniform()) return loadUniform(group_.members[index]);
    for (uint32_t run = address_.longestRun();; run /= 2) {
      const std::optional<RunLayout> layout = address_.layout(run);
      if (layout && tryLayout(*layout, index)) return;
    }
  }

 private:
  /// Loads `bytes` bytes from `at` above the lowest element.
  Value emit(Op op, Type type, Anchor anchor, int32_t at, uint32_t bytes, uint32_t lanes = 0) {
    return l_.out.emit(op, type, {address_.pointer(), anchor.offset}, anchor.access(at, bytes, lanes).encode(),
                       group_.common.isSafeInAnyLane() ? 0 : kNeedsLane);
  }
  bool isRobust() const { return group_.isChecked() && group_.has(kRobust); }

  void loadUniform(const AccessGroup::Member& member) {
    const RunLayout layout = *address_.layout(l_.lanes);
    const Anchor anchor = address_.loadAnchor(layout);
    const auto load = [&](Type type) {
      const Value loaded = emit(Op::LoadScalar, type, anchor, member.at, bytes_);
      if (!isRobust()) return loaded;
      const Value inBounds = address_.inBounds(address_.scalarOffset(member.at));
      return l_.out.alu(Op::Select,
                        {type == Type::Vec ? l_.splatOf(inBounds) : inBounds, loaded, l_.out.constant(type, 0)});
    };
    // Both forms are loaded, and the one that nothing wants is removed later.
    l_[member.inst].scalar = load(l_.in[member.inst].type);
    if (bytes_ == 4 && !group_.has(kVolatile)) l_[member.inst].vector = load(Type::Vec);
  }

  /// Loads member `index`, and with it the rest of its cluster: the neighbours that fit in 16 bytes of one lane.
  bool tryLayout(const RunLayout& layout, size_t index) {
    const bool isWhole = layout.run == l_.lanes;
    if (isWhole && layout.isContiguous(bytes_, l_.lanes)) {
      const AccessGroup::Member& member = group_.members[index];
      finish(member, emit(Op::LoadVector, Type::Vec, address_.loadAnchor(layout), member.at, bytes_));
      return true;
    }
    const auto isAligned = [&](int32_t at) { return at % bytes_ == 0; };
    if (!std::all_of(layout.at.begin(), layout.at.end(), isAligned)) return false;

    const int32_t clusterBytes =
        layout.stride % 4 == 0 || layout.stride == INT32_MAX ? std::min(layout.stride, kMaxClusterBytes) : 0;
    Members cluster;
    for (size_t first = 0; first <= index; first += cluster.size()) {
      const bool wordsLineUp = std::all_of(layout.at.begin(), layout.at.end(), [](int32_t at) { return at % 4 == 0; });
      cluster = Members(group_.members).subspan(first, wordsLineUp ? clusterSize(first, clusterBytes) : 1);
    }
    if (isWhole) return loadStrided(layout, cluster) || loadWhole(layout, cluster);
    return layout.run > 1 ? loadRuns(layout, cluster) : loadLanes(layout, cluster);
  }

  /// How many members, from `first` on, fit in `bytes` without an element straddling two words.
  size_t clusterSize(size_t first, int32_t bytes) const {
    size_t limit = first + 1;
    for (; limit < group_.members.size(); ++limit) {
      const int32_t at = group_.members[limit].at - group_.members[first].at;
      if (at + bytes_ > bytes || at % 4 + bytes_ > 4) break;
    }
    return limit - first;
  }

  /// Loads each lane's chunk to where `transpose` wants it, as four words from each of a few places.
  bool loadStrided(const RunLayout& layout, Members cluster) {
    const int32_t distance = layout.distanceOver(4, l_.lanes);
    const bool fitsOneVector = layout.span + widthOf(cluster) <= static_cast<int32_t>(4 * l_.lanes);
    if (l_.target.costs.permutesPairs || distance == 0 || fitsOneVector) return false;
    const uint32_t words = layout.distanceOver(1, l_.lanes) == 8 && widthOf(cluster) <= 8 ? 2 : 4;
    const Anchor anchor = address_.loadAnchor(layout);
    std::array<Value, 4> vectors{};
    for (uint32_t i = 0; i < words; ++i)
      vectors[i] = emit(Op::LoadVector, Type::Vec, anchor, cluster[0].at + layout.at[i * 4 / words], 4, distance);
    transpose(cluster, std::span(vectors).first(words));
    return true;
  }

  /// Covers the lanes' elements with as few whole vectors as can be, and permutes them into place.
  bool loadWhole(const RunLayout& layout, Members cluster) {
    const auto vectorBytes = static_cast<int32_t>(4 * l_.lanes);
    const int32_t width = widthOf(cluster);
    std::array<int32_t, kMaxLanes> sorted = layout.at;
    std::sort(sorted.begin(), sorted.begin() + l_.lanes);
    std::array<int32_t, kMaxLanes> starts{};
    size_t count = 0;
    for (uint32_t lane = 0; lane < l_.lanes; ++lane) {
      if (count > 0 && sorted[lane] + width <= starts[count - 1] + vectorBytes) continue;
      if (count == l_.target.costs.maxPermutedVectors) return false;
      starts[count++] = sorted[lane];
    }

    const Anchor anchor = address_.loadAnchor(layout);
    std::array<Value, kMaxLanes> vectors{};
    for (size_t i = 0; i < count; ++i) {
      vectors[i] = emit(Op::LoadVector, Type::Vec, anchor, cluster[0].at + starts[i], 4);
    }
    distribute(cluster, vectors, [&](uint32_t lane) {
      const auto vector = static_cast<int32_t>(
          std::upper_bound(starts.begin(), starts.begin() + count, layout.at[lane]) - starts.begin() - 1);
      return vector * vectorBytes + layout.at[lane] - starts[vector];
    });
    return true;
  }

  /// Loads one chunk for each run, several to a vector, and permutes them into place.
  bool loadRuns(const RunLayout& layout, Members cluster) {
    const uint32_t vectorBytes = 4 * l_.lanes;
    const uint32_t chunkBytes = std::max(std::bit_ceil<uint32_t>(layout.span + widthOf(cluster)), 4 * layout.run);
    if (chunkBytes > std::min(vectorBytes, kMaxClusterBytes * layout.run)) return false;

    const Anchor anchor = address_.loadAnchor(layout);
    const uint32_t lanesPerVector = vectorBytes / chunkBytes * layout.run;
    std::array<Value, kMaxLanes> vectors{};
    for (uint32_t first = 0; first < l_.lanes; first += lanesPerVector) {
      uint32_t lanes = 0;
      for (uint32_t lane = first; lane < first + lanesPerVector; lane += layout.run) lanes |= 1u << lane;
      vectors[first / lanesPerVector] = emit(Op::LoadChunks, Type::Vec, anchor, cluster[0].at, chunkBytes, lanes);
    }
    distribute(cluster, vectors,
               [&](uint32_t lane) { return static_cast<int32_t>(lane / layout.run * chunkBytes) + layout.at[lane]; });
    return true;
  }

  bool loadLanes(const RunLayout& layout, Members cluster) {
    const uint32_t words = std::bit_ceil(divideRoundingUp<uint32_t>(widthOf(cluster), 4));
    const Anchor anchor = address_.loadAnchor(layout);
    std::array<Value, 4> vectors{};
    for (uint32_t i = 0; i < words; ++i) {
      // Vector i takes its share of every four lanes: with two words a lane, 0x3333 and then 0xcccc.
      const uint32_t lanes = (lowBits(4 / words) << i * (4 / words)) * 0x1111 & lowBits(l_.lanes);
      vectors[i] = emit(Op::LoadChunks, Type::Vec, anchor, cluster[0].at, 4 * words, lanes);
    }
    transpose(cluster, std::span(vectors).first(words));
    return true;
  }

  /// Each lane has a chunk of as many words as there are vectors, at its ChunkPosition. So Unzip, which works within
  /// four lanes, transposes them.
  void transpose(Members cluster, std::span<const Value> vectors) {
    const size_t words = vectors.size();
    const auto unzip = [&](Value a, Value b, uint32_t odd) { return l_.out.emit(Op::Unzip, Type::Vec, {a, b}, odd); };
    for (const AccessGroup::Member& member : cluster) {
      const int32_t at = member.at - cluster[0].at;
      const uint32_t word = at / 4;
      Value value = words == 1 ? vectors[0] : unzip(vectors[0], vectors[1], word % 2);
      if (words == 4) value = unzip(value, unzip(vectors[2], vectors[3], word % 2), word / 2);
      finish(member, narrow(value, l_.splat(at % 4 * 8)));
    }
  }

  int32_t widthOf(Members cluster) const { return cluster.back().at - cluster[0].at + bytes_; }

  /// `byteOf(lane)` is where in `vectors` that lane's first member lies.
  void distribute(Members cluster, std::span<const Value> vectors, FunctionRef<int32_t(uint32_t)> byteOf) {
    for (const AccessGroup::Member& member : cluster) {
      Lowering::LaneSources sources{};
      Pattern shifts{};
      for (uint32_t lane = 0; lane < l_.lanes; ++lane) {
        const int32_t at = byteOf(lane) + member.at - cluster[0].at;
        sources[lane] = at / 4;
        shifts[lane] = at % 4 * 8;
      }
      finish(member, narrow(l_.assemble(vectors, sources), l_.pattern(shifts)));
    }
  }

  Value narrow(Value words, Value shifts) {
    return l_.out.alu(Op::And, {l_.out.alu(Op::LShr, {words, shifts}), l_.splat(lowBits(8 * bytes_))});
  }

  void finish(const AccessGroup::Member& member, Value value) {
    // A member that was lowered before keeps its value: it may have been used.
    if (l_[member.inst].vector != kNoValue) return;
    if (isRobust())
      value = l_.out.alu(Op::Select, {address_.inBounds(address_.vectorOffset(member.at)), value, l_.splat(0)});
    l_[member.inst].vector = value;
  }

  Lowering& l_;
  const AccessGroup& group_;
  GroupAddress address_;
  int32_t bytes_;
};

}  // namespace

void lowerLoad(Lowering& lowering, const AccessGroup& group, Value load) {
  if (lowering[load].vector != kNoValue) return;
  if (!hasBetterGuess(lowering, group)) return LoadLowering(lowering, group, lowering.shapes).run(load);

  std::vector<Value> results(group.members.size());
  for (Value& var : results) var = lowering.out.declare(Type::Vec);
  withBestShape(lowering, group, [&](const LaneAnalysis& shapes) {
    for (size_t i = 0; i < results.size(); ++i) {
      Lowering::Forms& forms = lowering[group.members[i].inst];
      if (forms.vector == kNoValue) LoadLowering(lowering, group, shapes).run(group.members[i].inst);
      lowering.out.set(results[i], forms.vector != kNoValue ? forms.vector : lowering.splatOf(forms.scalar));
    }
    for (const AccessGroup::Member& member : group.members) lowering[member.inst] = {};
  });
  for (size_t i = 0; i < results.size(); ++i) lowering[group.members[i].inst].vector = lowering.out.get(results[i]);
}

}  // namespace pumice::backend
