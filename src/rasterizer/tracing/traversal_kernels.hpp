// A traced ray is a ray query whose candidates are judged by shaders. These kernels do what comes before and after
// each traversal of a Rays.
#pragma once

#include <memory>

#include "rasterizer/device/device.hpp"
#include "rasterizer/tracing/invocation.hpp"

namespace pumice::rast {

/// A part of the device.
class TraversalKernels {
 public:
  explicit TraversalKernels(Device& device);

  /// Starts from the operands, the lanes and the pipeline's flags.
  void begin(Rays& rays) const { begin_->run(nullptr, &rays); }
  /// After a traversal, works out which shader record each lane needs.
  void report(Rays& rays) const { report_->run(nullptr, &rays); }
  /// Acts on the verdicts.
  void resume(Rays& rays) const { resume_->run(nullptr, &rays); }

 private:
  std::unique_ptr<backend::Kernel> begin_;
  std::unique_ptr<backend::Kernel> report_;
  std::unique_ptr<backend::Kernel> resume_;
};

}  // namespace pumice::rast
