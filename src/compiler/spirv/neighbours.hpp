// What an invocation can observe of the invocations around it. The rasterizer regroups invocations freely for speed: it
// packs workgroups into strips, runs two vectors in lockstep, pads vectors and drops hidden fragments. Each such
// shortcut is exact only for a shader that cannot tell, and asks here.
//
// A uniform index is not among these. The compiler never takes a shader's word that lanes agree: it proves that, or
// serves each distinct value in turn.
#pragma once

namespace pumice::spirv {

struct Neighbours {
  /// It reads values from the other pixels of its 2x2 quad: by derivatives, implicit levels of detail or quad
  /// operations.
  bool quad = false;
  /// It has a subgroup operation, built-in or barrier, so it can tell which invocations share its vector.
  bool subgroup = false;
  /// It has workgroup memory or a workgroup barrier, however few invocations the workgroup has.
  bool workgroup = false;
  /// It asks whether it is a helper invocation.
  bool helpers = false;
  /// It has a loop that reads what other threads write, so it may be waiting for another invocation to move on.
  bool progress = false;

  /// Whether a lane reads other lanes. If not, it does not matter what the rest of its vector holds.
  bool readsLanes() const { return quad || subgroup; }
  /// Whether a fragment's result can depend on which other fragments are still alive.
  bool seesLiveFragments() const { return subgroup || (quad && helpers); }
  /// Whether the invocations of different workgroups may share a vector.
  bool mayMixWorkgroups() const { return !readsLanes() && !workgroup && !progress; }
  /// Whether two vectors may run in step. One that spins on a lock would never get it from the other.
  bool mayRunInLockstep() const { return !progress; }
};

}  // namespace pumice::spirv
