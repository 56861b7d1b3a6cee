// The environment variables, as docs/settings.md describes them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace pumice {

enum class Backend : uint8_t { Avx512, Avx2, Neon, Interpreter };
/// In the order of preference.
inline constexpr std::array kBackends{Backend::Avx512, Backend::Avx2, Backend::Neon, Backend::Interpreter};

/// The words of PUMICE_DEBUG.
enum class Debug : uint8_t {
  Ir,        ///< Print each kernel's IR as it reaches the back end, and once linear.
  Asm,       ///< Print each kernel's machine code.
  Validate,  ///< Validate the IR after each pass, and check each register allocation.
  Perf,      ///< Name generated code for `perf`.
  Stats,     ///< Print each kernel's size, spills and compile time.
  NoUsedFunctions,
  NoReachability,
  NoPromotion,
  NoDeadVariables,
  NoGrafting,
  NoFastPaths,  ///< Take the general path wherever a faster one gives the same bits.
  HotVariants,  ///< Use at once the kernels that otherwise wait until a shader has proved hot.
  SmallHeap,    ///< Make the geometry heap and its jobs so small that a few triangles fill it, and tiles low.
  SerialTasks,  ///< Cut and plan work for all threads, but run each task on the queue's, to time it undisturbed.
  Trace,        ///< Write a timeline of the driver's work in Chrome's trace format.
  Profile,      ///< Print at exit where the time went.
};

/// The words of PUMICE_CHECK. Any of them also turns on Printf.
enum class Check : uint8_t { OutOfBounds, Race, Uninitialized, Barrier, Descriptor, Printf };

/// What the PUMICE_* environment variables ask for, with this machine's defaults for the rest.
struct Settings {
  Backend backend = Backend::Interpreter;
  uint32_t threads = 0;  ///< Zero means every CPU that the process may use.
  uint32_t debugBits = 0;
  uint32_t checkBits = 0;
  bool abortsAtFinding = false;
  /// Zero, as Pumice is not certified, unless the user needs a client that hides such a device.
  std::array<uint8_t, 4> conformanceVersion{};
  uint64_t timeout = 0;  ///< The nanoseconds that one pass or dispatch may take. Zero means no limit.

  bool debug(Debug flag) const { return (debugBits >> static_cast<uint32_t>(flag) & 1) != 0; }
  void set(Debug flag) { debugBits |= 1u << static_cast<uint32_t>(flag); }
  bool checks(Check kind) const { return (checkBits >> static_cast<uint32_t>(kind) & 1) != 0; }
  /// Whether a tool wants to know what each thread is running.
  bool watchesKernels() const { return debug(Debug::Profile) || timeout != 0; }
  /// Whether a tool shows the application's object names and debug labels. If not, they are dropped at the door.
  bool keepsNames() const { return watchesKernels() || checkBits != 0 || debug(Debug::Trace) || debug(Debug::Perf); }

  /// Throws an Error that names a bad setting.
  static Settings fromEnvironment();
};

bool cpuSupports(Backend backend);
/// As PUMICE_BACKEND spells it.
std::string_view nameOf(Backend backend);
/// As PUMICE_CHECK spells it.
std::string_view nameOf(Check kind);

/// Empty if it is not set.
std::string_view environmentVariable(const char* name);
/// The same without white space at its ends: for words and numbers, but not for paths.
std::string_view trimmedVariable(const char* name);

}  // namespace pumice
