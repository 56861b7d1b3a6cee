rasterizer_sources += files(
  'astc.cpp',
  'astc_integers.cpp',
  'bptc.cpp',
  'compressed.cpp',
  'etc.cpp',
  'features.cpp',
  'format.cpp',
  'packed_math.cpp',
  'texel.cpp',
)
