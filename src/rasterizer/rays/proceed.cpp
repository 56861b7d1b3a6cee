#include "rasterizer/rays/proceed.hpp"

#include <algorithm>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/rays/traversal.hpp"

namespace pumice::rast {
namespace {

/// The arguments of the call, which its results overwrite.
struct Slots {
  rays::Queries queries;
  rays::LaneWords lanes;
};
static_assert(sizeof(Slots) == size_t{spirv::kQueryWords + 1} * ir::kCallSlotBytes);

class Traversal : public backend::Callable {
 public:
  void run(const void* /*context*/, void* work) const noexcept override {
    auto& slots = *static_cast<Slots*>(work);
    if (slots.lanes[0] != 0) rays::traverse(slots.queries, slots.lanes[0]);
  }
};

}  // namespace

ir::Bool proceed(ir::Builder& b, spirv::RayQuery& query) {
  static const Traversal kTraversal;
  spirv::RayQuery::Words words = query.words();
  std::array<ir::Operand, spirv::kQueryWords + 1> args;
  std::ranges::copy(words, args.begin());
  args.back() = ballot(b, isActive(b) & (query.phase != spirv::kFinished));
  ir::call(b, reinterpret_cast<uintptr_t>(&kTraversal), 0, args, std::span(words).first(spirv::kTraversedWords));
  query = spirv::RayQuery::of(words);
  return query.phase == spirv::kAtCandidate;
}

ir::Value expandTraverse(ir::Builder& b, std::span<const ir::Value> args) {
  spirv::RayQuery::Words words;
  for (uint32_t i = 0; i < words.size(); ++i) words[i] = ir::U32(b, args[i]);
  spirv::RayQuery query = spirv::RayQuery::of(words);
  proceed(b, query);
  words = query.words();
  std::array<ir::Value, spirv::kTraversedWords> results{};
  for (uint32_t i = 0; i < results.size(); ++i) results[i] = words[i].in(b);
  return b.emit(ir::Op::Tuple, ir::Type::Tuple, results);
}

}  // namespace pumice::rast
