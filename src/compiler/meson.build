compiler_sources = []
compiler_deps = [util_dep]

subdir('ir')
subdir('passes')
subdir('backend')
subdir('spirv')
subdir('cache')

compiler_lib = static_library('compiler', compiler_sources, dependencies: compiler_deps)
compiler_dep = declare_dependency(link_with: compiler_lib, dependencies: compiler_deps)
