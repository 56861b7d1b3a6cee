// The back end's interface: a function without intrinsics goes in, and something that runs it comes out.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "compiler/backend/target.hpp"
#include "compiler/ir/function.hpp"
#include "util/hash.hpp"
#include "util/settings.hpp"

namespace pumice::backend {

/// What the Call opcode calls: a kernel, or C++. Called that way, it must not throw.
class Callable {
 public:
  virtual ~Callable() = default;
  virtual void run(const void* context, void* work) const = 0;
};

/// Runs its function once per `run`, with every lane active at the start. The caller holds a FloatMode.
/// A kernel with a large frame throws std::bad_alloc if there is no memory for it.
///
/// Whatever follows from `Constants` and kInvariant loads alone is computed by `prepare`, once for many runs, into
/// a table. That table is the context of `run`.
class Kernel : public Callable {
 public:
  virtual uint32_t tableBytes() const = 0;
  /// `table` is aligned to 8 bytes. `constants` must outlive the runs.
  virtual void prepare(const void* constants, void* table) const = 0;
};

struct KernelOptions {
  std::string name = "kernel";  ///< For profiles and dumps.
  /// How many copies of the function one `run` interleaves, switching at each Barrier.
  uint32_t fibers = 1;
  /// Runs the fibers, which must be even in number, as pairs in lockstep where it can: slower to compile, and often
  /// much faster to run. With two fibers and no Barrier it always can. The pair then keeps together through each
  /// loop whose exits do not depend on Fiber, and wherever both do something, the first does it first.
  bool lockstep = false;
  /// Lets the fibers also switch wherever that hides latency, except within ir::inTurn. It is for a function that has
  /// no Barrier of its own.
  bool takesTurns = false;
  /// Without a preamble there is no table, and `run` takes the constants as its context.
  bool preamble = true;
  /// A word that loops poll: once it is not zero, `run` returns early. It must outlive the kernel.
  const volatile uint32_t* cancel = nullptr;
  Hash128 shader;  ///< The key of the shader that it holds, if any, by which tools know it.
  /// It is a piece of whichever shader calls it, so a profile gives its time to the caller's line.
  bool isRoutine = false;
};

struct KernelReport {
  uint32_t linearInstructions = 0;
  uint32_t codeBytes = 0;
  uint32_t spills = 0;
  uint32_t reloads = 0;
  std::string assembly;  ///< Empty for the interpreter.
};

/// Optimises and compiles a function that was built for the lanes of `targetOf(settings.backend)`.
std::unique_ptr<Kernel> compile(ir::Function function, const Settings& settings, const KernelOptions& options = {},
                                KernelReport* report = nullptr);

}  // namespace pumice::backend
