rasterizer_sources += files(
  'dispatch_log.cpp',
  'findings.cpp',
  'lifetimes.cpp',
  'print_format.cpp',
  'shader_checks.cpp',
  'shadow_memory.cpp',
  'wording.cpp',
  'workgroup_order.cpp',
  'workgroup_watch.cpp',
)
