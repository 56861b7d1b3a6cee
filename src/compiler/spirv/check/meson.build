compiler_sources += files(
  'accesses.cpp',
  'follow_unwritten.cpp',
  'print.cpp',
  'prune_events.cpp',
  'site.cpp',
  'sites.cpp',
  'source_text.cpp',
  'texels.cpp',
  'unwritten.cpp',
  'workgroups.cpp',
)
