rasterizer_sources = files('standalone.cpp')
rasterizer_deps = [compiler_dep, dependency('tbb')]

subdir('device')
subdir('watch')
subdir('formats')
subdir('images')
subdir('sampling')
subdir('rays')
subdir('check')
subdir('kernels')
subdir('transfer')
subdir('compute')
subdir('tracing')
subdir('geometry')
subdir('tiles')
subdir('draw')

# Joining neighbouring scalars makes wide loads of narrow stores, each of which waits for all stores before it.
rasterizer_args = ['-fno-tree-slp-vectorize']
if host_machine.cpu_family() == 'x86_64'
  # Prefetching for writing, which older processors take for no operation.
  rasterizer_args += '-mprfchw'
endif
rasterizer_lib = static_library('rasterizer', rasterizer_sources, cpp_args: rasterizer_args, dependencies: rasterizer_deps)
rasterizer_dep = declare_dependency(link_with: rasterizer_lib, dependencies: rasterizer_deps)
