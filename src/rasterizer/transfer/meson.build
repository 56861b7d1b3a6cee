rasterizer_sources += files(
  'blit.cpp',
  'clear.cpp',
  'copy.cpp',
  'resolve.cpp',
  'rows.cpp',
)
