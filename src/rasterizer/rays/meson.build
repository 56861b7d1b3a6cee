rasterizer_sources += files(
  'build.cpp',
  'fit.cpp',
  'geometry.cpp',
  'morton_splitter.cpp',
  'proceed.cpp',
  'serialise.cpp',
  'surface_splitter.cpp',
  'traversal.cpp',
)
