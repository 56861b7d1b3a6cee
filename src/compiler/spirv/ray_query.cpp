#include "compiler/spirv/ray_query.hpp"

#include <spirv/unified1/spirv.hpp>

#include <vector>

namespace pumice::spirv {
namespace {

using ir::Bool;
using ir::F32;
using ir::U32;

constexpr uint32_t kLow24 = 0xffffff;

/// Words that lie `stride` bytes apart, or zeros where the address is null.
template <typename T, size_t kCount>
std::array<T, kCount> loadWords(ir::Builder& b, const std::array<U32, 2>& address, uint32_t offset, U32 stride = 4) {
  std::vector<ir::Variable<T>> loaded;
  loaded.reserve(kCount);
  for (size_t i = 0; i < kCount; ++i) loaded.emplace_back(b, T());
  when((address[0] | address[1]) != 0, [&] {
    for (uint32_t i = 0; i < kCount; ++i)
      loaded[i].set(ir::load<T>(b, {pack64(address[0], address[1]), stride * i + offset}));
  });
  std::array<T, kCount> words;
  for (size_t i = 0; i < kCount; ++i) words[i] = loaded[i].get();
  return words;
}

U32 instanceWord(ir::Builder& b, const RayHit& hit, uint32_t offset) {
  return loadWords<U32, 1>(b, hit.instance, offset)[0];
}

Transform instanceMatrix(ir::Builder& b, const RayHit& hit, uint32_t offset) {
  const auto columns = loadWords<F32, 12>(b, hit.instance, offset);
  Transform rows;
  for (size_t i = 0; i < columns.size(); ++i) rows[i % 3 * 4 + i / 3] = columns[i];
  return rows;
}

/// With the roundings of the traversal, so that a shader sees the very ray that was traced.
Vector3 rotate(const Transform& m, const std::array<U32, 3>& v) {
  Vector3 result;
  for (size_t row = 0; row < 3; ++row)
    result[row] = m[4 * row] * F32(v[0]) + m[4 * row + 1] * F32(v[1]) + m[4 * row + 2] * F32(v[2]);
  return result;
}

void commit(RayQuery& query, const RayHit& hit, Bool condition) {
  using Words = std::array<U32, sizeof(RayHit) / sizeof(U32)>;
  auto words = std::bit_cast<Words>(query.committed);
  for (size_t i = 0; i < words.size(); ++i) words[i] = select(condition, std::bit_cast<Words>(hit)[i], words[i]);
  query.committed = std::bit_cast<RayHit>(words);
  const Bool endsSearch = (query.flags & spv::RayFlagsTerminateOnFirstHitKHRMask) != 0;
  query.phase = select(condition & endsSearch, U32(kFinished), query.phase);
}

}  // namespace

U32 RayHit::instanceId(ir::Builder& b) const { return instanceWord(b, *this, offsetof(RayInstance, index)); }

U32 RayHit::customIndex(ir::Builder& b) const {
  return instanceWord(b, *this, offsetof(RayInstance, customIndexAndMask)) & kLow24;
}

U32 RayHit::recordOffset(ir::Builder& b) const {
  return instanceWord(b, *this, offsetof(RayInstance, recordOffsetAndFlags)) & kLow24;
}

Transform RayHit::objectToWorld(ir::Builder& b) const {
  return instanceMatrix(b, *this, offsetof(RayInstance, objectToWorld));
}

Transform RayHit::worldToObject(ir::Builder& b) const {
  return instanceMatrix(b, *this, offsetof(RayInstance, worldToObject));
}

std::array<Vector3, 3> RayHit::vertexPositions(ir::Builder& b) const {
  const auto coordinates = loadWords<F32, 9>(b, vertices, 0, vertexStride);
  std::array<Vector3, 3> positions;
  for (size_t i = 0; i < coordinates.size(); ++i) positions[i % 3][i / 3] = coordinates[i];
  return positions;
}

RayQuery RayQuery::begin(ir::Pointer topLevel, U32 rayFlags, U32 mask, const Vector3& from, F32 start,
                         const Vector3& towards, F32 end) {
  RayQuery query{};
  query.phase = kFresh;
  query.structure = {low32(topLevel), high32(topLevel)};
  query.flags = rayFlags;
  query.cullMask = mask & 0xff;
  for (size_t axis = 0; axis < 3; ++axis) {
    query.origin[axis] = U32(from[axis]);
    query.direction[axis] = U32(towards[axis]);
  }
  query.tMin = U32(start);
  query.committed.t = U32(end);
  return query;
}

Bool RayQuery::proceed(ir::Builder& b) {
  Words state = words();
  std::array<ir::Value, kQueryWords> args{};
  for (uint32_t i = 0; i < kQueryWords; ++i) args[i] = state[i].in(b);
  const ir::Value tuple = b.emit(ir::Op::Traverse, ir::Type::Tuple, args, kTraversedWords);
  for (uint32_t i = 0; i < kTraversedWords; ++i) state[i] = U32(b, b.emit(ir::Op::Result, ir::Type::I32, {tuple}, i));
  *this = of(state);
  return phase == kAtCandidate;
}

void RayQuery::confirm(Bool condition) { commit(*this, candidate, condition); }

void RayQuery::generate(F32 t, Bool condition) {
  RayHit hit = candidate;
  hit.t = U32(t);
  commit(*this, hit, condition);
}

Vector3 RayQuery::objectOrigin(ir::Builder& b, const RayHit& hit) const {
  const Transform m = hit.worldToObject(b);
  const Vector3 rotated = rotate(m, origin);
  return {rotated[0] + m[3], rotated[1] + m[7], rotated[2] + m[11]};
}

Vector3 RayQuery::objectDirection(ir::Builder& b, const RayHit& hit) const {
  return rotate(hit.worldToObject(b), direction);
}

}  // namespace pumice::spirv
