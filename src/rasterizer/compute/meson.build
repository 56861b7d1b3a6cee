rasterizer_sources += files(
  'access_cost.cpp',
  'compute_kernel.cpp',
  'compute_program.cpp',
  'contention.cpp',
  'private_counters.cpp',
  'tuned_kernel.cpp',
  'workgroup_plan.cpp',
)
