compiler_sources += files(
  'construct_summary.cpp',
  'filled_arrays.cpp',
  'forward_array_copies.cpp',
  'graft_trees.cpp',
  'hoist_invariants.cpp',
  'optimise.cpp',
  'promote_to_ssa.cpp',
  'remove_dead_code.cpp',
  'split_arrays.cpp',
  'trip_count.cpp',
)
