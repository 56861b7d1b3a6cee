// Which liberties a floating-point instruction allows. Its FPFastMathMode decoration says so, or else the entry point's
// default for its type. A shader with neither allows them all, unless it has SignedZeroInfNanPreserve.
#pragma once

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

class FastMath {
 public:
  FastMath(Context& c, Instruction inst);

  /// Whether a sum or a product may fuse with its neighbours, and so skip the roundings between them.
  bool contracts() const { return has(spv::FPFastMathModeAllowContractMask); }
  bool keepsSignedZeros() const { return !has(spv::FPFastMathModeNSZMask); }
  bool keepsInfinities() const { return !has(spv::FPFastMathModeNotInfMask); }
  bool keepsNans() const { return !has(spv::FPFastMathModeNotNaNMask); }

 private:
  bool has(uint32_t flag) const { return (flags_ & flag) != 0; }

  uint32_t flags_;
};

/// Takes in an FPFastMathDefault execution mode. Once one type has a default, those without one allow nothing.
void setFastMathDefault(Context& c, const Annotation& mode);

}  // namespace pumice::spirv
