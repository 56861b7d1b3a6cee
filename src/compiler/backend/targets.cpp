// The one place that maps the PUMICE_BACKEND setting to a target.
#include "compiler/backend/targets.hpp"

#include "compiler/ir/function.hpp"

namespace pumice::backend {
namespace {

/// Each step costs a jump, so its vectors are as wide as can be.
constexpr TargetInfo kInterpreter{.name = "interpreter",
                                  .lanes = ir::kMaxLanes,
                                  .maskedScatterBytes = 1 | 2 | 4 | 8 | 16,
                                  .hasSaturatingConversions = true};

}  // namespace

const TargetInfo& targetOf(Backend backend) {
  switch (backend) {
    case Backend::Avx512: return kAvx512;
    case Backend::Avx2: return kAvx2;
    case Backend::Neon: return kNeon;
    default: return kInterpreter;
  }
}

Backend backendToShow(Backend preferred, uint32_t lanes) {
  for (const Backend backend : {preferred, Backend::Avx512, Backend::Avx2, Backend::Neon}) {
    if (targetOf(backend).jit != nullptr && targetOf(backend).lanes == lanes) return backend;
  }
  return lanes == kAvx2.lanes ? Backend::Avx2 : Backend::Interpreter;
}

}  // namespace pumice::backend
