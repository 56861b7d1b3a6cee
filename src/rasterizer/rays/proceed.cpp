#include "rasterizer/rays/proceed.hpp"

#include <atomic>
#include <cstring>
#include <utility>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/rays/traversal.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

/// The arguments of the call, which its results overwrite.
struct Slots {
  rays::Queries queries;
  rays::LaneWords lanes;
  rays::LaneWords fiber;

  rays::QueryVector vector() { return {&queries, lanes[0], fiber[0] % rays::kMaxVectors}; }
};
static_assert(sizeof(Slots) == size_t{spirv::kQueryWords + 2} * ir::kCallSlotBytes);

/// The queries that the fibers of the running kernel have left. They stay in each fiber's frame.
struct Pool {
  uintptr_t owner = 0;  ///< A kernel that is cancelled leaves some behind, which the next must not touch.
  uint32_t waiting = 0;
  std::array<Slots*, rays::kMaxVectors> ofFiber{};
};
thread_local Pool threadPool;

void traverseAtOnce(const void* /*context*/, Slots& slots) {
  const rays::QueryVector vector = slots.vector();
  if (vector.lanes != 0) rays::traverse({&vector, 1}, false);
}

void leave(const void* owner, Slots& slots) {
  Pool& pool = threadPool;
  if (pool.owner != reinterpret_cast<uintptr_t>(owner)) pool = {reinterpret_cast<uintptr_t>(owner)};
  pool.ofFiber[slots.fiber[0]] = &slots;
  pool.waiting |= 1U << slots.fiber[0];
}

/// Its one argument is the fiber.
void collect(const void* /*context*/, Slots& slots) {
  Pool& pool = threadPool;
  const uint32_t fiber = slots.queries.phase[0];
  if ((pool.waiting >> fiber & 1) != 0) {
    std::array<rays::QueryVector, rays::kMaxVectors> vectors{};
    size_t count = 0;
    for (const uint32_t other : SetBits(std::exchange(pool.waiting, 0)))
      vectors[count++] = pool.ofFiber[other]->vector();
    rays::traverse(std::span(vectors).first(count), true);
  }
  std::memcpy(&slots.queries, &pool.ofFiber[fiber]->queries, size_t{spirv::kTraversedWords} * ir::kCallSlotBytes);
}

template <void (*kFunction)(const void*, Slots&)>
uintptr_t callable() {
  static const struct : backend::Callable {
    void run(const void* context, void* work) const noexcept override {
      kFunction(context, *static_cast<Slots*>(work));
    }
  } kCallable{};
  return reinterpret_cast<uintptr_t>(&kCallable);
}

std::atomic<uint64_t> poolCount = 0;

}  // namespace

TraverseExpander::TraverseExpander(bool pools) : pool_(pools ? ++poolCount : 0) {}

ir::Value TraverseExpander::operator()(ir::Builder& b, std::span<const ir::Value> args) const {
  std::array<ir::Operand, spirv::kQueryWords + 2> operands;
  for (uint32_t i = 0; i < spirv::kQueryWords; ++i) operands[i] = ir::U32(b, args[i]);
  operands[spirv::kQueryWords] = ballot(b, isActive(b) & (ir::U32(b, args[0]) != spirv::kFinished));
  operands.back() = fiberIndex(b);
  std::array<ir::U32, spirv::kTraversedWords> words;
  if (pool_ == 0) {
    ir::call(b, callable<traverseAtOnce>(), 0, operands, words);
  } else {
    ir::call(b, callable<leave>(), pool_, operands, {});
    b.emit(ir::Op::Barrier, ir::Type::Void);
    ir::call(b, callable<collect>(), 0, std::span(operands).last(1), words);
  }
  std::array<ir::Value, spirv::kTraversedWords> results{};
  for (uint32_t i = 0; i < results.size(); ++i) results[i] = words[i].in(b);
  return b.emit(ir::Op::Tuple, ir::Type::Tuple, results);
}

}  // namespace pumice::rast
