rasterizer_sources += files(
  'background.cpp',
  'contest.cpp',
  'core_sharing.cpp',
  'device.cpp',
  'job.cpp',
  'origin.cpp',
  'workers.cpp',
)
