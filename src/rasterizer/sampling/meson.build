rasterizer_sources += files(
  'block_cache.cpp',
  'cube.cpp',
  'filter.cpp',
  'footprint.cpp',
  'image_access.cpp',
  'lod.cpp',
  'routines.cpp',
  'sample.cpp',
  'texel_access.cpp',
  'texel_source.cpp',
  'ycbcr.cpp',
)
