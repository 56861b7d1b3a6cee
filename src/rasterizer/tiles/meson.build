rasterizer_sources += files(
  'advanced_blend.cpp',
  'block_tests.cpp',
  'color_output.cpp',
  'coverage_kernel.cpp',
  'depth_stencil.cpp',
  'edge_functions.cpp',
  'fragment_kernel.cpp',
  'interpolation.cpp',
  'plane_copy.cpp',
  'stamp_queue.cpp',
  'tile_memory.cpp',
  'tile_worker.cpp',
)
