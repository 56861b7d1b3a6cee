rasterizer_sources += files(
  'assembly.cpp',
  'bins.cpp',
  'clipper.cpp',
  'geometry_worker.cpp',
  'heap.cpp',
  'primitive_setup.cpp',
  'setup_kernel.cpp',
  'shapes.cpp',
  'vertex_kernel.cpp',
  'vertex_output.cpp',
)
